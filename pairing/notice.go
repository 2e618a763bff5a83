package pairing

import "github.com/duovar/duovar/clients/wire"

// Notice says how a player lost their last place. It is kept, since their socket may have been dead.
type Notice struct {
	// Place is wire.PlaceLine, PlaceRoom or PlaceMatch.
	Place   string `json:"place"`
	Reason  string `json:"reason"`
	RetryMS int64  `json:"retry_ms,omitzero"`
	Match   string `json:"match,omitzero"`
	Seat    int    `json:"seat,omitzero"`
	// Sent is by seat, and set if the player stayed to the end and is owed those messages.
	Sent []Sent `json:"sent,omitzero"`
}

func (n *Notice) event() wire.Event {
	switch n.Place {
	case wire.PlaceMatch:
		return &wire.Ended{Match: n.Match, Reason: n.Reason}
	case wire.PlaceRoom:
		return &wire.RoomLeft{Reason: n.Reason}
	}
	return &wire.Displaced{RetryMS: n.RetryMS, Reason: n.Reason}
}

func (r *Rules) notify(p *Player, notice *Notice) {
	r.setNotice(p, notice)
	r.tellNotice(p)
}

func (r *Rules) tellNotice(p *Player) {
	r.effects = append(r.effects, Effect{To: p, Event: p.notice.event(), Notice: p.notice})
}

func (r *Rules) setNotice(p *Player, notice *Notice) {
	if p.notice != notice {
		p.notice = notice
		r.unsaved.add(p)
	}
}
