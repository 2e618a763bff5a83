package pairing

import (
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
)

const (
	// retryDelay is how long a displaced player waits, once back, before queueing again.
	retryDelay = 4 * time.Second
	// forgivenNoShows is how many offers in a row a player can miss before the wait starts to double.
	forgivenNoShows = 2
	maxRetryDelay   = time.Minute
	// seatSearch is how many stalled offers a newcomer looks through for a seat, and how many groups a stalled offer asks.
	seatSearch = 16
)

func retryAfter(noShows int) time.Duration {
	return min(retryDelay<<min(max(noShows-forgivenNoShows, 0), 8), maxRetryDelay)
}

// noShow reports whether a player's seat in an offer can be taken.
func (r *Rules) noShow(p *Player) bool {
	return !p.answered && (p.presence != heartbeat.Present || r.now >= p.lateAt())
}

func (r *Rules) holdsUp(g *group) bool { return slices.ContainsFunc(g.members, r.noShow) }

func (r *Rules) setStalled(m *Match, stalled bool) {
	q := m.queue
	if !stalled && !m.stalled {
		return
	}
	if m.stalled = stalled; stalled {
		q.stalled.Set(m)
		q.willing.recheckFront(m.pool, m.size+seatSearch)
		r.unsettled.add(q)
	} else {
		q.stalled.Delete(m)
	}
	for _, g := range m.groups {
		r.shelve(g)
	}
}

// takeOver offers a table of willing groups. The stalled offers that they sat in end,
// and so does another if that is the only way to make room.
func (r *Rules) takeOver(table []*group) {
	q := table[0].queue
	var ending []*Match
	for _, g := range table {
		if g.offer != nil && !slices.Contains(ending, g.offer) {
			ending = append(ending, g.offer)
		}
	}
	if ending == nil && !r.hasRoom(q) {
		evicted, _ := q.stalled.Min()
		ending = append(ending, evicted)
	}
	for _, m := range ending {
		r.replace(m, m.groups, table)
	}
	r.offer(table)
}

// takeSeat gives g the seats of a no-show in an offer that will still be waiting for another.
func (r *Rules) takeSeat(g *group) {
	q := g.queue
	var table []*group
	var loser *group
	left := seatSearch
	q.stalled.Ascend(&Match{pool: g.pool}, func(m *Match) bool {
		if left--; m.pool != g.pool || left < 0 {
			return false
		}
		for i, seated := range slices.Backward(m.groups) {
			if seated.closed || len(seated.members) != len(g.members) || !r.holdsUp(seated) {
				continue
			}
			if rest := slices.Delete(slices.Clone(m.groups), i, i+1); q.Rating.suits(g, rest, r.now) {
				table, loser = append(rest, g), seated
				return false
			}
		}
		return true
	})
	if loser != nil {
		slices.SortFunc(table, compareTickets)
		r.replace(loser.offer, []*group{loser}, table)
		r.offer(table)
	}
}

// replace dissolves an offer in favour of a table, and displaces the no-shows among the losers.
func (r *Rules) replace(m *Match, losers, table []*group) {
	var noShows []*Player
	for _, g := range losers {
		for _, p := range g.members {
			// One who was willing a moment ago may have become late since, and is at the new table all the same.
			if r.noShow(p) && !slices.Contains(table, g) {
				noShows = append(noShows, p)
			}
		}
	}
	r.dissolve(m, table)
	for _, p := range noShows {
		if p.noShows++; p.noShows > forgivenNoShows {
			// Clients are trusted with the first retryDelay, which also covers their clocks being ahead.
			p.barredUntil = r.now + retryAfter(p.noShows) - retryDelay
		}
		r.expel(p, wire.ReasonTaken)
	}
}
