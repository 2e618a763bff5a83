package sim

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/link"
)

// watch is a page's one watch.
type watch struct {
	prefix string
	// values holds the revisions of what the page believes exists. newest survives a fresh start.
	values, newest map[string]uint64
}

// counter is a variable to which only this page adds, so that each answer is known beforehand.
func (a *actor) counter() string { return fmt.Sprint(cloudvar.PlayerPrefix(a.ID), "count", a.pages) }

func (a *actor) useVariables() {
	s := a.sim
	shared, value := cloudvar.SharedPrefix+pick(s, "a", "b"), wire.Raw(strconv.Itoa(s.random.IntN(100)))
	r := wire.Request{Op: wire.OpAdd, Name: a.counter(), By: wire.Raw("1")}
	switch n := s.random.IntN(10); {
	case n < 3 && a.watch == nil:
		r = wire.Request{Op: wire.OpWatch, Prefix: pick(s, "", cloudvar.SharedPrefix, "player.", "match.", "queue.", "lobby.")}
		a.watch = &watch{prefix: r.Prefix, values: map[string]uint64{}, newest: map[string]uint64{}}
	case n == 3:
		r = wire.Request{Op: wire.OpSet, Name: shared, Value: value, TTL: pick[wire.Count](s, 0, 0, 1500)}
	case n == 4:
		r = wire.Request{Op: wire.OpDelete, Name: shared}
	case n == 5:
		r = wire.Request{Op: wire.OpGet, Name: shared}
	case n == 6:
		r.Name = shared
	case n == 7 && a.seat != nil:
		r = wire.Request{Op: wire.OpSet, Name: cloudvar.MatchPrefix(a.seat.match) + "board", Value: value}
	}
	a.ask(question{Request: r, floor: s.ledger.latest[r.Name].Rev})
}

func (a *actor) checkAnswer(q *question, ok *wire.OK) {
	s := a.sim
	saved := s.ledger.revisions[ok.Rev]
	switch {
	case q.Op == wire.OpDelete:
	case saved.Name != q.Name || ok.Value != nil && saved.Value != string(ok.Value) || q.Value != nil && saved.Value != string(q.Value):
		s.broke(Durable, "%s's %s of %s was answered with revision %d, which the log does not have", a.name, q.Op, q.Name, ok.Rev)
	case ok.Rev < q.floor:
		s.broke(Durable, "%s's %s of %s was answered with revision %d, though %d was saved before it asked", a.name, q.Op, q.Name, ok.Rev, q.floor)
	case q.Name == a.counter():
		if a.added++; string(ok.Value) != strconv.Itoa(a.added) {
			s.broke(Durable, "%s has added 1 to %s %d times, and was answered %s", a.name, q.Name, a.added, ok.Value)
		}
	}
}

// checkChange looks at a change before the ledger has it.
func (s *sim) checkChange(v cloudvar.Var) {
	old := s.ledger.latest[v.Name]
	if _, used := s.ledger.revisions[v.Rev]; used || v.Rev < old.Rev {
		s.broke(Watched, "%s has revision %d, which is not new", v.Name, v.Rev)
	}
	if strings.HasSuffix(v.Name, ".next_ticket") {
		was, _ := strconv.Atoi(old.Value) // absent is 0
		if is, err := strconv.Atoi(v.Value); err != nil || is < was {
			s.broke(Durable, "%s went back from %d to %q", v.Name, was, v.Value)
		}
	}
}

// private says, without the server's filter, whether a variable is kept from the public and whose it is.
func private(name string) (secret bool, kind, owner string) {
	kind, rest, _ := strings.Cut(name, ".")
	owner, rest, _ = strings.Cut(rest, ".")
	return kind == "room" || kind[0] == '_' || kind != "shared" && strings.HasPrefix(rest, "data."), kind, owner
}

func (a *actor) mayRead(name string) bool {
	secret, kind, owner := private(name)
	return !secret || kind == "player" && owner == a.ID || kind == "match" && a.sim.ledger.sat(a.ID, owner)
}

func (s *sim) published(p link.Packet) {
	if name, isVar := strings.CutPrefix(p.Subject, wire.PublicRoot+"."+game+".var."); isVar {
		if secret, _, _ := private(name); secret {
			s.broke(Isolated, "%s was published to everyone", name)
		}
	}
}

func (a *actor) watched(event wire.Event) {
	s, w := a.sim, a.watch
	if w == nil {
		s.broke(Watched, "%s got %s without a watch", a.name, event.Ev())
		return
	}
	switch e := event.(type) {
	case *wire.Reset:
		clear(w.values)
	case *wire.Var:
		switch saved := s.ledger.revisions[e.Rev]; {
		case !a.mayRead(e.Name):
			s.broke(Isolated, "%s was shown %s", a.name, e.Name)
		case e.Rev == 0: // a beat
			return
		case saved.Name != e.Name || saved.Value != string(e.Value):
			s.broke(Durable, "%s was shown revision %d of %s, which the log does not have", a.name, e.Rev, e.Name)
		case e.Rev < w.newest[e.Name]:
			s.broke(Watched, "%s saw %s go back from revision %d to %d", a.name, e.Name, w.newest[e.Name], e.Rev)
		}
		if w.values[e.Name], w.newest[e.Name] = e.Rev, e.Rev; e.Deleted {
			delete(w.values, e.Name)
		}
	}
}

// checkWatch compares a steady watcher's values with those that have been in the log for a while.
func (a *actor) checkWatch() {
	s, w := a.sim, a.watch
	if a.awaits(wire.OpWatch) {
		return
	}
	var worst change
	for name, latest := range s.ledger.latest {
		if !strings.HasPrefix(name, w.prefix) || s.Now()-latest.at < settling || !a.mayRead(name) {
			continue
		}
		// A match's variables are hidden from the moment that the player is out of it.
		if secret, kind, owner := private(name); secret && kind == "match" && owner != s.ledger.places[a.ID].match {
			continue
		}
		if rev, has := w.values[name]; (has || !latest.Deleted()) && rev != latest.Rev && latest.Rev > worst.Rev {
			worst = latest
		}
	}
	if worst.Rev != 0 {
		s.broke(Watched, "%s has revision %d of %s, which has been %q at %d since %.3fs",
			a.name, w.values[worst.Name], worst.Name, worst.Value, worst.Rev, worst.at.Seconds())
	}
}
