package journal

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A server whose disk fails a write drops it without an answer. One of three then lets another lead;
// a lone one is given up after mostIgnored such writes.
const mostIgnored = 3

var errInFlight = errors.New("an earlier write is waiting for the other servers")

// put saves a record as number seq, exactly once, however long that takes.
func (j *Journal) put(ctx context.Context, seq uint64, data []byte) error {
	write := &nats.Msg{Subject: Subject, Data: data, Header: nats.Header{jetstream.ExpectedLastSeqHeader: {strconv.FormatUint(seq-1, 10)}}}
	err := j.retry(ctx, func() error {
		if _, failure := j.request(write); failure != nil {
			return j.resolve(seq, data, failure)
		}
		return nil
	})
	if err != nil {
		return err
	}
	j.ignored = 0
	if j.folder != nil {
		if err := j.folder.Mark(seq); err != nil {
			return refused(err)
		}
	}
	return nil
}

// resolve finds out what became of a write. No failure proves that it was not saved: this attempt or an earlier one may have been.
func (j *Journal) resolve(seq uint64, data []byte, failure error) error {
	switch found, err := j.first(seq); {
	case err == nil && bytes.Equal(found.Data, data):
		return nil
	case err == nil:
		return final{ErrReplaced}
	case !hasCode(err, jetstream.JSErrCodeMessageNotFound):
		return err
	case errors.Is(failure, nats.ErrTimeout) && j.replicas == 1:
		if j.ignored++; j.ignored >= mostIgnored {
			return final{refused(errors.New("it answers reads but not writes"))}
		}
	case hasCode(failure, jetstream.JSErrCodeStreamWrongLastSequence):
		// That is damage only if the log has shrunk.
		if info, err := j.info(); err != nil {
			return err
		} else if info.State.LastSeq >= seq-1 {
			return errInFlight
		}
	}
	return failure
}
