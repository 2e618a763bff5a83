package gateway

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/relay"
)

// maxHeld bounds the bytes of one connection's requests that wait for their turn.
const maxHeld = 2 << 20

// inbox keeps requests in the order sent while an earlier one is with the owner.
type inbox struct {
	held      []*request
	heldBytes int
	// awayIsCurrent says that an away has overtaken any that came before the welcome and is still held.
	awayIsCurrent bool
}

// request is a frame from the client, parsed. One that could not be has err, and waits its turn like any other.
type request struct {
	wire.Request
	frame  []byte
	binary bool
	// early says that it came before the welcome.
	early bool
	err   *wire.Error
	at    time.Duration
	// table is the match that was being played when the request was held, if any.
	table *relay.Table
	// credentials come with the first hello.
	credentials *credentials
}

var requests = sync.Pool{New: func() any { return new(request) }}

// size allows for the parsed copy.
func (r *request) size() int { return 512 + 2*len(r.frame) }

func parse(r *request) {
	switch {
	case len(r.frame) > wire.MaxFrame:
		r.err = wire.Errorf(wire.CodeTooLarge, "a frame may be at most %d bytes", wire.MaxFrame)
	case r.binary:
		r.Op = wire.OpSend
	default:
		if r.err = r.Parse(r.frame); r.err == nil {
			r.err = check(&r.Request)
		}
		// A request that is held must not be much larger than its frame. Only the owner needs Ops.
		r.Ops, r.Seen = nil, r.Seen[:min(len(r.Seen), wire.MaxSeats)]
		if cap(r.Seen) > 2*wire.MaxSeats {
			r.Seen = slices.Clone(r.Seen)
		}
	}
}

// check refuses requests that the gateway serves itself if they lack something.
func check(r *wire.Request) *wire.Error {
	var missing string
	switch {
	case r.Op == "":
		return wire.Errorf(wire.CodeBadRequest, `a request needs an op, as in {"op":"queue"}`)
	case r.Op == wire.OpHello:
		return checkHello(r)
	case len(r.Prefix) > wire.MaxName || len(r.Hash) > wire.MaxLabel:
		return wire.Errorf(wire.CodeTooLarge, "prefix may be at most %d bytes, and hash %d", wire.MaxName, wire.MaxLabel)
	case r.Op == wire.OpBeat && r.V == nil:
		missing = "v"
	case r.Op == wire.OpBeat && *r.V > 3:
		return wire.Errorf(wire.CodeBadRequest, "v must repeat the beat's own, from 0 to 3")
	case r.Op == wire.OpAway && r.Away == nil:
		missing = "away"
	case (r.Op == wire.OpSend || r.Op == wire.OpInput) && r.Data == nil:
		missing = "data"
	case r.Op == wire.OpInput && r.Turn == nil:
		missing = "turn"
	default:
		return nil
	}
	return wire.Errorf(wire.CodeBadRequest, "%s needs the field %q", r.Op, missing)
}

// Receive takes one frame, which it does not keep. Calls for one session must not overlap.
func (s *Session) Receive(binary bool, frame []byte) {
	r := requests.Get().(*request)
	r.frame, r.binary = frame, binary
	parse(r)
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
	r.at, r.early = s.g.now, !s.welcomed
	if !s.admit(r) {
		s.advance()
		return false
	}
	if s.welcomed && r.err == nil && s.signal(r) {
		if r.Op == wire.OpAway {
			s.awayIsCurrent = true
		}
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
	if r.frame = bytes.Clone(r.frame); s.playing() {
		r.table = s.seat.Table()
	}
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
			// Making a new guest of a broken hello would lose the player their place.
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
	case wire.OpAway:
		if !r.early || !s.awayIsCurrent {
			s.pulse.SetAway(*r.Away)
		}
	case wire.OpPing:
	default:
		return false
	}
	s.judge()
	s.confirm(r.ID)
	return true
}

// forward passes a request to the owner, unless too many are there already.
func (s *Session) forward(r *request) bool {
	reads := r.ReadsOnly() || r.Op == wire.OpTxn || r.Op == wire.OpJoin || r.Op == wire.OpPrivacy
	if len(s.pending) >= maxPending || s.pendingBytes >= maxPendingBytes || s.syncing > 0 && !s.closed || reads && !s.mayRead() {
		return false
	}
	switch r.Op {
	case wire.OpJoin:
		if s.blocking > 0 {
			return false // an earlier guess may yet turn out wrong
		}
		if err := s.checkGuesses(); err != nil {
			s.refuse(&r.Request, err)
			return true
		}
		fallthrough
	case wire.OpQueue, wire.OpCreate:
		s.notice = ""
		if s.ended && s.ending == nil {
			s.stand(true)
		}
	}
	in := link.Intent{Kind: link.Request, Frame: bytes.Clone(r.frame)}
	if r.Op == wire.OpLeave || r.Op == wire.OpRematch {
		in.Parting = s.parting()
	}
	s.submit(in, pending{blocks: true, reads: reads, joins: r.Op == wire.OpJoin})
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
