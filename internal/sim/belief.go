package sim

import (
	"cmp"
	"slices"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/world"
)

// belief is where a player thinks they are, short of a match, going by docs/websocket.md alone.
type belief struct {
	ticket *wire.Queued
	offer  string
	room   *wire.Room
	// ending is a match that a new page never sat in, whose last messages come before the news of its end.
	ending string
	// left is the belief before the last leave was answered.
	left *belief
}

func (a *actor) hear(event wire.Event) {
	s := a.sim
	if _, isBeat := event.(*wire.Beat); s.tracing && !isBeat {
		s.trace(a.name, "< %s", describe(event))
	}
	switch e := event.(type) {
	case *wire.Welcome:
		a.welcomed(e)
	case *world.Closed:
		a.since = s.Now()
		switch {
		case e.Code == wire.CloseReplaced && a.strayHello:
			// A closed page's hello can be held up on its way to the server, which can only take it for the newest.
			a.excused = true
			a.closePage(a.Unload)
			a.comeBack()
		case e.Code != wire.CloseDropped && e.Code != wire.CloseRestart:
			s.broke(OnePlace, "%s's newest connection was closed with code %d", a.name, e.Code)
		}
	case *wire.Queued:
		a.ticket, a.offer, a.left = e, "", nil
	case *wire.Offer:
		a.offered(e)
	case *wire.Room:
		if a.room, a.offer, a.left = e, "", nil; !e.Begun {
			a.ticket = nil
		}
	case *wire.Displaced, *wire.RoomLeft:
		a.belief = belief{}
	case *wire.Matched:
		a.matched(e)
	case *wire.Ended:
		a.belief = belief{} // its matched may have been lost
		a.ended(e)
	case *wire.OK:
		a.answered(e.ID, e, nil)
	case *wire.Error:
		a.answered(e.ID, nil, e)
	case *wire.Var, *wire.Reset, *wire.Synced:
		a.watched(event)
	default:
		a.heardInMatch(event)
	}
}

func describe(event wire.Event) string {
	switch e := event.(type) {
	case *wire.Welcome:
		withoutToken := *e
		withoutToken.Token = ""
		event = &withoutToken
	case *wire.Message:
		asText := *e
		asText.Binary = false
		event = &asText
	}
	return string(wire.Encode(event))
}

func (a *actor) welcomed(e *wire.Welcome) {
	s := a.sim
	if s.byID[e.Player] == nil {
		s.byID[e.Player], s.labels = a, append(s.labels, e.Player, a.name)
	}
	if s.byID[e.Player] != a {
		s.broke(Isolated, "%s was welcomed as %s", a.name, e.Player)
	}
	a.belief, a.since, a.openedAt = belief{ending: e.Match}, s.Now(), cmp.Or(a.openedAt, s.Now())
	if a.seat != nil && a.seat.match != e.Match {
		a.seat = nil
	}
	if a.watch != nil {
		clear(a.watch.values)
	}
	for id, q := range a.asked {
		if !a.Open(id) {
			delete(a.asked, id)
			if a.movesAnswered = max(a.movesAnswered, q.move); q.Op == wire.OpAdd {
				a.pages, a.added = a.pages+1, 0 // its outcome is unknown, so count afresh
			}
		}
	}
}

func (a *actor) offered(e *wire.Offer) {
	if a.sim.ledger.latest["match."+e.Match+".handshake"].Rev == 0 {
		a.sim.broke(Durable, "%s was offered %s before it was saved", a.name, e.Match)
	}
	if a.offer = e.Match; !e.Answered {
		a.consider()
	}
}

