// Package node runs a gateway and, when it is this node's turn, the owner, over NATS.
// A single node is a cluster of one.
package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/history"
	"github.com/duovar/duovar/internal/journal"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/settings"
)

const (
	// stopWait bounds each of the waits of an orderly stop.
	stopWait = time.Second
	// callTimeout outlasts a JetStream election.
	callTimeout = 10 * time.Second
	// waitingPackets is how many may wait for the gateway, and for the owner. Senders repair the loss of more.
	waitingPackets = 16 << 10
	// waitingRequests is how many of back ends' may wait for the owner. More time out.
	waitingRequests = 4 << 10
	pollInterval    = 2 * time.Millisecond
)

// Config is what a node needs.
type Config struct {
	Broker   broker.Config
	Settings *settings.Settings
	// Logger defaults to slog.Default, and serves the broker too.
	Logger *slog.Logger
	// Owning, if set, runs in a goroutine each time that this node becomes the owner, perhaps before
	// Start has returned. It must return when ctx ends, which is when the node stops being the owner.
	Owning func(ctx context.Context, n *Node)
}

// Node is one running duovar, less its listeners. It is safe for concurrent use.
type Node struct {
	id       string
	settings *settings.Settings
	logger   *slog.Logger
	owning   func(context.Context, *Node)
	broker   *broker.Broker
	journal  *journal.Journal
	history  *history.History
	gateway  *gateway.Gateway
	roster   *roster

	// mail takes all that is for the gateway, so that it arrives in the order in which it was sent.
	mail   chan *nats.Msg
	wake   chan struct{}
	cutOff atomic.Bool
	failed chan error
	broken atomic.Bool

	// resign asks the owner to make its last commit, and the standby to stop.
	resign   chan struct{}
	resigned chan struct{}
	cancel   context.CancelFunc
	running  sync.WaitGroup
	stop     sync.Once
}

// Start opens the broker, reads the log, and returns once players can be served. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Node, error) {
	n := &Node{
		id:       uuid.NewString(),
		settings: cmp.Or(config.Settings, settings.Default()),
		logger:   cmp.Or(config.Logger, slog.Default()),
		owning:   config.Owning,
		mail:     make(chan *nats.Msg, waitingPackets),
		wake:     make(chan struct{}, 1),
		failed:   make(chan error, 1),
		resign:   make(chan struct{}),
		resigned: make(chan struct{}),
	}
	config.Broker.Logger = n.logger
	var err error
	if n.broker, err = broker.Open(config.Broker); err != nil {
		return nil, err
	}
	if err := n.start(ctx); err != nil {
		n.broker.Close()
		return nil, err
	}
	for !n.Ready() {
		select {
		case err = <-n.failed:
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(pollInterval):
			continue
		}
		n.Stop()
		return nil, err
	}
	return n, nil
}

func (n *Node) start(ctx context.Context) (err error) {
	if n.journal, err = journal.Open(ctx, n.broker, n.logger); err != nil {
		return err
	}
	n.history = history.New(n.broker, n.settings, n.logger)
	reader := n.journal.Reader()
	if err := reader.CatchUp(ctx); err != nil {
		return err
	}
	n.gateway = gateway.New(gateway.Config{
		ID: n.id, Settings: n.settings, Now: time.Now, Seed: seed(), Follow: n.follow, Audience: n.broker.Heard,
		Wake: func() { signal(n.wake) },
	})
	host, _ := os.Hostname() // only a label
	n.roster = newRoster(Member{ID: n.id, Host: host, PID: os.Getpid(), Settings: n.settings.Fingerprint()}, n.broker.Messaging, n.logger)
	if err := n.subscribe(); err != nil {
		return err
	}

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	n.cancel = cancel
	for _, loop := range []func(context.Context){n.receive, n.send} {
		n.running.Go(func() { loop(running) })
	}
	for _, duty := range []func(){n.gateway.Tick, n.roster.tick, n.dismissIfCutOff} {
		n.running.Go(func() { everyTick(running, duty) })
	}
	n.running.Go(func() {
		defer close(n.resigned)
		err := n.takeTurns(running, reader)
		n.roster.leave()
		if err != nil && running.Err() == nil {
			n.broken.Store(true)
			n.failed <- err
		}
	})
	return nil
}

// Stop dismisses the players, saves what they had asked for, hands over to a standby and closes the broker.
func (n *Node) Stop() {
	n.stop.Do(func() {
		n.gateway.Dismiss("the server is restarting")
		for deadline := time.Now().Add(stopWait); !n.gateway.Idle() && !n.broken.Load() && time.Now().Before(deadline); {
			time.Sleep(pollInterval)
		}
		close(n.resign)
		select {
		case <-n.resigned:
		case <-time.After(stopWait):
			n.logger.Warn("stopping without a last commit, as JetStream does not answer")
		}
		n.cancel()
		n.running.Wait()
		n.publish(n.broker.Gateway, n.gateway.Outbox())
		n.broker.Close()
	})
}

// ID is new for each run, and is also the gateway's.
func (n *Node) ID() string { return n.id }

// Gateway takes players' connections.
func (n *Node) Gateway() *gateway.Gateway { return n.gateway }

// Messaging is the connection for adapters. Its inboxes are under link.Root, where users cannot answer.
func (n *Node) Messaging() *nats.Conn { return n.broker.Messaging }

// History has the past match events.
func (n *Node) History() *history.History { return n.history }

// NATSURL is where other programs reach NATS.
func (n *Node) NATSURL() string { return n.broker.URL }

// Ready reports whether players can be served.
func (n *Node) Ready() bool { return !n.broken.Load() && !n.cutOff.Load() && n.gateway.Ready() }

// Failed yields the error after which the node cannot go on, such as a full disk. Call Stop and exit.
func (n *Node) Failed() <-chan error { return n.failed }

// Nodes lists the live nodes, this one too, by id.
func (n *Node) Nodes() []Member { return n.roster.list() }

// Call makes a variable request of the owner and returns its answer, a JSON ok or error event.
// It waits out a change of owner. After an error the request may or may not have taken effect.
func (n *Node) Call(ctx context.Context, call *link.Call) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request := link.Encode(call)
	for {
		answer, err := n.broker.Messaging.RequestWithContext(ctx, link.CallSubject, request)
		if err == nil {
			return answer.Data, nil
		}
		// These two prove that no owner got the request, so it is safe to repeat.
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, nats.ErrReconnectBufExceeded) {
			select {
			case <-time.After(retryWait):
				continue
			case <-ctx.Done():
			}
		}
		return nil, fmt.Errorf("no answer from the owner: %w", err)
	}
}

func seed() (bytes [32]byte) {
	rand.Read(bytes[:])
	return bytes
}

// signal wakes whoever waits on a channel of capacity 1, without blocking.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
