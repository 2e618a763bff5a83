package gateway

import (
	"slices"
	"time"

	"github.com/duovar/duovar/internal/link"
)

const (
	// packetsPerOutbox is more than one outbox can make, so an intent's packet can be told apart before it is numbered.
	packetsPerOutbox = 1 << 16
	// mostSpare is how many intents' room is kept for reuse.
	mostSpare = 1024
)

// outbox gathers what the gateway has to say, so that all that is ready travels in few packets.
type outbox struct {
	intents []link.Intent
	relays  []addressed
	packets []link.Packet
	ping    bool
	woken   bool
	// number is below that of each packet to come of this outbox, and above all before.
	number uint64
}

type addressed struct {
	gateway string
	relays  []link.Relay
}

// Outbox returns the packets to publish, in order. Calls must not overlap.
func (g *Gateway) Outbox() []link.Packet {
	g.mu.Lock()
	box := g.outbox
	head := link.Intents{Gateway: g.config.ID, Epoch: g.owner.epoch, Number: box.number}
	g.outbox = outbox{number: box.number + packetsPerOutbox, intents: g.spareIntents, packets: make([]link.Packet, 0, len(box.packets))}
	g.mu.Unlock()

	packets := box.packets
	for _, to := range box.relays {
		subject := link.EveryGatewaySubject
		if to.gateway != "" {
			subject = link.GatewaySubject(to.gateway)
		}
		for _, part := range split(to.relays, (*link.Relay).Size) {
			packets = append(packets, link.Packet{Subject: subject, Data: link.Encode(&link.Mail{Relays: part})})
		}
	}
	parts := split(box.intents, (*link.Intent).Size)
	if box.ping {
		parts = append(parts, nil)
	}
	for _, part := range parts {
		head.Number, head.List = head.Number+1, part
		packets = append(packets, link.Packet{Subject: link.OwnerSubject, Data: link.Encode(&head)})
	}
	if g.spareIntents = nil; cap(box.intents) <= mostSpare {
		g.spareIntents = emptied(box.intents)
	}
	return packets
}

// split cuts a list into parts that each fit a packet.
func split[T any](items []T, size func(*T) int) (parts [][]T) {
	from, total := 0, 0
	for i := range items {
		if total += size(&items[i]); total >= link.PacketBytes || i == len(items)-1 {
			parts, from, total = append(parts, items[from:i+1]), i+1, 0
		}
	}
	return parts
}

func (g *Gateway) wake() {
	if !g.outbox.woken && g.config.Wake != nil {
		g.outbox.woken = true
		g.config.Wake()
	}
}

func (g *Gateway) publish(subject string, data []byte) {
	g.outbox.packets = append(g.outbox.packets, link.Packet{Subject: subject, Data: data})
	g.wake()
}

// host is the gateway as its tables see it.
type host struct{ *Gateway }

func (h host) ID() string         { return h.config.ID }
func (h host) Now() time.Duration { return h.now }

func (h host) Forward(gateway string, relay link.Relay) {
	box := &h.outbox
	i := slices.IndexFunc(box.relays, func(to addressed) bool { return to.gateway == gateway })
	if i < 0 {
		i, box.relays = len(box.relays), append(box.relays, addressed{gateway: gateway})
	}
	box.relays[i].relays = append(box.relays[i].relays, relay)
	h.wake()
}
