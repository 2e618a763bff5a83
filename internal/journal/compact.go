package journal

import (
	"context"
	"time"

	"github.com/duovar/duovar/cloudvar"
)

const (
	// What JetStream adds to a record, and at most what a list adds to a variable, in bytes.
	recordOverhead = 96
	varOverhead    = 24

	// A busy log is compacted when its waste exceeds the live data by busySlack.
	busySlack = 16 << 20
	// Any log is compacted, at most once a tidyInterval, when its waste exceeds a quarter of the live data by tidySlack.
	tidySlack    = 16 << 10
	tidyInterval = 2 * time.Minute
)

// Compact starts a snapshot of store in the background, if one is due, after which the older records are purged.
// Call it after each commit and now and then while idle. It costs the caller one small write when it starts one.
func (l *Log) Compact(ctx context.Context, store *cloudvar.Store, now time.Time) error {
	if l.lastSnapshot.IsZero() {
		l.lastSnapshot = now
	}
	// A store with unsaved changes is ahead of the log, and so no picture of it.
	if l.snapshotting.Load() || store.Rev() != l.rev || !l.due(store, now) {
		return nil
	}
	obsolete := l.bytes.Load()
	if err := l.write(ctx, kindBegin, nil); err != nil {
		return err
	}
	begin, frozen := l.writer.seq, store.Clone()
	l.lastSnapshot = now
	l.snapshotting.Store(true)
	ctx, stop := context.WithCancel(ctx)
	l.stopSnapshot = stop
	l.background.Go(func() {
		defer l.snapshotting.Store(false)
		defer stop()
		err := writeSnapshot(frozen, func(k kind, body []byte) error { return l.write(ctx, k, body) })
		if err != nil {
			return // the next commit reports it
		}
		l.bytes.Add(-obsolete)
		l.purge(ctx, begin)
	})
	return nil
}

func (l *Log) due(store *cloudvar.Store, now time.Time) bool {
	live := store.Size() + int64(store.Len())*varOverhead
	waste := l.bytes.Load() - live
	return waste > live+busySlack || waste > live/4+tidySlack && now.Sub(l.lastSnapshot) >= tidyInterval
}

// purge needs no fence: what precedes a complete snapshot is of no use to any owner.
func (l *Log) purge(ctx context.Context, begin uint64) {
	for l.journal.purge(begin) != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(requestTimeout):
		}
	}
}
