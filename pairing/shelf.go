package pairing

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/duovar/duovar/heartbeat"
	"github.com/tidwall/btree"
)

// shelf indexes groups, so that finding a group's suitors does not depend on how many wait.
type shelf struct {
	window *Window
	// byHeads orders each pool by number of members, then age. With ratings it goes by age alone.
	byHeads  *btree.BTreeG[entry]
	byRating *btree.BTreeG[entry]
	// unchecked has the groups that may be part of a table that nobody has looked for yet.
	unchecked *btree.BTreeG[*group]
	bit       uint8
}

type entry struct {
	pool
	key    float64
	ticket uint64
	group  *group
}

func byKey(a, b entry) bool {
	if c := a.compare(b.pool); c != 0 {
		return c < 0
	}
	return a.key < b.key || a.key == b.key && a.ticket < b.ticket
}

func newShelf(q *queue, bit uint8) *shelf {
	return &shelf{
		window: q.Rating, byHeads: newTree(byKey), byRating: newTree(byKey),
		unchecked: newTree(byTicket), bit: bit,
	}
}

// shelve puts a group on the shelves that its members' presence and answers qualify it for.
func (r *Rules) shelve(g *group) {
	q := g.queue
	waiting, willing := g.inLine, g.inLine || g.offer.stalled && !r.holdsUp(g)
	if g.inLine {
		for _, p := range g.members {
			waiting = waiting && p.connected
			willing = willing && p.presence == heartbeat.Present
		}
	}
	if changed := q.waiting.keep(g, waiting); q.willing.keep(g, willing) || changed {
		q.moved = true
		r.moving.add(q)
		r.unsettled.add(q)
	}
}

func (s *shelf) has(g *group) bool { return g.shelves&s.bit != 0 }

// keep adds or removes a group, and reports whether that changed anything.
func (s *shelf) keep(g *group, wanted bool) bool {
	if s.has(g) == wanted {
		return false
	}
	if !wanted {
		s.remove(g)
		return true
	}
	g.shelves |= s.bit
	s.unchecked.Set(g)
	if !g.closed {
		s.byHeads.Set(s.headsEntry(g))
		if s.window != nil {
			s.byRating.Set(entry{g.pool, g.rating, g.ticket, g})
		}
	}
	return true
}

func (s *shelf) remove(g *group) {
	if !s.has(g) {
		return
	}
	g.shelves &^= s.bit
	s.unchecked.Delete(g)
	s.byHeads.Delete(s.headsEntry(g))
	s.byRating.Delete(entry{g.pool, g.rating, g.ticket, g})
	if g.queue.MinSize > 0 {
		// g may have held the alarm for a short table that the others can still make.
		s.recheckFront(g.pool, 1)
	}
}

func (s *shelf) headsEntry(g *group) entry {
	if s.window != nil {
		return entry{g.pool, 0, g.ticket, g}
	}
	return entry{g.pool, float64(len(g.members)), g.ticket, g}
}

func (s *shelf) recheck(g *group) {
	if s.has(g) {
		s.unchecked.Set(g)
	}
}

// recheckFront rechecks the first n groups of a pool.
func (s *shelf) recheckFront(p pool, n int) {
	s.byHeads.Ascend(entry{pool: p}, func(e entry) bool {
		if n--; e.pool == p {
			s.unchecked.Set(e.group)
		}
		return e.pool == p && n > 0
	})
}

// suitors returns, oldest first, enough of the groups that suit g to make its best table. It may include g.
func (s *shelf) suitors(g *group, now time.Duration) []*group {
	if s.window != nil {
		return s.ratedSuitors(g, now)
	}
	// Groups with equal heads are interchangeable, so only the oldest that fit at one table matter.
	found := make([]*group, 0, g.size)
	for heads := 1; heads <= g.size; {
		from, fit := heads, g.size/heads
		heads = math.MaxInt
		s.byHeads.Ascend(entry{pool: g.pool, key: float64(from)}, func(e entry) bool {
			switch {
			case e.pool != g.pool:
			case int(e.key) != from:
				heads = int(e.key)
			case fit == 0:
				heads = from + 1
			default:
				found = append(found, e.group)
				fit--
				return true
			}
			return false
		})
	}
	slices.SortFunc(found, compareTickets)
	return found
}

func compareTickets(a, b *group) int { return cmp.Compare(a.ticket, b.ticket) }
