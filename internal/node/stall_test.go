package node

import (
	"log/slog"
	"net"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/natstest"
)

// blackHole lets one connection through, and keeps the next waiting until it is released.
type blackHole struct {
	dials   atomic.Int32
	release <-chan struct{}
}

func (b *blackHole) Dial(network, address string) (net.Conn, error) {
	if b.dials.Add(1) > 1 {
		<-b.release
	}
	return net.Dial(network, address)
}

// nats.go holds a connection's lock while it reconnects, so every Publish waits as long as the dial.
func TestSilenceIsMeasuredWhileTheConnectionIsStuck(t *testing.T) {
	t.Parallel()
	hole := &blackHole{release: t.Context().Done()}
	conn, err := nats.Connect(natstest.Start(t, "").ClientURL(), nats.SetCustomDialer(hole))
	if err == nil {
		err = conn.ForceReconnect()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	natstest.Await(t, "the second dial", func() bool { return hole.dials.Load() > 1 })

	r := newRoster(itself, conn, slog.Default())
	var cutOff atomic.Bool
	go r.become(Owner, 1)
	go everyTick(t.Context(), r.tick)
	go everyTick(t.Context(), func() { cutOff.Store(r.unheard() > link.Lease) })
	natstest.Await(t, "the silence to be noticed", cutOff.Load)
}
