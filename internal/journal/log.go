package journal

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duovar/duovar/cloudvar"
)

// Log is an owner's right to write. Its methods are for one goroutine.
type Log struct {
	journal *Journal
	// rev is the revision counter as last saved.
	rev  uint64
	list list

	// turn is held while an entry is written. Being a channel, it serves commits and a snapshot in order of arrival.
	turn   chan struct{}
	writer writer
	// failure is the error of the first write that failed. Its outcome may be unknown, so none may follow.
	failure error

	// bytes is about how much the stream holds.
	bytes        atomic.Int64
	snapshotting atomic.Bool
	lastSnapshot time.Time
	background   sync.WaitGroup
	stopSnapshot context.CancelFunc
}

// TakeOver opens a new epoch after the last record that CatchUp read, which fences every earlier owner.
// It returns ErrReplaced if the log has grown since. After a success r must not be used, and its Store is the caller's.
func (r *Reader) TakeOver(ctx context.Context) (*Log, error) {
	l := r.journal.newLog(r.replay.epoch+1, r.replay.seq)
	l.rev = r.replay.store.Rev()
	l.bytes.Store(r.bytes)
	if err := l.write(ctx, kindEpoch, nil); err != nil {
		return nil, err
	}
	return l, nil
}

func (j *Journal) newLog(epoch, seq uint64) *Log {
	return &Log{
		journal:      j,
		turn:         make(chan struct{}, 1),
		writer:       writer{epoch: epoch, seq: seq, id: rand.Uint64()},
		stopSnapshot: func() {},
	}
}

// Epoch is greater than that of every earlier owner.
func (l *Log) Epoch() uint64 { return l.writer.epoch }

// Commit saves changes and the revision counter atomically, and returns once they are on disk.
// It waits out a JetStream election. After an error, ErrReplaced among them, the Log saves nothing more.
func (l *Log) Commit(ctx context.Context, changes []cloudvar.Var, rev uint64) error {
	l.list.reset(rev)
	for _, v := range changes {
		l.list.add(v)
	}
	err := l.write(ctx, kindCommit, l.list.bytes)
	if err == nil {
		l.rev = rev
	}
	if cap(l.list.bytes) > partBytes {
		l.list.bytes = nil
	}
	return err
}

// Close abandons a snapshot that is under way.
func (l *Log) Close() {
	l.stopSnapshot()
	l.background.Wait()
}

func (l *Log) write(ctx context.Context, k kind, body []byte) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if l.failure == nil {
		l.failure = l.writer.write(k, body, func(seq uint64, data []byte) error {
			l.bytes.Add(int64(len(data)) + recordOverhead)
			return l.journal.put(ctx, seq, data)
		})
	}
	return l.failure
}
