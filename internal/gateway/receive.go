package gateway

import (
	"bytes"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

// maxHeld bounds the bytes of one connection's requests that wait for their turn.
const maxHeld = 2 << 20

// inbox keeps requests in the order sent while an earlier one is with the owner.
type inbox struct {
	held      []*request
	heldBytes int
}

// Receive takes one frame, which it does not keep. Calls for one session must not overlap.
func (s *Session) Receive(binary bool, frame []byte) {
	r := requests.Get().(*request)
	r.frame, r.binary = frame, binary
	r.parse()
	if !s.saidHello && r.Op == wire.OpHello && r.err == nil {
		s.saidHello, r.credentials = true, s.g.readCredentials(s.game.name, &r.Request)
	}
	s.g.lock()
	kept := !s.closed && s.receive(r)
	s.g.mu.Unlock()
	if !kept {
		*r = request{}
		requests.Put(r)
	}
}

// receive acts on a request or holds it for later, and reports whether it was held.
func (s *Session) receive(r *request) bool {
	s.pulse.Hear(s.g.now)
	r.at = s.g.now
	if !s.admit(r) {
		s.advance()
		return false
	}
	// Whether the page is hidden counts from now, so that a held request cannot undo a later one.
	if r.err == nil && r.Away != nil && (r.Op == wire.OpAway || r.credentials != nil) {
		s.pulse.SetAway(*r.Away)
	}
	if s.welcomed && r.err == nil && s.signal(r) {
		return false
	}
	s.judge()
	if len(s.held) == 0 && s.act(r) {
		s.advance()
		return false
	}
	if s.heldBytes += r.size(); s.heldBytes > maxHeld && !s.who.Trusted {
		s.refuse(&r.Request, wire.Errorf(wire.CodeTooMany, "too many requests are waiting: wait for answers before sending more"))
		s.hangUp(wire.CloseOverLimit, "too many requests are waiting")
		return false
	}
	r.frame = bytes.Clone(r.frame)
	s.held = append(s.held, r)
	return true
}

// release acts on the held requests whose turn has come.
func (s *Session) release() {
	for len(s.held) > 0 {
		r := s.held[0]
		if !s.act(r) || len(s.held) == 0 {
			return
		}
		s.held[0], s.held, s.heldBytes = nil, s.held[1:], s.heldBytes-r.size()
		if len(s.held) == 0 {
			s.inbox = inbox{}
		}
	}
}

// act carries out a request, unless it has to wait.
func (s *Session) act(r *request) bool {
	if s.who.Player == "" {
		switch {
		case s.g.keys == nil:
			return false
		case r.Op == wire.OpHello && r.err == nil && r.credentials == nil:
			s.hangUp(wire.CloseOverLimit, wire.CodeRateLimited) // the first was past the rate, and only one is read
			return true
		case r.err != nil && (r.Op == wire.OpHello || bytes.Contains(r.frame, []byte(`"hello"`))):
			// Making a new guest of a broken hello would lose the player their place. It may not be JSON at all.
			s.refuse(&r.Request, r.err)
			return true
		case s.greet(r):
			return true
		}
	}
	if r.err == nil && !servedHere(r) {
		return s.forward(r)
	}
	if s.blocking > 0 || s.syncing > 0 && !s.closed && r.Op != wire.OpSend && r.Op != wire.OpInput {
		return false
	}
	switch {
	case r.err != nil:
		s.refuse(&r.Request, r.err)
	case s.signal(r):
	case r.Op == wire.OpSend || r.Op == wire.OpInput:
		s.relay(r)
	case r.Op == wire.OpWatch:
		s.watch(r)
	case r.Op == wire.OpUnwatch:
		s.unwatch(r.Prefix)
		s.confirm(r.ID)
	case r.Op == wire.OpGet:
		return s.getBeat(r)
	default:
		s.refuse(&r.Request, wire.Errorf(wire.CodeBadRequest, "hello must be a connection's first frame"))
	}
	return true
}

func servedHere(r *request) bool {
	switch r.Op {
	case wire.OpHello, wire.OpBeat, wire.OpAway, wire.OpPing, wire.OpSend, wire.OpInput, wire.OpWatch, wire.OpUnwatch:
		return true
	}
	return r.Op == wire.OpGet && beatOwner(r.Name) != ""
}

// signal serves the requests that say how the connection is, which never wait, and reports whether r was one.
func (s *Session) signal(r *request) bool {
	switch r.Op {
	case wire.OpBeat:
		s.echo(&r.Request)
	case wire.OpAway, wire.OpPing:
	default:
		return false
	}
	s.judge()
	s.confirm(r.ID)
	return true
}

// drawsMuch reports whether a request's answer, or the news that it makes for others, may be large.
func drawsMuch(op string) bool {
	switch op {
	case wire.OpGet, wire.OpList, wire.OpRooms, wire.OpTxn, wire.OpJoin, wire.OpPrivacy:
		return true
	}
	return false
}

// forward passes a request to the owner, unless too many are there already.
func (s *Session) forward(r *request) bool {
	reads := drawsMuch(r.Op)
	if len(s.pending) >= maxPending || s.pendingBytes >= maxPendingBytes || s.syncing > 0 && !s.closed || reads && !s.mayRead() {
		return false
	}
	joins := r.Op == wire.OpJoin
	if joins {
		if s.blocking > 0 {
			return false // an earlier guess may yet turn out wrong
		}
		if err := s.checkGuesses(); err != nil {
			s.refuse(&r.Request, err)
			return true
		}
	}
	places := joins || r.Op == wire.OpQueue || r.Op == wire.OpCreate
	if places {
		s.notice = ""
		if s.ended && s.ending == nil {
			s.stand(true)
		}
	}
	in := link.Intent{Kind: link.Request, Frame: bytes.Clone(r.frame)}
	if r.Op == wire.OpLeave || r.Op == wire.OpRematch {
		in.Parting = s.parting()
	}
	s.submit(in, pending{blocks: true, reads: reads, joins: joins, places: places})
	return true
}

func (s *Session) confirm(id wire.Raw) {
	if id != nil {
		s.tell(&wire.OK{ID: id})
	}
}

func (s *Session) refuse(r *wire.Request, err *wire.Error) {
	s.g.refusals[err.Code]++
	err.ID = r.ID
	s.tell(err)
}
