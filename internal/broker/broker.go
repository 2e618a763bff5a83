// Package broker connects a node to NATS: to a server embedded in this process, or to an existing cluster.
package broker

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/duovar/duovar/internal/link"
)

// DefaultListen is where the embedded server listens, if that port is free.
const DefaultListen = "127.0.0.1:4222"

// Config chooses the NATS server. With a URL it is an existing cluster; without, an embedded server.
type Config struct {
	// Data is the embedded server's folder.
	Data string
	// Listen is the embedded server's address, which must be free. Empty means DefaultListen or else any port.
	Listen string
	// NoListen keeps the embedded server off the network.
	NoListen bool
	// MaxStore caps the embedded server's storage, in bytes. 0 leaves that to the disk.
	MaxStore int64

	Remote
	// Replicas is how many of the cluster's servers keep the log. 0 means 3.
	Replicas int

	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Broker is a node's connections.
type Broker struct {
	// Storage reaches JetStream.
	Storage *nats.Conn
	// Messaging is for the owner and the adapters, and hears itself.
	Messaging *nats.Conn
	// Gateway does not hear itself, so that what a gateway relays reaches only the others.
	Gateway *nats.Conn

	// URL is where other programs connect. It holds no password.
	URL string
	// Replicas is how many servers keep the log.
	Replicas int
	// Folder is nil unless the server is embedded.
	Folder *Folder
	// Heard, which only an embedded server has, reports whether anyone subscribes to a subject of Messaging.
	Heard func(subject string) bool

	logger *slog.Logger
	// undo holds what Close does, last first.
	undo []func()
}

// Open starts or joins the server that config names.
func Open(config Config) (*Broker, error) {
	b := &Broker{logger: cmp.Or(config.Logger, slog.Default())}
	open := b.embed
	if config.URL != "" {
		open = b.join
	}
	if err := open(config); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Embedded reports whether the server runs in this process, which then is the only node.
func (b *Broker) Embedded() bool { return b.Folder != nil }

// Close ends the connections, stops an embedded server and frees its folder.
func (b *Broker) Close() {
	for i := len(b.undo) - 1; i >= 0; i-- {
		b.undo[i]()
	}
	b.undo = nil
}

// dialer makes one connection as the given user of the embedded server. A cluster has one user for all.
type dialer func(user string, options ...nats.Option) (*nats.Conn, error)

func (b *Broker) connectAll(dial dialer) (err error) {
	if b.Storage, err = b.connect(dial, storageUser, "storage"); err != nil {
		return err
	}
	if b.Messaging, err = b.connect(dial, nodeUser, "messaging"); err != nil {
		return err
	}
	b.Gateway, err = b.connect(dial, nodeUser, "gateway", nats.NoEcho())
	return err
}

func (b *Broker) connect(dial dialer, user, purpose string, options ...nats.Option) (*nats.Conn, error) {
	logger := b.logger.With("connection", purpose)
	seldom := rate.Sometimes{Interval: time.Second}
	conn, err := dial(user, append(options,
		nats.Name("duovar "+purpose),
		nats.CustomInboxPrefix(link.Root+".inbox"),
		// What could not be sent is stale by the time of a reconnect; senders repair their own losses.
		nats.ReconnectBufSize(-1),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectWait),
		nats.ReconnectJitter(reconnectWait, reconnectWait),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { logger.Warn("lost NATS", "error", err) }),
		nats.ReconnectHandler(func(c *nats.Conn) { logger.Info("back on NATS", "server", c.ConnectedUrlRedacted()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			seldom.Do(func() { logger.Warn("NATS error", "error", err) })
		}),
	)...)
	if err != nil {
		return nil, err
	}
	b.undo = append(b.undo, conn.Close)
	return conn, nil
}
