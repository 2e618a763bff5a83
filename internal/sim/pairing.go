package sim

import (
	"math"
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// locate finds each player's place in the ledger, of which there must be at most one.
func (s *sim) locate() map[string]place {
	l := &s.ledger
	places := map[string]place{}
	put := func(player string, update func(*place) (taken bool)) {
		at := places[player]
		if update(&at) {
			s.broke(OnePlace, "%s is in two places at once", player)
		}
		places[player] = at
	}
	for _, t := range sorted(l.tickets) {
		for _, m := range t.Members {
			put(m.Player, func(at *place) (taken bool) {
				taken, at.ticket = at.ticket != nil, t
				return taken
			})
		}
	}
	for _, r := range sorted(l.rooms) {
		for _, m := range r.Members {
			put(m.Player, func(at *place) (taken bool) {
				sameGroup := r.Begun && at.ticket != nil && slices.Equal(at.ticket.Members, r.Members)
				taken, at.room = at.room != nil || (r.Begun || at.ticket != nil) && !sameGroup, r
				return taken
			})
		}
	}
	for _, m := range l.open {
		for _, t := range l.ticketsOf(m) {
			for _, seat := range t.Members {
				put(seat.Player, func(at *place) (taken bool) {
					taken, at.offer, at.answered = at.offer != "", m.id, slices.Contains(m.Answered, seat.Player)
					return taken
				})
			}
		}
		for _, seat := range m.Seats {
			if seat.Left == "" && m.State == "playing" {
				put(seat.Player, func(at *place) (taken bool) {
					taken, at.match = *at != place{}, m.id
					return taken
				})
			}
		}
	}
	return places
}

// checkTables checks the caps, and that each offer is a table that its players asked for.
func (s *sim) checkTables() {
	count := map[string]int{}
	for _, m := range s.ledger.open {
		q := s.queue(m.Queue)
		if count[m.Queue]++; q.MaxMatches > 0 && count[m.Queue] > q.MaxMatches {
			s.broke(OnePlace, "queue %s has more than its %d matches and offers", m.Queue, q.MaxMatches)
		}
		table, heads := s.ledger.ticketsOf(m), 0
		for _, t := range table {
			heads += len(t.Members)
			if t.pool != m.pool || t.Closed && len(table) > 1 {
				s.broke(OnePlace, "ticket %+v does not belong in offer %s", t, m.id)
			}
			if w := q.Rating; w != nil && (w.Growth == 0 && math.Abs(t.Rating-table[0].Rating) > w.Start || w.Max > 0 && math.Abs(t.Rating-table[0].Rating) > w.Max) {
				s.broke(OnePlace, "the ratings %v and %v in offer %s do not suit each other", t.Rating, table[0].Rating, m.id)
			}
		}
		short := heads < m.Size && (q.MinSize == 0 || heads < q.MinSize)
		if m.State != "playing" && (len(table) < len(m.Tickets) || heads < 2 || heads > m.Size || short && !table[0].Closed) {
			s.broke(OnePlace, "offer %s has %d players for %d seats", m.id, heads, m.Size)
		}
	}
}

// checkMove checks that a player lost nothing in one commit without cause.
func (s *sim) checkMove(a *actor, before place, noticed bool) {
	l := &s.ledger
	after, why := l.places[a.ID], l.notices[a.ID].Reason
	switch {
	case a.excused:
	case noticed && why == wire.ReasonTimedOut:
		s.broke(FairTimeouts, "%s was timed out of its %s, though it never failed to speak", a.name, l.notices[a.ID].Place)
	case before.ticket == nil || after.match != "" || a.moves > a.movesAnswered:
	case noticed && why == wire.ReasonTaken && before.answered && s.quiet():
		s.broke(InOrder, "%s answered %s and still lost its seat", a.name, before.offer)
	case noticed || before.ticket.Closed:
	case after.ticket == nil || after.ticket.Ticket != before.ticket.Ticket:
		s.broke(InOrder, "%s lost ticket %d without asking to", a.name, before.ticket.Ticket)
	}
}

func (s *sim) allPresent(t *ticket) bool {
	return !slices.ContainsFunc(t.Members, func(m member) bool {
		a := s.byID[m.Player]
		return a == nil || !a.present(prompt)
	})
}

// checkOrder looks for an older group that a new offer passed over in favour of its like.
func (s *sim) checkOrder(m *match, before map[string]place) {
	l := &s.ledger
	if !s.quiet() {
		return
	}
	for _, chosen := range l.ticketsOf(m) {
		first := chosen.Members[0].Player
		if chosen.Closed || before[first].offer != "" {
			continue
		}
		for _, older := range sorted(l.tickets) {
			was := before[older.Members[0].Player]
			alike := older.pool == chosen.pool && older.Rating == chosen.Rating && !older.Closed && len(older.Members) == len(chosen.Members) &&
				(was.room != nil || l.places[first].room == nil) // rooms are filled before solo players
			if alike && older.Ticket < chosen.Ticket && was.ticket == older && was.offer == "" && l.inLine(older) && s.allPresent(older) {
				s.broke(InOrder, "ticket %d is in offer %s, while ticket %d waits", chosen.Ticket, m.id, older.Ticket)
			}
		}
	}
}

// checkProgress fails if a queue could start a table for longer than a handshake, and no offer comes or goes.
func (s *sim) checkProgress(queue string) {
	table := s.possibleTable(queue)
	if table == nil || !s.quiet() {
		delete(s.blocked, queue)
		return
	}
	since, known := s.blocked[queue]
	if !known {
		s.blocked[queue] = s.Now()
	} else if q := s.queue(queue); s.Now()-since > q.Handshake+s.fillWait(queue)+prompt {
		s.broke(NoStall, "tickets %v of queue %s could have played since %.3fs", table, queue, since.Seconds())
	}
}

func (s *sim) fillWait(queue string) time.Duration {
	if q := s.queue(queue); q.MinSize > 0 {
		return q.FillWait
	}
	return 0
}

// possibleTable tries every set of the present, willing groups.
func (s *sim) possibleTable(queue string) []uint64 {
	l, q := &s.ledger, s.queue(queue)
	free := q.MaxMatches
	for _, m := range l.open {
		if m.Queue == queue && m.State == "playing" {
			free--
		}
	}
	if q.MaxMatches > 0 && free <= 0 {
		return nil
	}
	willing := slices.DeleteFunc(sorted(l.tickets), func(t *ticket) bool {
		return t.Queue != queue || !s.allPresent(t) ||
			!l.inLine(t) && slices.ContainsFunc(t.Members, func(m member) bool { return !l.places[m.Player].answered })
	})
	// Larger rated tables are filled greedily, which can miss one when some of the groups do not suit each other.
	if q.Rating != nil && slices.ContainsFunc(willing, func(t *ticket) bool { return t.Size > 2 }) &&
		slices.ContainsFunc(sorted(l.tickets), func(t *ticket) bool { return t.Queue == queue && t.Rating != willing[0].Rating }) {
		return nil
	}
	var extend func(table, rest []*ticket, heads int) []uint64
	extend = func(table, rest []*ticket, heads int) (numbers []uint64) {
		if heads > 0 && (table[0].Closed || heads == table[0].Size || q.MinSize > 0 && heads >= q.MinSize) {
			for _, t := range table {
				numbers = append(numbers, t.Ticket)
			}
			return numbers
		}
		for i, t := range rest {
			clashes := func(other *ticket) bool {
				return t.Closed || t.pool != other.pool || q.Rating != nil && math.Abs(t.Rating-other.Rating) > q.Rating.Start
			}
			if numbers == nil && heads+len(t.Members) <= t.Size && !slices.ContainsFunc(table, clashes) {
				numbers = extend(append(table, t), rest[i+1:], heads+len(t.Members))
			}
		}
		return numbers
	}
	return extend(nil, willing, 0)
}
