package owner

import (
	"slices"

	"github.com/duovar/duovar/clients/wire"
)

// replyBytes bounds the answers that one session keeps. Past it, the oldest are kept without their text.
const replyBytes = 16 << 10

// reply is the answer to a request that changed something, kept until it is known to have arrived.
type reply struct {
	// Seq finds it for the gateway's repeat, and N for the client's on another connection.
	Seq     uint64   `json:"seq,omitzero"`
	N       uint64   `json:"n,omitzero"`
	Frame   wire.Raw `json:"frame,omitzero"`
	Refusal string   `json:"refusal,omitzero"`
	Lost    bool     `json:"lost,omitzero"`
}

// resetReplies keeps, for a new connection, what the same run may ask for again.
func (s *session) resetReplies() {
	if !s.Resumed {
		s.N, s.Replies = 0, nil
	}
	s.Replies = slices.DeleteFunc(s.Replies, func(r reply) bool { return r.N == 0 })
	for i := range s.Replies {
		s.Replies[i].Seq = 0
	}
}

// dropReplies forgets the answers that the gateway, and for numbered requests the client, has had.
func (s *session) dropReplies(done, ack uint64) {
	s.Replies = slices.DeleteFunc(s.Replies, func(r reply) bool { return r.Seq <= done && r.N <= ack })
	if len(s.Replies) == 0 {
		s.Replies = nil
	}
}

func (s *session) keepReply(r reply) {
	s.Replies = append(s.Replies[max(len(s.Replies)+1-2*wire.MaxUnanswered, 0):], r)
	size := 0
	for i := len(s.Replies) - 1; i >= 0; i-- {
		if kept := &s.Replies[i]; size+len(kept.Frame) > replyBytes {
			kept.Frame, kept.Lost = nil, true
		} else {
			size += len(kept.Frame)
		}
	}
}

// repeatReply returns the answer that a request had when it was applied.
func (s *session) repeatReply(seq uint64, request *wire.Request) reply {
	n := uint64(request.N)
	i := slices.IndexFunc(s.Replies, func(r reply) bool { return r.Seq == seq || n > 0 && r.N == n })
	switch {
	case i >= 0 && !s.Replies[i].Lost:
		return s.Replies[i]
	case i < 0 && n == 0:
		return reply{} // it had no answer to keep
	}
	return answer(request, wire.OK{}, wire.Errorf(wire.CodeUnavailable, "this request is not new, and its answer is no longer kept: read the result back"))
}

// answer returns the frame that settles a request, which for success without an id is none.
func answer(request *wire.Request, ok wire.OK, refusal *wire.Error) reply {
	switch {
	case refusal != nil:
		refusal.ID = request.ID
		return reply{Frame: wire.Encode(refusal), Refusal: refusal.Code}
	case request.ID != nil || request.ReadsOnly():
		ok.ID = request.ID
		return reply{Frame: wire.Encode(&ok)}
	}
	return reply{}
}
