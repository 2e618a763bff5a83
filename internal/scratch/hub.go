package scratch

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// recheck is how soon a hub looks again at what it could not finish.
	recheck = 20 * time.Millisecond
	// keepAlive is how often clients are pinged, so that proxies leave a quiet connection open.
	keepAlive = 25 * time.Second
	// patience is how long a hub without clients waits for a store that does not answer.
	patience = time.Minute
)

// hub is one project on one node.
type hub struct {
	server    *Server
	game      string
	scheduled atomic.Bool
	timer     *time.Timer

	mu        sync.Mutex
	clients   []*client
	waiting   []*client // with writes that are not shown yet, connected or not
	variables map[string]*variable
	crossed   []*variable // whose writer may hold another value
	batch     batch
	store     store
	pinged    time.Time
	deserted  time.Time // when a client last left
	stopping  bool
	finished  bool
}

func newHub(s *Server, game string) *hub {
	h := &hub{server: s, game: game, variables: map[string]*variable{}, pinged: time.Now()}
	h.timer = time.AfterFunc(keepAlive, h.wake)
	h.wake()
	return h
}

func (h *hub) wake() { h.server.pump.schedule(h) }

func (h *hub) add(c *client) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.clients) == MaxClients {
		return false
	}
	h.clients = append(h.clients, c)
	if h.store.loaded {
		h.greet(c, time.Now())
		h.wake()
	}
	return true
}

func (h *hub) remove(c *client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.clients = slices.DeleteFunc(h.clients, func(other *client) bool { return other == c })
	h.deserted = time.Now()
	h.wake()
}

// stop sends the clients away, and saves without delay.
func (h *hub) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopping = true
	h.dismiss(wire.CloseRestart, "the server is stopping")
	h.wake()
}

func (h *hub) dismiss(code int, reason string) {
	h.fanOut(time.Now())
	for _, c := range h.clients {
		c.conn.Close(code, reason)
		c.conn.Flush()
	}
	h.clients, h.deserted = nil, time.Now()
}

// step does all that is due. Only the pump calls it, which keeps the calls to the session serial.
func (h *hub) step() {
	if h.finished {
		return
	}
	now := time.Now()
	mail := h.store.collect(h, now)

	h.mu.Lock()
	h.read(mail, now)
	h.waiting = slices.DeleteFunc(h.waiting, func(c *client) bool { return h.advance(c, now) })
	h.saveIfDue(now)
	h.repair(now)
	behind := h.fanOut(now)
	h.keepAlive(now)
	h.timer.Reset(h.nextStep(now, behind))
	clients, requests := slices.Clone(h.clients), h.store.takeRequests()
	h.mu.Unlock()

	for _, c := range clients {
		c.conn.Flush()
	}
	if mail.Code != 0 {
		h.store.end(mail.Code)
	}
	h.store.send(requests)
	if len(clients) == 0 && h.server.retire(h) {
		h.timer.Stop()
		h.store.end(wire.CloseLeave)
	}
}

func (h *hub) nextStep(now time.Time, behind bool) time.Duration {
	if behind || len(h.waiting)+len(h.crossed)+len(h.store.dirty) > 0 || !h.store.welcomed {
		return recheck
	}
	return keepAlive - now.Sub(h.pinged)
}

func (h *hub) keepAlive(now time.Time) {
	if now.Sub(h.pinged) >= keepAlive {
		h.pinged = now
		for _, c := range h.clients {
			c.ping(c.sent)
		}
	}
}

// finish ends a hub that has no clients and nothing to save, and reports whether it did.
func (h *hub) finish() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	saved := len(h.waiting)+len(h.store.dirty)+len(h.store.open) == 0
	h.finished = len(h.clients) == 0 && (saved || h.store.refused || time.Since(h.deserted) > patience)
	return h.finished
}
