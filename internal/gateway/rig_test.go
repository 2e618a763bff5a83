package gateway_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/owner"
	"github.com/duovar/duovar/internal/settings"
)

// rig joins a gateway to an owner in virtual time, for clients that misbehave in ways that scripts have no words for.
type rig struct {
	testing.TB
	now      time.Time
	settings *settings.Settings
	id       string
	gateway  *gateway.Gateway
	owner    *owner.Owner
	clients  []*client
	// loseMail is how many of the next packets to the gateway are lost.
	loseMail int
	// mailed counts the bytes of those packets.
	mailed int
}

func newRig(tb testing.TB, s *settings.Settings) *rig {
	r := &rig{TB: tb, now: time.Unix(1e9, 0), settings: s}
	var err error
	if r.owner, err = owner.New(cloudvar.New(), owner.Config{Epoch: 1, Settings: s, Now: r.time}); err != nil {
		tb.Fatal(err)
	}
	r.restartGateway()
	return r
}

func (r *rig) time() time.Time { return r.now }

func (r *rig) restartGateway() {
	r.id, r.clients = r.id+"g", nil
	r.gateway = gateway.New(gateway.Config{ID: r.id, Settings: r.settings, Now: r.time, Seed: [32]byte{byte(len(r.id))}})
	r.pass(heartbeat.Tick)
}

func unlimited() *settings.Settings {
	s := settings.Default()
	s.Limits.MessagesPerSecond, s.Limits.BytesPerSecond = 0, 0
	return s
}

// exchange carries packets until there are none.
func (r *rig) exchange() {
	for busy := true; busy; {
		busy = false
		for _, p := range r.gateway.Outbox() {
			if p.Subject == link.OwnerSubject {
				r.owner.Deliver(p)
			}
		}
		for _, p := range r.owner.Cut().Packets {
			if p.Subject != link.GatewaySubject(r.id) {
				continue
			}
			if r.mailed += len(p.Data); len(p.Data) > 1<<20 {
				r.Fatalf("NATS would refuse a packet of %d bytes", len(p.Data))
			}
			if busy = true; r.loseMail > 0 {
				r.loseMail--
			} else {
				r.gateway.Deliver(p)
			}
		}
	}
}

// pass lets time go by, with every client showing life.
func (r *rig) pass(d time.Duration) {
	for range d / heartbeat.Tick {
		r.now = r.now.Add(heartbeat.Tick)
		r.gateway.Tick()
		r.owner.Tick()
		for _, c := range r.clients {
			if beat := c.beat; beat != nil {
				c.beat = nil
				c.send(`{"op":"beat","v":%d%s}`, beat.V, c.seen)
			}
		}
		r.exchange()
	}
}

type client struct {
	*rig
	session *gateway.Session
	events  []wire.Event
	beat    *wire.Beat
	seen    string
	closed  int
	// A client that is not reading has a backlog.
	notReading bool
	backlog    int
}

func (r *rig) connect(first string) *client {
	c := &client{rig: r}
	c.session = r.gateway.Open(c, gateway.Client{Game: "game", Address: "here"})
	r.clients = append(r.clients, c)
	c.send("%s", first)
	return c
}

// match seats n new clients at one table.
func (r *rig) match(n int) []*client {
	var seats []*client
	for range n {
		seats = append(seats, r.connect(fmt.Sprintf(`{"op":"queue","size":%d}`, n)))
	}
	for _, c := range seats {
		c.send(`{"op":"ready","match":%q}`, told[*wire.Offer](c)[0].Match)
	}
	return seats
}

func (c *client) send(format string, args ...any) {
	c.session.Receive(false, fmt.Appendf(nil, format, args...))
	c.session.Flush()
	c.exchange()
}

func (c *client) Write(_ bool, frame []byte) {
	event, err := wire.Decode(frame)
	if err != nil {
		c.Fatalf("%s: %v", frame, err)
	}
	if beat, ok := event.(*wire.Beat); ok {
		c.beat = beat
	} else {
		c.events = append(c.events, event)
	}
	if c.notReading {
		c.backlog += len(frame)
	}
}

func (c *client) read()                    { c.notReading, c.backlog = false, 0 }
func (c *client) Close(code int, _ string) { c.closed = code }
func (c *client) Backlog() int             { return c.backlog }
func (c *client) Flush()                   {}

// told returns the events of one type that a client has had.
func told[E wire.Event](c *client) []E {
	var found []E
	for _, event := range c.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}
