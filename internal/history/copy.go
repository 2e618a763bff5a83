package history

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/settings"
)

const (
	pollInterval = 100 * time.Millisecond
	// quietWait is how long copying may fail without a word in the log. An election is shorter.
	quietWait = 15 * time.Second
)

// end is the stream's last sequence number, and the ID of the event there unless that has been discarded.
type end struct {
	seq uint64
	id  string
}

// Copy moves events from the owner's outbox into the stream until ctx ends, if any game keeps a history.
//
// Each event gets there once, even with a replaced owner still copying: the owner is asked what follows
// the stream's last event, and each write succeeds only while that event is still the last.
func (h *History) Copy(ctx context.Context) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(h.settings.Games)), func(g settings.Game) bool { return g.History }) {
		return
	}
	var at *end
	for worked := time.Now(); ctx.Err() == nil; {
		var copied int
		var err error
		if at == nil {
			at, err = h.findEnd(ctx)
		}
		if err == nil {
			copied, err = h.copyPage(ctx, at)
		}
		if err == nil {
			worked = time.Now()
		} else if at = nil; time.Since(worked) > quietWait && ctx.Err() == nil {
			worked = time.Now()
			h.logger.Warn("match events are waiting to enter the history: JetStream must be up, with room for history_bytes", "error", err)
		}
		if copied == 0 {
			select {
			case <-time.After(pollInterval):
			case <-ctx.Done():
			}
		}
	}
}

func (h *History) findEnd(ctx context.Context) (*end, error) {
	stream, err := h.js.CreateOrUpdateStream(ctx, h.config)
	if err != nil {
		return nil, err
	}
	at := &end{seq: stream.CachedInfo().State.LastSeq}
	if stream.CachedInfo().State.Msgs > 0 {
		last, err := stream.GetMsg(ctx, at.seq)
		if err != nil {
			return nil, err
		}
		at.id = last.Header.Get(idHeader)
	}
	return at, nil
}

// copyPage writes one at a time, since only then is the outcome of a failure to be found at the stream's end.
func (h *History) copyPage(ctx context.Context, at *end) (copied int, err error) {
	asking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := h.messaging.RequestWithContext(asking, link.OutboxSubject, []byte(at.id))
	if err != nil {
		return 0, err
	}
	var events link.Events
	if err := link.Decode(answer.Data, &events); err != nil {
		return 0, err
	}
	for _, event := range events {
		message := &nats.Msg{Subject: subject(event.Game), Data: event.Data, Header: nats.Header{idHeader: {event.ID}}}
		ack, err := h.js.PublishMsg(ctx, message, jetstream.WithExpectLastSequence(at.seq))
		if err != nil {
			return 0, err
		}
		*at = end{ack.Sequence, event.ID}
	}
	return len(events), nil
}
