package pairing

import (
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
)

// review draws the consequences of a player's presence, answer and deadlines.
func (r *Rules) review(p *Player) {
	switch {
	case r.now >= p.timesOutAt():
		r.expel(p, wire.ReasonTimedOut)
	case p.offer() != nil:
		r.reviewAnswer(p)
	case p.group != nil:
		r.shelve(p.group)
	}
	r.watch(p)
}

func (p *Player) ring(r *Rules) { r.review(p) }

// watch sets the alarm for the player's next deadline.
func (r *Rules) watch(p *Player) {
	at := p.timesOutAt()
	if p.offer() != nil {
		if p.answered {
			at = min(at, p.answerLapsesAt())
		} else if late := p.lateAt(); late > r.now {
			at = min(at, late)
		}
	}
	r.alarms.set(&p.alarm, p, at)
}

func (p *Player) timesOutAt() time.Duration {
	switch q := p.queue(); {
	case q == nil || p.match != nil && p.match.server != nil:
		return never
	case p.presence == heartbeat.Offline:
		return p.absentSince + q.Grace
	case p.presence == heartbeat.Away && p.match != nil && q.MaxMatches > 0 && q.MaxAway > 0:
		return max(p.absentSince, p.match.startedAt) + q.MaxAway
	}
	return never
}
