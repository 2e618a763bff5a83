package gateway

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/relay"
)

// hello is what a connection said at first, kept until the owner has answered.
type hello struct {
	token, match string
	resume       relay.Resume
	unaware      bool
}

// greet starts the session with its first request, and reports whether that was a hello.
func (s *Session) greet(r *request) bool {
	isHello := r.Op == wire.OpHello
	said, shown := &wire.Request{}, &credentials{}
	if isHello {
		said, shown = &r.Request, r.credentials
	}
	token, err := s.identify(said.Token, shown)
	if err != nil {
		s.refuse(&r.Request, err)
		s.hangUp(closeCode(err), err.Message)
		s.inbox = inbox{}
		return true
	}
	s.who.Run, s.who.Attempt = said.Run, uint64(said.Attempt)
	s.hello = &hello{token: token, match: said.Match, resume: relay.Resume{Seen: said.Seen, Sent: said.Sent, Turn: said.Turn}}
	s.presence = s.pulse.Presence(s.g.now)
	who := s.who
	who.Profile = shown.profile
	s.submit(link.Intent{Kind: link.Hello, Who: &who}, pending{blocks: true, id: said.ID})
	return isHello
}

// checkHello refuses a hello whose fields are too large to keep.
func checkHello(r *wire.Request) *wire.Error {
	switch {
	case len(r.Profile) > wire.MaxProfile:
		return wire.Errorf(wire.CodeTooLarge, "profile may be at most %d bytes: keep the rest in a variable", wire.MaxProfile)
	case len(r.Run) > wire.MaxLabel || len(r.Match) > wire.MaxLabel || len(r.Seen) > wire.MaxSeats:
		return wire.Errorf(wire.CodeTooLarge, "run and match may be at most %d bytes, and seen has one number a seat", wire.MaxLabel)
	}
	return nil
}
