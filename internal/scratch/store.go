package scratch

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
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
		s.send([]wire.Request{{Op: wire.OpHello, Token: s.token, Run: s.run, Attempt: s.attempt}}, 0)
	}
	return s.box.Take()
}

// send passes requests to the gateway or, given a close code, ends the session. The hub must be unlocked.
func (s *store) send(requests []wire.Request, code int) {
	switch {
	case s.session == nil:
	case code != 0:
		s.session.Closed(code)
		s.session = nil
	case len(requests) > 0:
		for i := range requests {
			s.session.Receive(false, wire.Marshal(&requests[i]))
		}
		s.session.Flush()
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
			s.saved = now
		}
		return !v.dirty
	})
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

// read handles the gateway's events.
func (h *hub) read(mail mailbox.Mail, now time.Time) {
	for _, frame := range mail.Frames {
		event, _ := wire.Decode(frame.Data)
		switch e := event.(type) {
		case *wire.Welcome:
			h.welcome(e)
		case *wire.Var:
			h.changed(e, now)
		case *wire.Reset:
			h.beginListing(e.Prefix)
		case *wire.Synced:
			h.endListing(e.Prefix, now)
		case *wire.OK:
			if e.ID.Kind() == '"' {
				h.watching(e.ID, now)
			} else {
				h.answer(e.ID, e.Rev, now)
			}
		case *wire.Error:
			if e.ID.Kind() == '"' {
				h.store.refused = true
				h.dismiss(closeOverloaded, e.Message)
			} else {
				h.answer(e.ID, 0, now)
			}
		}
	}
	if s := &h.store; mail.Code != 0 {
		s.welcomed = false
		if mail.Code == wire.CloseBadToken && s.token != "" {
			s.token = ""
		} else if closeCode(mail.Code) == closeBadProject {
			s.refused = true
			h.dismiss(closeBadProject, mail.Reason)
		}
	}
}

func (h *hub) welcome(e *wire.Welcome) {
	s := &h.store
	s.welcomed, s.refused, s.token, s.listings = true, false, e.Token, len(Prefixes)
	if !e.Resumed {
		// The open sets may or may not have been applied. Setting twice is better than losing a value.
		s.n = 0
		for _, r := range s.open {
			s.n++
			r.n = s.n
		}
	}
	for _, r := range s.open {
		s.post(r)
	}
	for _, cloud := range Prefixes {
		prefix := cloudvar.SharedPrefix + cloud
		h.beginListing(prefix)
		s.requests = append(s.requests, wire.Request{Op: wire.OpWatch, ID: wire.Marshal(prefix), Prefix: prefix})
	}
}

// answer ends a request. Revision 0 is a refusal.
func (h *hub) answer(id wire.Raw, rev uint64, now time.Time) {
	s := &h.store
	n, _ := strconv.ParseUint(string(id), 10, 64)
	i := slices.IndexFunc(s.open, func(r *request) bool { return uint64(r.n) == n })
	if i < 0 {
		return
	}
	r, v := s.open[i], s.open[i].variable
	s.open, s.openBytes = slices.Delete(s.open, i, i+1), s.openBytes-len(r.value)
	if r.answered, r.refused = true, rev == 0; r.refused {
		v.room = 0
	} else if v.note(r.value, rev); v.rev == rev {
		v.room = max(v.room, len(r.value))
	}
	h.settle(v, now)
}

func (h *hub) changed(e *wire.Var, now time.Time) {
	name := strings.TrimPrefix(e.Name, cloudvar.SharedPrefix)
	v, value := h.variables[name], ""
	if CheckVariable(name, e.Value) == nil {
		v, value = h.variable(name), string(e.Value)
	}
	if v == nil {
		return
	}
	news := v.note(value, e.Rev)
	if v.unlisted = false; e.Created != 0 {
		v.created = e.Created
	}
	if news && value != "" && !v.busy() {
		h.show(v, value, nil, now) // even if unchanged: projects use a write as a signal
	}
	h.settle(v, now)
}

func (h *hub) beginListing(prefix string) {
	for _, v := range h.variables {
		v.unlisted = v.unlisted || strings.HasPrefix(cloudvar.SharedPrefix+v.name, prefix)
	}
}

func (h *hub) endListing(prefix string, now time.Time) {
	for _, v := range h.variables {
		if v.unlisted && strings.HasPrefix(cloudvar.SharedPrefix+v.name, prefix) {
			v.unlisted, v.stored, v.rev, v.room = false, "", 0, 0
			h.settle(v, now)
		}
	}
}

// watching handles the end of a watch's first values.
func (h *hub) watching(id wire.Raw, now time.Time) {
	prefix, _ := text(id)
	h.endListing(prefix, now)
	if h.store.listings--; h.store.listings == 0 && !h.store.loaded {
		h.store.loaded = true
		for _, c := range h.clients {
			h.greet(c, now)
		}
	}
}
