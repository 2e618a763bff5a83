package pairing

import (
	"slices"

	"github.com/duovar/duovar/clients/wire"
)

// Rematch notes that a player wants to play the same opponents again. Asking about any other match does nothing.
func (r *Rules) Rematch(p *Player, match string) *wire.Error {
	m := p.match
	if m == nil || m.ID != match {
		if p.notice != nil && p.notice.Match == match && p.notice.Reason != wire.ReasonRematch {
			return wire.Errorf(wire.CodeNotInMatch, "that match has ended: queue again for a new opponent")
		}
		return nil
	}
	if !m.Seats[p.seat].Rematch {
		m.Seats[p.seat].Rematch = true
		r.unsaved.add(m)
		event := &wire.Rematch{Match: m.ID, Seats: m.rematchSeats()}
		for _, other := range m.seated() {
			r.tell(other, event)
		}
		r.reviewRematch(m)
	}
	return nil
}

func (m *Match) rematchSeats() []int {
	var seats []int
	for i, seat := range m.Seats {
		if seat.Rematch && seat.Left == "" {
			seats = append(seats, i)
		}
	}
	return seats
}

// reviewRematch sends players who all agree to the back of the line together, so that they cannot keep a capped queue's arena.
func (r *Rules) reviewRematch(m *Match) {
	if slices.ContainsFunc(m.Seats, func(seat Seat) bool { return seat.Left == "" && !seat.Rematch }) {
		return
	}
	players := m.seated()
	r.end(m, wire.ReasonRematch)
	r.draw(&group{queue: m.queue, pool: m.pool, members: players, closed: true})
}
