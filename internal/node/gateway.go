package node

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

func (n *Node) subscribe() error {
	conn := n.broker.Gateway
	for _, subject := range []string{link.GatewaySubject(n.id), link.EveryGatewaySubject} {
		if _, err := conn.ChanSubscribe(subject, n.mail); err != nil {
			return err
		}
	}
	// The roster speaks on one connection and listens on the other, so hearing itself proves both.
	if _, err := conn.Subscribe(rosterSubject, n.roster.hear); err != nil {
		return err
	}
	return conn.Flush()
}

// follow subscribes on a goroutine, since a connection that is being redialled would hold up the gateway's beats.
func (n *Node) follow(subject string) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		subscription, err := n.broker.Gateway.ChanSubscribe(subject, n.mail)
		if n.report(err); err != nil {
			return
		}
		select {
		case <-stopped:
			n.report(subscription.Unsubscribe())
		case <-n.resigned:
		}
	}()
	return func() { close(stopped) }
}

func (n *Node) receive(ctx context.Context) {
	for {
		select {
		case message := <-n.mail:
			n.gateway.Deliver(packet(message))
		case <-ctx.Done():
			return
		}
	}
}

func (n *Node) send(ctx context.Context) {
	for {
		select {
		case <-n.wake:
			n.publish(n.broker.Gateway, n.gateway.Outbox())
		case <-ctx.Done():
			return
		}
	}
}

// everyTick runs a duty until ctx ends. Each has a goroutine, so that one that is stuck on NATS holds up no other.
func everyTick(ctx context.Context, duty func()) {
	ticker := time.NewTicker(heartbeat.Tick)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			duty()
		case <-ctx.Done():
			return
		}
	}
}

func (n *Node) dismissIfCutOff() {
	// The owner has by now given these players up, and another node can take them.
	cutOff := !n.broker.Embedded() && n.roster.unheard() > link.Lease
	if n.cutOff.Swap(cutOff) != cutOff && cutOff {
		n.logger.Warn("cut off from NATS: sending players away until it is back")
	}
	if cutOff {
		n.gateway.Dismiss("this node has lost NATS")
	}
}

func (n *Node) publish(conn *nats.Conn, packets []link.Packet) {
	for _, p := range packets {
		n.report(conn.Publish(p.Subject, p.Data))
	}
}

// report logs a connection's error, unless it only says that the connection is down: the broker tells that once.
func (n *Node) report(err error) {
	if err != nil && !errors.Is(err, nats.ErrReconnectBufExceeded) && !errors.Is(err, nats.ErrConnectionClosed) {
		n.logger.Warn("NATS error", "error", err)
	}
}

func packet(message *nats.Msg) link.Packet {
	return link.Packet{Subject: message.Subject, Reply: message.Reply, Data: message.Data}
}
