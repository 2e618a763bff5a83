package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// lastTurn ends lockstep for all seats alike, so that nobody is left waiting.
const lastTurn = 20

// turns is one page's part in lockstep.
type turns struct {
	// next is the next turn to arrive, and input the next to submit.
	next, input uint32
	delay       uint32
	// lost is set after a reload: a lockstep game cannot go on without its state, so the page ignores it.
	lost bool
	at   time.Duration
	got  []string
}

func inputOf(seat int, turn uint32) string { return strconv.Itoa(seat*1000 + int(turn)) }

func (a *actor) startTurns(delay int) {
	st := a.seat
	st.turns = turns{delay: uint32(delay), lost: st.lockstep && st.abandoned[st.index], at: a.sim.Now()}
	a.submitInputs(st)
}

func (a *actor) submitInputs(st *seat) {
	t := &st.turns
	for ; a.seat == st && st.lockstep && !t.lost && t.input <= min(t.next+t.delay, lastTurn); t.input++ {
		a.sim.trace(a.name, "> input %d", t.input)
		a.Input(wire.Count(t.input), wire.Raw(inputOf(st.index, t.input)), "same")
	}
}

func (a *actor) turnCame(e *wire.Turn) {
	s, st := a.sim, a.seat
	text := wire.MarshalString(e)
	for _, b := range s.actors {
		// One who has left may have been given turns that the rest, later, agreed to play without them.
		if s.ledger.places[a.ID].match != st.match || s.ledger.places[b.ID].match != st.match || b.seat == nil || b.seat.match != st.match {
			continue
		}
		if theirs := b.seat.turns.got; int(e.Turn) < len(theirs) && theirs[e.Turn] != text {
			s.broke(Delivered, "%s got the turn %s, but %s got %s", a.name, text, b.name, theirs[e.Turn])
		}
	}
	st.turns.got = append(st.turns.got, text)
	if e.Turn != st.turns.next {
		s.broke(Delivered, "%s got turn %d in place of %d", a.name, e.Turn, st.turns.next)
	}
	for seat, input := range e.Inputs {
		want := inputOf(seat, e.Turn)
		if slices.Contains(e.Dropped, seat) {
			want = "null"
		}
		if string(input) != want {
			s.broke(Delivered, "%s got %s as seat %d's input for turn %d", a.name, input, seat, e.Turn)
		}
	}
	st.turns.next, st.turns.at = e.Turn+1, s.Now()
	s.After(s.between(0, 900*time.Millisecond), func() { a.WhenRunning(func() { a.submitInputs(st) }) })
}

// checkTurns fails if lockstep stands still though every seat has long been able to play or gone.
func (a *actor) checkTurns() {
	s, st := a.sim, a.seat
	const patience = settling + 2*time.Second
	if !st.lockstep || st.turns.lost || st.turns.next > lastTurn || s.Now()-max(st.turns.at, s.trouble.until) < patience {
		return
	}
	for _, id := range st.players {
		b := s.byID[id]
		playing := s.ledger.places[id].match == st.match
		if s.Now()-s.ledger.movedAt[id] < patience || playing && (!b.steady(patience) || b.seat == nil || b.seat.turns.lost) {
			return
		}
	}
	s.broke(Delivered, "%s has waited for turn %d since %.3fs", a.name, st.turns.next, st.turns.at.Seconds())
}
