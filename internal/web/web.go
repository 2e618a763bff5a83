// Package web is the HTTP port: it decides who may connect, upgrades players' sockets and serves the demo.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/socket"
)

// maxHeaders is the most bytes that a request's headers may have.
const maxHeaders = 32 << 10

// Config says who may use the port, and how.
type Config struct {
	Settings *settings.Settings
	Log      *slog.Logger
	// TLS, if set, secures the port.
	TLS *tls.Config
}

// Backend is what stands behind the port.
type Backend struct {
	// Ready reports whether players can be served.
	Ready func() bool
	// Play takes a connection to /v1/GAME. The address is what limits count by.
	Play func(conn *socket.Conn, game, address string) socket.Handler
	// Scratch, if set, takes WebSocket connections to every other path.
	Scratch *Endpoint
	// Admin, if set, serves /admin and /metrics.
	Admin http.Handler
}

// Endpoint is a protocol that runs over WebSocket.
type Endpoint struct {
	MaxFrame int
	// TooLarge, if set, is a text frame that precedes the close after a larger one.
	TooLarge []byte
	// Open takes a connection that was admitted. If it closes that, it may return nil.
	Open func(conn *socket.Conn, r *http.Request, address string) socket.Handler
	// Refuse closes a connection that was not, in the protocol's own way.
	Refuse func(conn *socket.Conn, why *wire.Error)
}

// Server serves one port.
type Server struct {
	config  Config
	pages   http.Handler
	gate    *gate
	http    http.Server
	sockets socket.Engine
	serving sync.WaitGroup

	// These are set once opened is closed.
	opened  chan struct{}
	backend Backend
	players *Endpoint

	warnOfProxy sync.Once
}

// Serve answers on a listener until Shutdown. Until Open, it is alive but not ready, and upgrades wait.
func Serve(listener net.Listener, config Config) *Server {
	s := &Server{config: config, opened: make(chan struct{})}
	s.pages = pages(s.ready, s.admin)
	timeout := config.Settings.Limits.UpgradeTimeout
	s.http = http.Server{
		Handler:           http.HandlerFunc(s.route),
		ConnContext:       withPass,
		ReadHeaderTimeout: timeout,
		ReadTimeout:       timeout, // and between requests
		WriteTimeout:      3 * timeout,
		MaxHeaderBytes:    maxHeaders,
		ErrorLog:          log.New(httpLog{config.Log}, "", 0),
	}
	s.gate = newGate(config.Settings, config.Log)
	if config.TLS == nil {
		listener = gated{s.sockets.Shortcut(listener, s.shortcut), s.gate}
	} else {
		listener = tls.NewListener(gated{listener, s.gate}, config.TLS)
	}
	s.serving.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Log.Error("no longer accepting connections", "error", err)
		}
	})
	return s
}

// Open lets players through to the backend.
func (s *Server) Open(backend Backend) {
	s.backend, s.players = backend, playerEndpoint(s.config.Settings, backend)
	close(s.opened)
}

func (s *Server) isOpen() bool {
	select {
	case <-s.opened:
		return true
	default:
		return false
	}
}

func (s *Server) ready() bool { return s.isOpen() && s.backend.Ready() }

func (s *Server) admin(w http.ResponseWriter, r *http.Request) {
	if s.isOpen() {
		cmp.Or(s.backend.Admin, http.NotFoundHandler()).ServeHTTP(w, r)
	} else {
		http.Error(w, "The server is still starting. Try again.", http.StatusServiceUnavailable)
	}
}

// StopAccepting closes the port, and leaves WebSocket connections open.
func (s *Server) StopAccepting() {
	_ = s.http.Close()
	s.serving.Wait()
}

// Shutdown closes the port and every connection. Clients have until ctx ends to take their last frames.
func (s *Server) Shutdown(ctx context.Context) {
	s.StopAccepting()
	s.sockets.Shutdown(ctx)
}

// httpLog takes net/http's complaints. Any port scanner can cause a failed handshake, so those are only for debugging.
type httpLog struct{ *slog.Logger }

func (l httpLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); strings.Contains(text, "TLS handshake error") {
		l.Debug(text)
	} else {
		l.Warn(text)
	}
	return len(line), nil
}
