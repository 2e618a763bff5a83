package pairing

import "github.com/duovar/duovar/clients/wire"

// Messages and turns bypass the rules. These are the few facts about them that all must agree on.

// Sent says how far a seat's messages have got.
type Sent struct {
	// Last is the highest number that the seat is known to have used.
	Last uint32 `json:"last,omitzero"`
	// Parting is what the others had not acknowledged when the player asked to go, in the relay's encoding.
	// A client that has gone cannot send it again, so this is the copy that outlives a crash.
	Parting []byte `json:"parting,omitzero"`
}

// NoteSent records how far a player's messages in a match have got.
func (r *Rules) NoteSent(p *Player, match string, sent Sent) {
	if m := p.match; m != nil && m.ID == match && (sent.Last > m.Seats[p.seat].Sent.Last || sent.Parting != nil) {
		sent.Last = max(sent.Last, m.Seats[p.seat].Sent.Last)
		m.Seats[p.seat].Sent = sent
		r.unsaved.add(m)
	}
}

// TimeOut takes a player out of a match whose turns they have held up for too long.
func (r *Rules) TimeOut(p *Player, match string) {
	if p.match != nil && p.match.ID == match && p.match.server == nil {
		r.expel(p, wire.ReasonTimedOut)
	}
}

// Played records how many lockstep turns a player had been given on hearing that so many seats were empty.
// Gateways give no more until all have reported, so the highest report is a turn that all can drop those seats from.
func (r *Rules) Played(p *Player, match string, empty int, turns uint32) {
	m := p.match
	if m == nil || m.ID != match || empty != len(m.Seats)-len(m.seated()) {
		return
	}
	m.Seats[p.seat].Played = &turns
	r.unsaved.add(m)
	for _, seat := range m.Seats {
		if seat.Left == "" {
			if seat.Played == nil {
				return
			}
			turns = max(turns, *seat.Played)
		}
	}
	for i := range m.Seats {
		if seat := &m.Seats[i]; seat.Left != "" && seat.DroppedFrom == nil {
			seat.DroppedFrom = &turns
		}
	}
	r.reseat(m)
}
