package pairing

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/google/uuid"
)

// The values of a match's handshake variable.
const (
	unanswered = `0`
	connected  = `"connected"`
	ready      = `"ready"`
)

// offer opens the handshake for a table. Groups that come from another offer bring their answers and deadlines.
func (r *Rules) offer(table []*group) {
	q := table[0].queue
	m := &Match{
		ID:    r.newMatchID(),
		queue: q, pool: table[0].pool, oldest: table[0].ticket, groups: table,
	}
	q.game.matches[m.ID] = m
	q.offers++
	for _, g := range table {
		if g.inLine {
			q.waits.add(r.now - g.since)
			for _, p := range g.members {
				p.offeredAt = r.now
			}
		}
		r.exitLine(g)
		g.offer = m
		for _, p := range g.members {
			r.tellOffer(p)
			r.watch(p)
		}
	}
	r.shake(m, unanswered)
	r.reviewOffer(m)
}

// newMatchID makes a version 7 UUID from the rules' own clock and randomness. Ids that rise with time
// keep the store's busy variables together, and list matches by age.
func (r *Rules) newMatchID() string {
	id := uuid.Must(uuid.NewRandomFromReader(r.Random))
	binary.BigEndian.PutUint64(id[:], uint64(r.Wall().UnixMilli())<<16|0x7000|uint64(id[7]))
	return id.String()
}

func (r *Rules) tellOffer(p *Player) {
	r.tell(p, &wire.Offer{Match: p.offer().ID, ExpiresMS: *millis(p.lateAt() - r.now), Answered: p.answered})
}

// Ready answers an offer. Any other match is stale, which is no error: the answer crossed the news.
func (r *Rules) Ready(p *Player, match string) {
	if m := p.offer(); m != nil && m.ID == match {
		p.answered, p.answeredAt = true, r.now
		r.unsaved.add(m)
		r.review(p)
	}
}

func (p *Player) lateAt() time.Duration { return p.offeredAt + p.group.queue.Handshake }

func (p *Player) answerLapsesAt() time.Duration {
	switch p.presence {
	case heartbeat.Offline:
		return 0
	case heartbeat.Away:
		return max(p.absentSince, p.answeredAt) + p.group.queue.Grace
	default:
		return never
	}
}

func (r *Rules) reviewAnswer(p *Player) {
	m := p.offer()
	if p.answered && r.now >= p.answerLapsesAt() {
		if m.state == placing {
			r.withdraw(m)
			return
		}
		p.answered = false
		r.unsaved.add(m)
		r.tellOffer(p)
	}
	r.reviewOffer(m)
}

// reviewOffer moves the handshake on, and notes whether a no-show has stalled it.
func (r *Rules) reviewOffer(m *Match) {
	if m.state != offered {
		return
	}
	answers := 0
	for _, g := range m.groups {
		for _, p := range g.members {
			if p.answered {
				answers++
			}
		}
	}
	if answers == 0 {
		r.shake(m, unanswered)
	} else {
		r.shake(m, connected)
	}
	r.setStalled(m, slices.ContainsFunc(m.groups, r.holdsUp))
	if answers == heads(m.groups) {
		r.shake(m, ready)
		r.confirm(m)
	}
}

func (r *Rules) shake(m *Match, handshake string) {
	if m.handshake != handshake {
		m.handshake = handshake
		r.Store.Set(m.Game(), handshakeName(m.ID), handshake)
		r.unsaved.add(m)
	}
}

// withdraw ends an offer that fell through. Everyone in it is back in line with their ticket.
func (r *Rules) withdraw(m *Match) { r.dissolve(m, nil) }

// dissolve ends an offer. Its groups go back in line, except those that move on to another table.
func (r *Rules) dissolve(m *Match, moving []*group) {
	r.setStalled(m, false)
	r.unplace(m)
	m.queue.offers--
	for _, g := range m.groups {
		if !slices.Contains(moving, g) {
			r.enterLine(g)
			r.returned(g)
		}
	}
	r.deleteMatch(m)
}
