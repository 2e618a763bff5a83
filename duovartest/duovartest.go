// Package duovartest runs a real duovar server inside a Go test, as net/http/httptest does for HTTP.
//
//	server := duovartest.Start(t, duovartest.Settings("games: {chess: {queues: {default: {grace: 2s}}}}"))
//	match, err := duovar.Pair(t.Context(), server.URL, "chess")
package duovartest

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/server"
	"github.com/duovar/duovar/internal/settings"
)

// Server listens on loopback until its test ends.
type Server struct {
	// URL is for clients: ws://127.0.0.1:PORT.
	URL string
	// HTTPURL is the same port for pages: http://127.0.0.1:PORT.
	HTTPURL string
	NATSURL string
	// Data is the data folder. WatchKey and AdminKey are the files in it with the NATS users' nkey seeds.
	Data, WatchKey, AdminKey string

	t       testing.TB
	config  server.Config
	running *server.Server
}

// Option changes how a Server starts.
type Option func(*Server)

// Settings gives the server the text of a settings file.
func Settings(yaml string) Option {
	return func(s *Server) {
		s.t.Helper()
		var err error
		if s.config.Settings, err = settings.Parse("duovartest.Settings", []byte(yaml)); err != nil {
			s.t.Fatal(err)
		}
	}
}

// Cluster makes the server a node on an existing JetStream cluster, which keeps that many replicas.
func Cluster(natsURL string, replicas int) Option {
	return func(s *Server) { s.config.NATS.URL, s.config.Replicas = natsURL, replicas }
}

// Start returns a server that is ready for players, or fails the test. Its log goes to the test's.
func Start(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := &Server{t: t, config: server.Config{
		Listen:     "127.0.0.1:0",
		NATSListen: "127.0.0.1:0",
		Data:       t.TempDir(),
		Log:        slog.New(slog.NewTextHandler(t.Output(), nil)),
	}}
	for _, option := range options {
		option(s)
	}
	s.start()
	t.Cleanup(s.Stop)

	a := s.running.Addresses
	s.URL, s.HTTPURL, s.NATSURL, s.Data = a.WebSocket, a.HTTP, a.NATS, a.Data
	s.WatchKey, s.AdminKey = filepath.Join(a.Data, broker.WatchKey), filepath.Join(a.Data, broker.AdminKey)
	s.config.Listen, s.config.NATSListen = strings.TrimPrefix(a.HTTP, "http://"), strings.TrimPrefix(a.NATS, "nats://")
	return s
}

// Stop stops the server in good order, as SIGTERM would. Stopping it again does nothing.
func (s *Server) Stop() { s.running.Stop() }

// Restart stops the server if it is running, and starts it on the same ports with the same data.
// Options apply on top of the earlier ones.
func (s *Server) Restart(options ...Option) {
	s.t.Helper()
	s.Stop()
	for _, option := range options {
		option(s)
	}
	s.start()
}

func (s *Server) start() {
	s.t.Helper()
	ctx, cancel := context.WithTimeoutCause(s.t.Context(), time.Minute, errors.New("not ready after a minute"))
	defer cancel()
	running, err := server.Start(ctx, s.config)
	if err != nil {
		s.t.Fatal("starting duovar:", errors.Join(err, context.Cause(ctx)))
	}
	s.running = running
}