func (a *actor) matched(e *wire.Matched) {
	s := a.sim
	saved := s.ledger.matches[e.Match]
	if saved != nil && saved.players == nil && saved.ended {
		saved.players, saved.seed = e.Players, e.Seed // it began and ended within one commit
	}
	switch {
	case saved == nil || saved.players == nil:
		s.broke(Durable, "%s was told of match %s before it was saved", a.name, e.Match)
	case !slices.Equal(e.Players, saved.players) || e.Seed != saved.seed || slices.Index(e.Players, a.ID) != e.Seat:
		s.broke(OnePlace, "%s was given seat %d of %v with seed %d, but match %s is %v with seed %d",
			a.name, e.Seat, e.Players, e.Seed, e.Match, saved.players, saved.seed)
	case a.seat != nil && a.seat.match != e.Match:
		s.broke(OnePlace, "%s was put in match %s without being told that %s had ended", a.name, e.Match, a.seat.match)
	default:
		a.belief = belief{}
		a.sit(e)
	}
}

// These refusals can follow from a race with another player, a deadline or a fault.
var fairRefusals = []string{
	wire.CodeNotInMatch, wire.CodeInMatch, wire.CodeNotInRoom, wire.CodeInRoom, wire.CodeNotHost, wire.CodeRoomFull, wire.CodeStarted,
	wire.CodeTooFew, wire.CodeNotFound, wire.CodeForbidden, wire.CodeRateLimited, wire.CodeConflict,
}

func (a *actor) answered(id wire.Raw, ok *wire.OK, refusal *wire.Error) {
	s := a.sim
	q, asked := a.asked[string(id)]
	delete(a.asked, string(id))
	a.movesAnswered = max(a.movesAnswered, q.move)
	switch {
	case refusal != nil && !slices.Contains(fairRefusals, refusal.Code):
		s.broke(NoCrash, "%s got the error %v", a.name, refusal)
	case id != nil && !asked:
		s.broke(Durable, "%s got a second answer to request %s", a.name, id)
	case q.forbidden && (refusal == nil || refusal.Code != wire.CodeForbidden):
		s.broke(Isolated, "%s was not forbidden to %s %s", a.name, q.Op, q.Name)
	case ok == nil:
	case q.Op == wire.OpLeave && (a.ticket != nil || a.offer != "") && (q.Match == "" || q.Match == a.offer):
		a.left, a.ticket, a.offer = new(a.belief), nil, "" // leaving a line is the one move that no event confirms
	case slices.Contains([]string{wire.OpQueue, wire.OpCreate, wire.OpJoin, wire.OpBegin}, q.Op) && a.left != nil && a.ticket == nil && a.offer == "":
		a.belief = *a.left // both answers were repeats, and what came before them was the later state
		a.consider()
	case q.Name != "":
		a.checkAnswer(&q, ok)
	}
}

// checkBelief compares what a player has been told with what has been saved for a while.
func (a *actor) checkBelief() {
	s := a.sim
	at := s.ledger.places[a.ID]
	if s.Now()-s.ledger.movedAt[a.ID] < prompt || a.moves > a.movesAnswered {
		return
	}
	var match string
	if a.seat != nil {
		match = a.seat.match
	}
	switch {
	case match != at.match && s.Now()-s.ledger.movedAt[a.ID] < settling: // an ending waits for lost messages
	case match != at.match:
		s.broke(OnePlace, "%s believes it plays in %q, but is in %q", a.name, match, at.match)
	case a.offer != at.offer:
		s.broke(OnePlace, "%s believes it is offered %q, but is offered %q", a.name, a.offer, at.offer)
	case (a.room == nil) != (at.room == nil) || a.room != nil && (a.room.Code != at.room.Code || !slices.Equal(a.room.Players, ids(at.room.Members))):
		s.broke(OnePlace, "%s believes its room is %+v, but it is %+v", a.name, a.room, at.room)
	case at.offer != "":
	case (a.ticket == nil) != (at.ticket == nil) || a.ticket != nil && a.ticket.Ticket != at.ticket.Ticket:
		s.broke(OnePlace, "%s believes its ticket is %+v, but it is %+v", a.name, a.ticket, at.ticket)
	case a.ticket != nil && s.Now()-s.ledger.lineMovedAt >= settling:
		if ahead, behind := s.ledger.around(at.ticket); a.ticket.Ahead != ahead || a.ticket.Last != (behind == 0) {
			s.broke(InOrder, "%s was last told %+v, but has %d ahead and %d behind", a.name, a.ticket, ahead, behind)
		}
	}
}
