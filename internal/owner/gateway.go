package owner

import (
	"maps"
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

// gateway is one run of one gateway, as the owner knows it.
type gateway struct {
	id    string
	heard time.Duration
	// number is that of its latest packet, and position that of the latest mail to it.
	number, position uint64
	sessions         map[uint64]*session
	// watched counts, by game, the sessions that want changes.
	watched map[string]int

	notes []link.Note
	// shared is the event in the last note, if other connections can be added to it.
	shared wire.Event
	size   int
	pinged bool
}

func (o *Owner) gateway(id string) *gateway {
	if i := slices.IndexFunc(o.gateways, func(g *gateway) bool { return g.id == id }); i >= 0 {
		return o.gateways[i]
	}
	g := &gateway{id: id, heard: o.now, position: o.mailed + 1, sessions: map[uint64]*session{}, watched: map[string]int{}}
	o.gateways = append(o.gateways, g)
	return g
}

func (o *Owner) receive(intents *link.Intents) {
	g := o.gateway(intents.Gateway)
	if intents.Number <= g.number {
		return
	}
	g.number, g.heard = intents.Number, o.now
	if len(intents.List) == 0 || intents.Epoch != o.Epoch {
		g.pinged = true
		return
	}
	for i := range intents.List {
		o.apply(g, &intents.List[i])
	}
}

// note queues something for a gateway. It reveals state, so it waits for a commit.
func (o *Owner) note(g *gateway, note link.Note) {
	size := note.Size()
	g.shared = nil
	g.notes = append(g.notes, note)
	o.batch.Commit = true
	o.size += size
	if g.size += size; g.size >= link.PacketBytes {
		o.post(g)
	}
}

// post turns a gateway's notes into mail. Answering each ping lets the gateway notice a lost last packet.
func (o *Owner) post(g *gateway) {
	if len(g.notes) == 0 && !g.pinged {
		return
	}
	g.position++
	o.mailed = max(o.mailed, g.position)
	mail := link.Mail{Epoch: o.Epoch, Position: g.position, Through: g.number, Notes: g.notes}
	if g.pinged {
		mail.Keys, mail.Revocations = o.keys, o.revocations
	}
	o.batch.Packets = append(o.batch.Packets, link.Packet{Subject: link.GatewaySubject(g.id), Data: link.Encode(&mail)})
	clear(g.notes)
	g.notes, g.shared, g.size, g.pinged = g.notes[:0], nil, 0, false
}

// lapseGateways takes the players of silent gateways offline, since a dead one cannot report them.
func (o *Owner) lapseGateways() {
	for _, g := range slices.Clone(o.gateways) {
		if o.now-g.heard < link.Lease {
			continue
		}
		for _, conn := range slices.Sorted(maps.Keys(g.sessions)) {
			s := g.sessions[conn]
			o.hangUp(s, wire.CloseRestart)
			if s.player != nil {
				o.rules.Strand(s.player)
			}
			o.remember(s)
		}
		o.settle()
		o.post(g)
		o.gateways = slices.DeleteFunc(o.gateways, func(other *gateway) bool { return other == g })
	}
}
