package owner

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/pairing"
)

// settle ends a step of the rules, and turns its results into news.
func (o *Owner) settle() {
	effects := o.rules.Settle()
	o.announceChanges()
	for _, effect := range effects {
		o.carryOut(effect, false)
	}
}

func (o *Owner) carryOut(e pairing.Effect, repeat bool) {
	switch e.Kind {
	case pairing.Tell, pairing.Reseat:
		if s := o.sessions[playerKey{e.To.Game(), e.To.ID}]; s != nil && s.Open {
			o.tell(s, e, repeat)
		}
	case pairing.Started:
		o.census.Started(e.Match)
		o.announceMatch(wire.MatchStarted, e.Match)
	case pairing.Ended:
		o.census.Ended(e.Match)
		o.announceMatch(wire.MatchEnded, e.Match)
	case pairing.Place:
		o.tellServer(wire.MatchAllocate, e)
	case pairing.Release:
		o.tellServer(wire.MatchRelease, e)
	}
}

// tell passes an effect to a player. An event for a whole room is encoded and mailed once for each gateway.
func (o *Owner) tell(s *session, e pairing.Effect, repeat bool) {
	g := s.gateway
	if e.Event != nil && e.Event == g.shared {
		last := &g.notes[len(g.notes)-1]
		last.Also, o.caused = append(last.Also, s.Conn), o.caused+len(last.Frame)
		return
	}
	note := o.noteFor(e)
	note.Conn, note.Repeat = s.Conn, repeat
	o.caused += note.Size()
	if o.note(g, note); note.Kind == link.Event && len(g.notes) > 0 {
		g.shared = e.Event
	}
}

func (o *Owner) noteFor(e pairing.Effect) link.Note {
	var note link.Note
	switch event := e.Event.(type) {
	case nil:
		return link.Note{Kind: link.Reseat, Table: o.table(e.Match)}
	case *wire.Matched:
		if event.Server != nil {
			event.Server.Token = o.keys.SeatToken(e.To.Game(), event.Match, e.To.ID, event.Seat, o.Now())
		}
		note = link.Note{Kind: link.Matched, Table: o.table(e.Match), Seat: event.Seat}
	case *wire.Ended:
		note = link.Note{Kind: link.Ended, Table: &link.Table{Match: event.Match}, Seat: e.Notice.Seat}
		for _, sent := range e.Notice.Sent {
			note.Table.Seats = append(note.Table.Seats, link.Seat{Sent: sent.Last, Parting: sent.Parting})
		}
	case *wire.Room:
		note.InRoom = true
	case *wire.Displaced, *wire.RoomLeft:
		note.Kind = link.Notice
	}
	note.Frame = wire.Encode(e.Event)
	return note
}

// table joins what the rules know of a match's seats with where their players are connected.
func (o *Owner) table(m *pairing.Match) *link.Table {
	table := &link.Table{Match: m.ID, Seats: make([]link.Seat, len(m.Seats)), Grace: m.Settings().Grace, TurnTimeout: m.Settings().TurnTimeout}
	for i, seat := range m.Seats {
		at := link.Seat{Presence: heartbeat.Offline, Left: seat.Left, Sent: seat.Sent.Last, Parting: seat.Sent.Parting, DroppedFrom: seat.DroppedFrom}
		if s := o.sessions[playerKey{m.Game(), seat.Player}]; s != nil && seat.Left == "" {
			if at.Generation, at.Since = s.Generation, s.Since; s.Open {
				at.Gateway, at.Presence = s.Gateway, s.player.Presence()
			}
		}
		table.Seats[i] = at
	}
	return table
}

func matchEvent(name string, m *pairing.Match) *wire.MatchEvent {
	return &wire.MatchEvent{Ev: name, Match: m.ID, Queue: m.Queue(), Players: m.Players(), Reason: m.Reason}
}

func (o *Owner) announceMatch(name string, m *pairing.Match) {
	event := matchEvent(name, m)
	if subject := wire.Subject(wire.PublicRoot, m.Game(), "match."+name); o.Audience.MayHear(subject) {
		o.send(subject, wire.Marshal(event))
	}
	o.record(m.Game(), event)
}
