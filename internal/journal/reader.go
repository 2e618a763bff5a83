package journal

import (
	"context"
	"errors"

	"github.com/duovar/duovar/cloudvar"
)

// Reader rebuilds the store from the log. It is for one goroutine.
type Reader struct {
	journal *Journal
	replay  replay
	// bytes is the size of the stream when it was last looked at.
	bytes int64
}

// Reader returns a Reader that has read nothing yet.
func (j *Journal) Reader() *Reader { return &Reader{journal: j, replay: newReplay()} }

// Store is the state at the last CatchUp that succeeded.
func (r *Reader) Store() *cloudvar.Store { return r.replay.store }

// CatchUp reads all that was saved before the call. If ctx ends first, the next call goes on from there.
func (r *Reader) CatchUp(ctx context.Context) error {
	for {
		last, err := r.last(ctx)
		if err == nil && r.replay.seq >= last && r.replay.store == nil {
			return r.incomplete()
		}
		for err == nil && r.replay.seq < last {
			err = r.readSome(ctx)
		}
		// With no store yet, look again: the log may have been purged meanwhile, for a snapshot that ends after last.
		if err != nil || r.replay.store != nil {
			return err
		}
	}
}

func (r *Reader) incomplete() error {
	if r.replay.restoring() {
		return errors.New("a restore is under way or was interrupted: run `duovar restore` to its end")
	}
	return r.journal.advise(damaged("records are missing from the log"))
}

// last returns the number of the newest record.
func (r *Reader) last(ctx context.Context) (uint64, error) {
	var info streamInfo
	err := r.journal.retry(ctx, func() (err error) {
		info, err = r.journal.info()
		return err
	})
	r.bytes = int64(info.State.Bytes)
	// A record known to have been saved must be there, whatever the stream says of itself.
	return max(info.State.LastSeq, r.journal.marked()), err
}

func (r *Reader) readSome(ctx context.Context) error {
	var records []stored
	err := r.journal.retry(ctx, func() error {
		if records = r.journal.batch(r.replay.seq + 1); len(records) > 0 {
			return nil
		}
		// A replica may lag or have a hole. Only the leader can say that a record is gone.
		record, err := r.journal.first(r.replay.seq + 1)
		records = []stored{record}
		return err
	})
	for i := 0; err == nil && i < len(records); i++ {
		err = r.journal.advise(r.replay.apply(records[i].Seq, records[i].Data))
	}
	return err
}
