package scratch

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/socket"
)

// stopWait is how long a stop waits for the last writes to be saved. It outlasts a JetStream election.
const stopWait = 8 * time.Second

// Server serves the Scratch clients of one node.
type Server struct {
	gateway  *gateway.Gateway
	settings *settings.Settings
	log      *slog.Logger
	pump     *pump

	mu       sync.Mutex // taken before a hub's
	hubs     map[string]*hub
	stopping bool
	drained  chan struct{} // closed when stopping and without hubs
}

// New starts a Server. It must be stopped.
func New(g *gateway.Gateway, s *settings.Settings, log *slog.Logger) *Server {
	return &Server{gateway: g, settings: s, log: log, pump: startPump(), hubs: map[string]*hub{}, drained: make(chan struct{})}
}

// Open takes a new connection.
func (s *Server) Open(conn *socket.Conn, r *http.Request, address string) socket.Handler {
	if strings.Contains(strings.Join(r.Header.Values("Cookie"), ";"), "scratchsessionsid=") {
		conn.Close(closeCookie, "your library sent your Scratch login here; change your password and stop it from doing that")
		return nil
	}
	return newClient(s, conn, address, strings.HasPrefix(r.UserAgent(), "Mozilla/"))
}

// Refuse turns away a connection that the front door does not admit.
func Refuse(conn *socket.Conn, why *wire.Error) {
	if why.Code == wire.CodeForbidden {
		conn.Close(closeBadProject, why.Message)
	} else {
		conn.Close(closeOverloaded, why.Message)
	}
}

// Stop sends the clients away and saves their writes. The gateway must still be running.
func (s *Server) Stop() {
	defer s.pump.stop()
	s.mu.Lock()
	s.stopping = true
	for _, h := range s.hubs {
		h.stop()
	}
	idle := len(s.hubs) == 0
	s.mu.Unlock()
	if idle {
		return
	}
	select {
	case <-s.drained:
	case <-time.After(stopWait):
		s.log.Warn("stopping without the last Scratch writes, as the store does not answer")
	}
}

// join puts a client in its project's hub, or closes it and returns nil.
func (s *Server) join(c *client, game string) *hub {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		c.conn.Close(wire.CloseRestart, "the server is stopping")
		return nil
	}
	h := s.hubs[game]
	if h == nil {
		h = newHub(s, game)
		s.hubs[game] = h
	}
	if !h.add(c) {
		c.conn.Close(closeOverloaded, fmt.Sprintf("a project can have %d clients", MaxClients))
		return nil
	}
	return h
}

// retire forgets a hub if it has nothing left to do, and reports whether it did.
func (s *Server) retire(h *hub) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !h.finish() {
		return false
	}
	delete(s.hubs, h.game)
	if s.stopping && len(s.hubs) == 0 {
		close(s.drained)
	}
	return true
}
