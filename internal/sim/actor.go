package sim

import (
	"fmt"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/world"
)

// actor is a player who does random things, and checks what it is told.
type actor struct {
	*world.Player
	sim    *sim
	name   string
	rating float64

	hidden bool
	// silent is set during a mishap that stops the player's frames.
	silent bool
	// since is when the player's connection or visibility last changed.
	since time.Duration
	// excused is set from a mishap until the server must know that it is over. Only then is a timeout fair.
	excused bool
	pages   int
	// strayHello says that a page closed before its hello was answered.
	strayHello bool
	tab
}

// tab is what the actor forgets when its page closes.
type tab struct {
	belief
	// openedAt is when the page was first welcomed, or 0.
	openedAt time.Duration
	asked    map[string]question // by id
	askedAt  time.Duration
	// moves counts requests that may change the player's place.
	moves, movesAnswered int
	added                int
	watch                *watch
	seat                 *seat
}

type question struct {
	wire.Request
	move      int
	forbidden bool
	// floor is the revision that the variable had in the log when the question was put.
	floor uint64
}

func (s *sim) addActor() {
	a := &actor{sim: s, name: fmt.Sprint("p", len(s.actors)+1), rating: pick(s, 1000.0, 1000, 1100, 1250, 2000)}
	a.Player = world.NewPlayer(s.World, game, s.random.Uint64())
	a.Hear, a.Node, a.asked, a.silent, a.excused = a.hear, s.random.IntN(len(s.Nodes)), map[string]question{}, true, true
	if s.chance(0.5) {
		a.Profile = wire.Marshal(a.name)
	}
	s.actors = append(s.actors, a)
	s.After(s.between(0, 3*time.Second), func() {
		a.comeBack()
		a.live()
	})
}

func (a *actor) live() {
	s := a.sim
	if s.phase != storm {
		return
	}
	s.After(pick(s, 0, s.between(0, 100*time.Millisecond), s.between(0, 3*time.Second), s.between(0, 3*time.Second)), a.live)
	switch {
	case a.ID == "" || a.Frozen() || len(a.asked) > 8:
	case s.chance(s.habits.mishaps):
		a.mishap()
	case s.chance(s.habits.variables):
		a.useVariables()
	case s.chance(s.habits.prying):
		a.pry()
	case a.seat != nil:
		a.playMatch()
	case a.room != nil:
		a.useRoom()
	case a.ticket == nil || s.chance(0.1):
		a.seekGame()
	case s.chance(0.05):
		a.move(wire.Request{Op: wire.OpLeave})
	}
}

func (a *actor) ask(q question) {
	if a.sim.tracing {
		a.sim.trace(a.name, "> %s", wire.Marshal(&q.Request))
	}
	a.asked[a.Ask(q.Request)], a.askedAt = q, a.sim.Now()
}

func (a *actor) awaits(op string) bool {
	for _, q := range a.asked {
		if q.Op == op {
			return true
		}
	}
	return false
}

// move asks for something that may change the player's place.
func (a *actor) move(r wire.Request) {
	a.moves++
	a.ask(question{Request: r, move: a.moves})
}

func (a *actor) seekGame() {
	s := a.sim
	r := wire.Request{Op: wire.OpQueue, Rating: &a.rating}
	if s.chance(s.habits.variety) {
		r.Queue, r.Value = pick(s, queues...), pick(s, nil, wire.Raw(`"blitz"`))
		r.Size = pick(s, nil, nil, new(wire.Count(3)))
	}
	if s.chance(s.habits.rooms) {
		if host := pick(s, s.actors...); host.room != nil {
			r = wire.Request{Op: wire.OpJoin, Code: host.room.Code, Rating: &a.rating}
		} else if s.chance(0.5) {
			r.Op, r.Private = wire.OpCreate, new(s.chance(0.3))
		} else {
			return
		}
	}
	a.move(r)
}

