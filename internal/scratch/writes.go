package scratch

import (
	"time"

	"golang.org/x/time/rate"
)

// What may wait for one client. From half of maxQueued on, a write replaces an earlier one to its variable.
const (
	maxQueued      = 8192
	maxQueuedBytes = 2 << 20
)

// write is a client's write on its way to the other clients.
//
// One that the store is sure enough to take is shown at once and saved later. Any other is put to
// the store first, so that nobody sees what a quota or a protected prefix refuses.
type write struct {
	name, value string
	knowledge

	variable *variable // set on admission; nil if the project has no room for it
	request  *request  // if it was put to the store
}

// writes holds those of a client's writes that cannot be shown yet, in order.
type writes struct {
	allowance *rate.Limiter
	queue     []*write
	admitted  int               // how many of queue have been
	latest    map[string]*write // of the others, by name
	queued    int               // bytes in queue
}

// submit takes a write, or reports that too many are waiting.
func (h *hub) submit(c *client, name, value string, now time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.wake()
	if v := h.variables[name]; len(c.queue) == 0 && v != nil && v.takes(value) && c.allowance.AllowN(now, 1) {
		h.apply(c, v, value, c.knows(now))
		h.store.touch(v)
		return true
	}

	// Past its rate a client is slowed, not cut off: only the latest of its values get through.
	if w := c.latest[name]; w != nil && (c.allowance.TokensAt(now) < 1 || len(c.queue) >= maxQueued/2) {
		c.queued += len(value) - len(w.value)
		w.value = value
		return c.queued <= maxQueuedBytes
	}
	if len(c.queue) == 0 {
		h.waiting, c.latest = append(h.waiting, c), map[string]*write{}
	}
	w := &write{name: name, value: value, knowledge: c.knows(now)}
	c.queue, c.latest[name] = append(c.queue, w), w
	c.queued += len(value)
	return len(c.queue) < maxQueued && c.queued <= maxQueuedBytes
}

// advance moves a client's writes on as far as they can go, and reports whether none is left.
func (h *hub) advance(c *client, now time.Time) bool {
	for {
		for c.admitted > 0 && h.release(c, c.queue[0], now) {
			c.queued -= len(c.queue[0].value)
			c.queue[0] = nil
			c.queue, c.admitted = c.queue[1:], c.admitted-1
		}
		if len(c.queue) == 0 {
			c.queue, c.latest = nil, nil
			return true
		}
		if c.admitted == len(c.queue) || !h.admit(c, c.queue[c.admitted], now) {
			return false
		}
		c.admitted++
	}
}

// admit charges a write to its client's rate and, if need be, puts it to the store. It reports whether it could.
func (h *hub) admit(c *client, w *write, now time.Time) bool {
	v := h.variables[w.name]
	if !h.store.loaded || h.store.full() || v != nil && v.asking || !c.allowance.AllowN(now, 1) && !h.stopping {
		return false
	}
	if c.latest[w.name] == w {
		delete(c.latest, w.name)
	}
	if v = h.variable(w.name); v != nil {
		w.variable = v
		v.held++
		if !v.takes(w.value) {
			v.asking, w.request = true, h.store.ask(v, w.value)
		}
	}
	return true
}

// release shows or drops an admitted write, unless it awaits the store's answer. It reports whether it did.
func (h *hub) release(c *client, w *write, now time.Time) bool {
	v, r := w.variable, w.request
	switch {
	case v == nil:
		return true
	case r != nil && !r.answered:
		return false
	case r != nil && r.refused:
		// The writer holds a value that nobody else has. Like an echo, the correction may cross its next write.
		c.miss(v)
		if v.seq = h.batch.next(); v.writer == c {
			v.echoes = 1
		}
	default:
		h.apply(c, v, w.value, w.knowledge)
		if r == nil || r != v.request {
			h.store.touch(v)
		}
	}
	v.held--
	v.asking = v.asking && r == nil
	h.settle(v, now)
	return true
}
