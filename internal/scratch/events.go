package scratch

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/mailbox"
)

// read handles the events of the hub's session.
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
		} else if mail.Code == wire.CloseForbidden || mail.Code == wire.CloseBadToken {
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