func (a *actor) useRoom() {
	s := a.sim
	switch n := s.random.IntN(20); {
	case n < 5 && a.room.Host == a.ID:
		a.move(wire.Request{Op: wire.OpBegin})
	case n == 5:
		a.move(wire.Request{Op: wire.OpLeave})
	case n == 6:
		a.move(wire.Request{Op: wire.OpKick, Player: pick(s, a.room.Players...)})
	case n == 7:
		a.move(wire.Request{Op: wire.OpPrivacy, Private: new(s.chance(0.5))})
	case n == 8:
		a.seekGame()
	}
}

// consider answers an offer at once, late, or only when shown again.
func (a *actor) consider() {
	s, match := a.sim, a.offer
	var hesitation time.Duration
	if s.phase == storm && s.chance(s.habits.noShows) {
		hesitation = s.between(0, 8*time.Second)
	}
	s.After(hesitation, func() {
		switch {
		case a.offer != match || match == "" || a.hidden || a.Frozen() || s.phase == deserted:
		case hesitation > 0 && s.chance(0.2):
			a.move(wire.Request{Op: wire.OpLeave, Match: match})
		default:
			a.ask(question{Request: wire.Request{Op: wire.OpReady, Match: match}})
		}
	})
}

// pry asks for something that is another's.
func (a *actor) pry() {
	s := a.sim
	other := pick(s, s.actors...)
	if other == a || other.ID == "" {
		return
	}
	name := pick(s, other.counter(), cloudvar.InternalPrefix+"player."+other.ID)
	r := pick(s,
		wire.Request{Op: wire.OpGet, Name: name},
		wire.Request{Op: wire.OpSet, Name: name, Value: wire.Raw("0")},
		wire.Request{Op: wire.OpSet, Name: "queue.default.next_ticket", Value: wire.Raw("0")},
	)
	if other.seat != nil && !s.ledger.sat(a.ID, other.seat.match) && s.chance(0.5) {
		r.Name = cloudvar.MatchPrefix(other.seat.match) + "board"
	}
	a.ask(question{Request: r, forbidden: true})
}

func (a *actor) mishap() {
	s := a.sim
	if a.silent || a.hidden {
		return
	}
	var what string
	switch a.silent = true; s.random.IntN(8) {
	case 0, 1:
		what, a.silent, a.hidden = "hides", false, true
		a.SetAway(true)
	case 2:
		what = "freezes"
		a.Freeze()
	case 3:
		what = "drops"
		a.Drop()
	case 4:
		what = "loses the network"
		a.Mute()
	case 5:
		what = "reloads"
		a.closePage(a.Unload)
	case 6:
		what = "abandons the tab with its socket open"
		a.Mute()
		a.closePage(a.Unload)
	default:
		what = "quits"
		a.closePage(a.Quit)
	}
	s.trace(a.name, "%s", what)
	a.since, a.excused = s.Now(), true
	s.After(pick(s, s.between(0, 200*time.Millisecond), s.between(0, 4*time.Second), s.between(0, 13*time.Second)), a.comeBack)
}

func (a *actor) closePage(how func()) {
	if a.seat != nil {
		a.seat.abandon(a.Unacknowledged())
	}
	a.strayHello = a.strayHello || a.Greeting()
	how()
	a.pages++
	a.tab = tab{asked: map[string]question{}}
}

func (a *actor) comeBack() {
	if a.sim.phase == deserted {
		return
	}
	a.sim.trace(a.name, "is here")
	a.hidden, a.silent, a.since = false, false, a.sim.Now()
	a.Thaw()
	a.SetAway(false)
	a.Connect()
	a.consider()
}

// goHome leaves for good, politely or not.
func (a *actor) goHome() {
	a.excused = true
	if a.sim.chance(0.25) {
		a.Mute()
	}
	a.closePage(pick(a.sim, a.Quit, a.Unload))
}

// steady reports whether the player has been connected, and equally visible, for a while.
func (a *actor) steady(d time.Duration) bool {
	return !a.silent && a.Online() && a.sim.Now()-a.since >= d
}

func (a *actor) present(d time.Duration) bool { return a.steady(d) && !a.hidden }
