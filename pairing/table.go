package pairing

import (
	"math/bits"
	"slices"
	"time"
)

// fillTables makes every offer that can be made now.
func (r *Rules) fillTables() {
	for len(r.unsettled.items) > 0 {
		for _, q := range r.unsettled.take() {
			for r.fillOne(q) {
			}
			r.passFlag(q)
		}
	}
}

// fillOne looks at one group, and reports whether there was one to look at.
func (r *Rules) fillOne(q *queue) bool {
	r.tellReturns(q)
	if g, ok := q.willing.unchecked.Min(); ok && q.stalled.Len() > 0 {
		if table := r.findTable(q.willing, g); table != nil {
			r.takeOver(table)
		} else if g.inLine && !g.closed {
			r.takeSeat(g)
		}
		return true
	}
	g, ok := q.waiting.unchecked.Min()
	if !ok || !r.hasRoom(q) {
		return false
	}
	if table := r.findTable(q.waiting, g); table != nil {
		r.offer(table)
	} else if q.stalled.Len() == 0 {
		// With no stalled offer, the willing are all among the waiting.
		q.willing.unchecked.Delete(g)
	}
	return true
}

// hasRoom reports whether a queue may open another offer.
func (r *Rules) hasRoom(q *queue) bool {
	return q.underCap() && (!q.HandOff || q.game.spareRooms(r.now) > q.offers)
}

func (q *queue) underCap() bool { return q.MaxMatches == 0 || q.offers+q.matches < q.MaxMatches }

// findTable returns a table that can start now. If there is none, g counts as checked until time could change that.
func (r *Rules) findTable(s *shelf, g *group) []*group {
	if g.closed {
		return []*group{g}
	}
	suitors := s.suitors(g, r.now)
	var table []*group
	if s.window != nil {
		table = g.bestTable(suitors)
	} else {
		table = fullestTable(suitors)
	}
	wake := g.queue.startsAt(table)
	if wake <= r.now {
		return s.favourOlder(table, r.now)
	}
	if s.window != nil {
		wake = min(wake, s.nextSuitor(g, r.now))
	}
	s.unchecked.Delete(g)
	r.alarms.set(&g.alarm, g, min(max(wake, r.now+time.Millisecond), g.alarm.when()))
	return nil
}

func (g *group) ring(r *Rules) {
	g.queue.waiting.recheck(g)
	g.queue.willing.recheck(g)
	r.lineChanged(g.queue)
}

// startsAt returns when a table may start: at once if full, or FillWait after it had MinSize players.
func (q *queue) startsAt(table []*group) time.Duration {
	if heads(table) == table[0].size {
		return 0
	}
	players := 0
	for _, g := range table {
		if players += len(g.members); q.MinSize > 0 && players >= q.MinSize {
			return g.since + q.FillWait
		}
	}
	return never
}

// fullestTable returns the fullest table that some groups, given oldest first, can make.
// Among equals it takes the one around the oldest room, or failing that the oldest player.
func fullestTable(groups []*group) []*group {
	var best []*group
	var tried uint64 // by number of members
	for _, rooms := range []bool{true, false} {
		for _, g := range groups {
			kind := uint64(1) << (len(g.members) - 1)
			if (g.room != nil) != rooms || tried&kind != 0 {
				continue
			}
			tried |= kind
			if table := g.bestTable(groups); heads(table) > heads(best) {
				if best = table; heads(best) == g.size {
					return best
				}
			}
		}
	}
	return best
}

// bestTable returns, oldest first, the fullest table that g can make with some of the others.
// Among equals it favours those that come first. No group is split.
func (g *group) bestTable(others []*group) []*group {
	// Bit n of reach[i] says that others[i:] can fill exactly n seats.
	reach := make([]uint64, len(others)+1)
	reach[len(others)] = 1
	for i, other := range slices.Backward(others) {
		if reach[i] = reach[i+1]; other != g {
			reach[i] |= reach[i+1] << len(other.members)
		}
	}
	free := g.size - len(g.members)
	free = bits.Len64(reach[0]&(2<<free-1)) - 1
	table := append(make([]*group, 0, 2), g)
	for i, other := range others {
		if rest := free - len(other.members); other != g && rest >= 0 && reach[i+1]>>rest&1 == 1 {
			table, free = append(table, other), rest
		}
	}
	slices.SortFunc(table, compareTickets)
	return table
}

func heads(table []*group) int {
	n := 0
	for _, g := range table {
		n += len(g.members)
	}
	return n
}
