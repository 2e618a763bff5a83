// Package server puts a whole duovar together: a node, and the ways in which players reach it.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/duovar/duovar/internal/admin"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/natsapi"
	"github.com/duovar/duovar/internal/node"
	"github.com/duovar/duovar/internal/scratch"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/socket"
	"github.com/duovar/duovar/internal/web"
)

// farewell is how long clients have to take their last frames when the server stops.
const farewell = 500 * time.Millisecond

// Config is what `duovar serve` can be told.
type Config struct {
	// Listen is the address of the HTTP port.
	Listen       string
	Certificates web.Certificates
	// Data is the folder of the embedded NATS server and of automatic certificates.
	Data string
	// NATSListen is the embedded server's address. Empty means the usual port, or else any.
	NATSListen string
	// NATS, if it has a URL, is an existing cluster, which keeps the log on Replicas servers.
	NATS     broker.Remote
	Replicas int

	// Settings and Log have defaults.
	Settings *settings.Settings
	Log      *slog.Logger
}

// Server is a running duovar.
type Server struct {
	Addresses
	node    *node.Node
	web     *web.Server
	scratch *scratch.Server
	stop    sync.Once
}

// Start returns once players can be served. ctx bounds only the start.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	config.Settings = cmp.Or(config.Settings, settings.Default())
	config.Log = cmp.Or(config.Log, slog.Default())
	if config.Data, err = filepath.Abs(config.Data); err != nil {
		return nil, err
	}
	secure, err := config.Certificates.TLS(filepath.Join(config.Data, "certificates"), config.Log)
	if err != nil {
		return nil, err
	}
	listener, err := listen(ctx, config.Listen)
	if err != nil {
		return nil, err
	}

	s := &Server{web: web.Serve(listener, web.Config{Settings: config.Settings, Log: config.Log, TLS: secure})}
	s.node, err = node.Start(ctx, node.Config{
		Broker:   broker.Config{Data: config.Data, Listen: config.NATSListen, Remote: config.NATS, Replicas: config.Replicas},
		Settings: config.Settings,
		Logger:   config.Log,
		Owning: func(ctx context.Context, n *node.Node) {
			if err := natsapi.ServeBots(ctx, n.Messaging(), n.Gateway()); err != nil {
				config.Log.Error("cannot serve NATS bots", "error", err)
			}
		},
	})
	if err != nil {
		s.web.Shutdown(ctx)
		return nil, err
	}
	s.scratch = scratch.New(s.node.Gateway(), config.Settings, config.Log)
	if err := errors.Join(natsapi.ServeRequests(s.node.Messaging(), s.node.Ready), natsapi.ServeHistory(s.node.Messaging(), s.node.History())); err != nil {
		s.Stop()
		return nil, err
	}
	s.web.Open(web.Backend{
		Ready:   s.node.Ready,
		Play:    s.play,
		Admin:   admin.Handler(s.node, config.Settings, config.Log),
		Scratch: &web.Endpoint{MaxFrame: scratch.MaxFrame, Open: s.scratch.Open, Refuse: scratch.Refuse},
	})
	s.Addresses = addresses(config, listener.Addr().(*net.TCPAddr), secure != nil, s.node.NATSURL())
	if err := admin.Serve(s.node, s.HTTP); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:7420, or :7420 for every interface; not %q", address)
	}
	listener, err := socket.Listen(ctx, address)
	switch {
	case errors.Is(err, os.ErrPermission):
		return nil, fmt.Errorf("%w; a port below 1024 needs root or CAP_NET_BIND_SERVICE, or choose another with --listen", err)
	case err != nil:
		return nil, fmt.Errorf("%w; stop any program that uses this port, or choose another address with --listen", err)
	}
	return listener, nil
}

func (s *Server) play(conn *socket.Conn, game, address string) socket.Handler {
	return s.node.Gateway().Open(conn, gateway.Client{Game: game, Address: address})
}

// Failed yields the error after which the server cannot go on, such as a full disk. Call Stop then.
func (s *Server) Failed() <-chan error { return s.node.Failed() }

// Stop tells the players to reconnect, saves what they had asked for, and frees the ports and the folder.
func (s *Server) Stop() {
	s.stop.Do(func() {
		s.web.StopAccepting()
		s.scratch.Stop()
		s.node.Stop()
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		s.web.Shutdown(ctx)
	})
}
