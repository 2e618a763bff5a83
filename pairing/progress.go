package pairing

import (
	"time"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// tellInterval is the least time between two reports of a moving line to one group.
	tellInterval = time.Second
	// sweepInterval is the least time between two walks along a line.
	sweepInterval = 200 * time.Millisecond
	// sweepBudget is how many groups of a line one tick looks at, so that a long line stalls nobody.
	sweepBudget = 1000
)

// progress is a queue's part in telling players where they stand. Positions are worked out in a
// walk along the line, since storing them would make each departure cost as much as the line is long.
type progress struct {
	moved    bool
	sweeping bool
	sweptAt  time.Duration
	cursor   uint64
	// returns are back in line from an offer. They are told once the step has settled.
	returns []*group
	// Recent waits in line, and the lengths of recent matches.
	waits, lengths average
}

// average is a moving average.
type average struct {
	value time.Duration
	known bool
}

func (a *average) add(d time.Duration) {
	if !a.known {
		a.value, a.known = d, true
	}
	a.value += (d - a.value) / 8
}

// standing is what a group was last told.
type standing struct {
	ahead, have    int
	last, starting bool
	at             time.Duration
	stale          bool
}

func (r *Rules) queuedEvent(g *group, ahead int) *wire.Queued {
	q := g.queue
	event := &wire.Queued{Ticket: g.ticket, Ahead: ahead, Last: q.end() == g, Have: g.size, Size: g.size}
	if g.inLine && !g.closed {
		table := g.bestTable(q.waiting.suitors(g, r.now))
		event.Have = heads(table)
		if at := q.startsAt(table); event.Have < g.size && at != never {
			event.StartsMS = millis(at - r.now)
		}
	}
	// Behind a cap it is the running matches that take the time. An overdue group gets no guess.
	if left := q.waits.value - (r.now - g.since); q.underCap() {
		if q.waits.known && left >= 0 {
			event.WaitMS = millis(left)
		}
	} else if q.lengths.known && g.inLine {
		event.WaitMS = millis(q.lengths.value * time.Duration(ahead/g.size+1) / time.Duration(q.MaxMatches))
	}
	return event
}

func standingIn(event *wire.Queued, at time.Duration) standing {
	return standing{ahead: event.Ahead, have: event.Have, last: event.Last, starting: event.StartsMS != nil, at: at}
}

func (r *Rules) tellQueued(g *group, ahead int) { r.tellGroup(g, r.queuedEvent(g, ahead)) }

// remind tells one member where their group stands. If that is news, the line's next report
// is due even should it move back to where the group was last told it was.
func (r *Rules) remind(p *Player) {
	g := p.group
	event := r.queuedEvent(g, g.ahead())
	g.told.stale = g.told.stale || g.inLine && standingIn(event, g.told.at) != g.told
	r.tell(p, event)
}

func (r *Rules) tellGroup(g *group, event *wire.Queued) {
	g.told = standingIn(event, r.now)
	for _, p := range g.members {
		r.tell(p, event)
	}
}

func (r *Rules) returned(g *group) {
	g.told.stale = true
	g.queue.returns = append(g.queue.returns, g)
}

// tellReturns tells the groups whose offer fell through that they are in line again.
func (r *Rules) tellReturns(q *queue) {
	for _, g := range q.returns {
		if g.inLine && g.told.stale {
			r.tellQueued(g, g.ahead())
		}
	}
	q.returns = nil
}

// passFlag moves the end-of-queue flag, which is told at once.
func (r *Rules) passFlag(q *queue) {
	end := q.end()
	for _, g := range []*group{q.last, end} {
		if g != nil && g.inLine && g.told.last != (g == end) {
			r.tellQueued(g, g.ahead())
		}
	}
	q.last = end
}

func (r *Rules) tellLines() {
	for _, q := range r.moving.take() {
		if !q.sweeping && r.now-q.sweptAt >= sweepInterval {
			q.sweeping, q.moved, q.cursor, q.sweptAt = true, false, 0, r.now
		}
		if q.sweeping {
			r.sweep(q)
		}
		if q.sweeping || q.moved {
			r.moving.add(q)
		}
	}
}

func (r *Rules) sweep(q *queue) {
	ahead, budget := q.before(q.cursor), sweepBudget
	q.sweeping = false
	q.line.Ascend(spot{ticket: q.cursor}, func(at spot) bool {
		g := at.group
		switch {
		case at.member > 0:
		case budget == 0:
			q.sweeping, q.cursor = true, g.ticket
			return false
		case r.now-g.told.at < tellInterval:
			q.moved = true
		default:
			if event := r.queuedEvent(g, ahead); standingIn(event, g.told.at) != g.told {
				r.tellGroup(g, event)
			}
		}
		ahead++
		budget = max(budget-1, 0)
		return true
	})
}
