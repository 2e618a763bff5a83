package scratch

import (
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/mailbox"
)

const (
	// saveInterval is how long writes gather. With recheck and a commit, it must stay under the promised 250 ms.
	saveInterval = 100 * time.Millisecond
	// reopenInterval is the least time between two sessions of a hub.
	reopenInterval = 250 * time.Millisecond
	// maxOpenBytes keeps a hub's unanswered values well under what the gateway will hold for a connection.
	maxOpenBytes = 512 << 10
)

// store is a hub's session with the gateway: a client, as in docs/websocket.md, that watches and sets.
type store struct {
	// Only the pump uses these.
	session    *gateway.Session // nil between two
	box        *mailbox.Box
	opened     time.Time
	run, token string
	attempt    wire.Count

	welcomed bool
	refused  bool // the gateway does not allow this game
	listings int  // watches that have yet to give their first values
	loaded   bool // all have, at least once

	dirty     []*variable
	saved     time.Time
	open      []*request // in order of n
	openBytes int
	n         wire.Count
	requests  []wire.Request // to send
}

// request is a numbered set.
type request struct {
	n                 wire.Count
	variable          *variable
	value             string
	answered, refused bool
}

// collect returns what the gateway has sent, opening a session if there is none. The hub must be unlocked.
func (s *store) collect(h *hub, now time.Time) mailbox.Mail {
	if s.session == nil && now.Sub(s.opened) >= reopenInterval {
		if s.run == "" {
			s.run = rand.Text()
		}
		s.box, s.opened = mailbox.New(h.wake), now
		s.session = h.server.gateway.Open(s.box, gateway.Client{Game: h.game, Unseen: true})
		s.attempt++
		s.send([]wire.Request{{Op: wire.OpHello, Token: s.token, Run: s.run, Attempt: s.attempt}})
	}
	return s.box.Take()
}

// send passes requests to the gateway, if there is a session. The hub must be unlocked.
func (s *store) send(requests []wire.Request) {
	if s.session != nil && len(requests) > 0 {
		pass(s.session, requests)
		s.session.Flush()
	}
}

func pass(session *gateway.Session, requests []wire.Request) {
	for i := range requests {
		session.Receive(false, wire.Marshal(&requests[i]))
	}
}

// end closes the session, if there is one. The hub must be unlocked.
func (s *store) end(code int) {
	if s.session != nil {
		s.session.Closed(code)
		s.session = nil
	}
}

func (s *store) takeRequests() []wire.Request {
	requests := s.requests
	s.requests = nil
	return requests
}

// full reports whether the window of open requests is used up. Asking about a dirty variable takes two.
func (s *store) full() bool {
	return len(s.open) > 0 && (s.n-s.open[0].n+3 > wire.MaxUnanswered || s.openBytes >= maxOpenBytes)
}

// touch notes that a variable's shown value must be saved.
func (s *store) touch(v *variable) {
	if !v.dirty {
		v.dirty, s.dirty = true, append(s.dirty, v)
	}
}

func (h *hub) saveIfDue(now time.Time) {
	s := &h.store
	if len(s.dirty) == 0 || now.Sub(s.saved) < saveInterval && len(h.clients) > 0 {
		return
	}
	s.dirty = slices.DeleteFunc(s.dirty, func(v *variable) bool {
		// One request at a time for a variable is what bounds a hub's memory while the store is away.
		if v.dirty && !s.full() && (v.request == nil || v.request.answered) {
			s.save(v)
		}
		return !v.dirty
	})
	if len(s.dirty) == 0 { // or else the rest stay due
		s.saved = now
	}
}

func (s *store) save(v *variable) {
	v.dirty = false
	s.set(v, v.value)
}

// ask sends a value that nobody has been shown, after the one that they have.
func (s *store) ask(v *variable, value string) *request {
	if v.dirty {
		s.save(v)
	}
	return s.set(v, value)
}

func (s *store) set(v *variable, value string) *request {
	s.n++
	v.request = &request{n: s.n, variable: v, value: value}
	s.open, s.openBytes = append(s.open, v.request), s.openBytes+len(value)
	s.post(v.request)
	return v.request
}

func (s *store) post(r *request) {
	if s.welcomed {
		s.requests = append(s.requests, wire.Request{
			Op: wire.OpSet, ID: strconv.AppendUint(nil, uint64(r.n), 10), N: r.n, Ack: s.open[0].n - 1,
			Name: cloudvar.SharedPrefix + r.variable.name, Value: wire.Raw(r.value),
		})
	}
}
