package pairing

import (
	"math"
	"slices"
	"time"
)

// crowded is the number of neighbours past which the oldest suitors are found sooner by walking the line.
const crowded = 64

// width is the difference in rating that a group accepts now.
func (w *Window) width(g *group, now time.Duration) float64 {
	width := w.Start + w.Growth*(now-g.since).Seconds()
	if w.Max > 0 {
		return min(width, w.Max)
	}
	return width
}

// reaches returns when a group's window will take in a difference.
func (w *Window) reaches(g *group, difference float64) time.Duration {
	seconds := (difference - w.Start) / w.Growth
	if w.Growth <= 0 || w.Max > 0 && difference > w.Max || seconds > 1e9 {
		return never
	}
	return g.since + time.Duration(seconds*float64(time.Second)) + time.Millisecond
}

// suits reports whether g and each of the others are inside each other's windows. Without a window, all suit.
func (w *Window) suits(g *group, others []*group, now time.Duration) bool {
	return w == nil || !slices.ContainsFunc(others, func(other *group) bool {
		return math.Abs(g.rating-other.rating) > min(w.width(g, now), w.width(other, now))
	})
}

// ratedSuitors returns g and, oldest first, groups that suit it and each other.
func (s *shelf) ratedSuitors(g *group, now time.Duration) []*group {
	found, free := []*group{g}, g.size-len(g.members)
	var fitted [64]int // seats that the groups found would fill, by their number of members
	take := func(other *group) bool {
		if heads := len(other.members); other != g && heads <= free && fitted[heads]+heads <= free && s.window.suits(other, found, now) {
			fitted[heads] += heads
			found = append(found, other)
		}
		return fitted[1] < free
	}
	if near, all := s.neighbours(g, now); all {
		slices.SortFunc(near, compareTickets)
		for _, other := range near {
			take(other)
		}
	} else {
		s.byHeads.Ascend(entry{pool: g.pool}, func(e entry) bool { return e.pool == g.pool && take(e.group) })
	}
	return found
}

// neighbours returns the groups inside g's window, and whether that is all of them.
func (s *shelf) neighbours(g *group, now time.Duration) (near []*group, all bool) {
	width := s.window.width(g, now)
	s.byRating.Ascend(entry{pool: g.pool, key: g.rating - width}, func(e entry) bool {
		if e.pool != g.pool || e.key > g.rating+width {
			return false
		}
		near = append(near, e.group)
		return len(near) < crowded
	})
	return near, len(near) < crowded
}

// nextSuitor returns when widening windows may next give g a suitor, so that nobody has to poll.
func (s *shelf) nextSuitor(g *group, now time.Duration) time.Duration {
	w, at := s.window, never
	width := w.width(g, now)
	near, all := s.neighbours(g, now)
	if !all {
		at = now + time.Second
	}
	for _, other := range near {
		if difference := math.Abs(g.rating - other.rating); difference > w.width(other, now) {
			at = min(at, w.reaches(other, difference))
		}
	}
	beyond := func(e entry) bool {
		if e.pool == g.pool {
			at = min(at, w.reaches(g, math.Abs(g.rating-e.key)))
		}
		return false
	}
	s.byRating.Ascend(entry{pool: g.pool, key: math.Nextafter(g.rating+width, math.Inf(1))}, beyond)
	s.byRating.Descend(entry{pool: g.pool, key: g.rating - width}, beyond)
	return at
}

// favourOlder gives each seat at a rated table to the oldest group of its size that suits the rest.
func (s *shelf) favourOlder(table []*group, now time.Duration) []*group {
	if s.window == nil || len(table) == 1 {
		return table
	}
	for i := range slices.Backward(table) {
		rest := slices.Delete(slices.Clone(table), i, i+1)
		near, _ := s.neighbours(rest[0], now)
		for _, other := range near {
			if other.ticket < table[i].ticket && len(other.members) == len(table[i].members) &&
				!slices.Contains(rest, other) && s.window.suits(other, rest, now) {
				table[i] = other
			}
		}
	}
	slices.SortFunc(table, compareTickets)
	return table
}
