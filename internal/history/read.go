package history

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/duovar/duovar/clients/wire"
)

// pageBytes closes an answer, after about a hundred events of two players.
const pageBytes = 24 << 10

// Read answers a back end's wire.HistoryRequest.
func (h *History) Read(ctx context.Context, game string, request []byte) wire.Event {
	var r wire.HistoryRequest
	if err := wire.Unmarshal(request, &r); err != nil {
		return wire.Errorf(wire.CodeBadRequest, `send {"after":N}, with 0 or the last answer's next: %.200s`, err.Error())
	}
	if !h.settings.Games[game].History {
		return wire.Errorf(wire.CodeNotFound, "this game keeps no history; set history: true in its settings")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	page, err := h.read(ctx, game, r.After)
	if err != nil {
		return wire.Errorf(wire.CodeUnavailable, "the history is not answering, so ask again in a moment: %v", err)
	}
	return page
}

// read asks only the stream's leader: a replica that lags would make the reader skip events.
func (h *History) read(ctx context.Context, game string, after uint64) (*wire.History, error) {
	stream, err := h.js.Stream(ctx, Stream)
	if err != nil {
		return nil, err
	}
	page, last := &wire.History{Events: []wire.MatchEvent{}, Next: after}, stream.CachedInfo().State.LastSeq
	if after > last { // from a stream that has been replaced
		page.Gap, page.Next = true, 0
	}
	for size := 0; page.Next < last && size < pageBytes; {
		message, err := stream.GetMsg(ctx, page.Next+1, jetstream.WithGetMsgSubject(subject(game)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			page.Next = last
			break
		} else if err != nil {
			return nil, err
		}
		event := wire.MatchEvent{Seq: message.Sequence}
		if err := wire.Unmarshal(message.Data, &event); err != nil {
			return nil, err
		}
		size += len(message.Data)
		page.Events, page.Next = append(page.Events, event), message.Sequence
	}
	// Asked last, so that it covers what was discarded meanwhile.
	info, err := stream.Info(ctx)
	if err != nil {
		return nil, err
	}
	page.Gap, page.More = page.Gap || after+1 < info.State.FirstSeq, page.Next < last
	return page, nil
}
