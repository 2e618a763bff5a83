package sim

import (
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/pairing"
)

// gameServerCapacity is enough for all, so that a lack of rooms is never a reason to wait.
const gameServerCapacity = 20

// startGameServers starts two, if a queue needs them. Each plays a match for a few seconds.
func (s *sim) startGameServers() {
	if !slices.ContainsFunc(queues, func(name string) bool { return s.queue(name).HandOff }) {
		return
	}
	for _, name := range []string{"east", "west"} {
		g := s.NewGameServer(game, name)
		g.Told = func(e *wire.MatchEvent) {
			s.trace(name, "< %s %s", e.Ev, e.Match)
			if e.Ev == wire.MatchAllocate {
				s.After(s.between(time.Second, 10*time.Second), func() {
					if slices.Contains(g.Rooms, e.Match) {
						s.trace(name, "> finish %s", e.Match)
						g.Finish(e.Match)
					}
				})
			}
		}
		g.Start(gameServerCapacity)
		s.gameServers = append(s.gameServers, g)
	}
}

// breakGameServer returns what it did and how to undo that.
func (s *sim) breakGameServer() (what string, undo func()) {
	g := pick(s, s.gameServers...)
	if s.chance(0.5) {
		g.Hung = true
		return g.Name() + " hangs", func() { g.Hung = false }
	}
	g.Die()
	return g.Name() + " dies", func() { g.Start(gameServerCapacity) }
}

// checkRooms fails if a game server runs a match that is not its own, or has lost one that players are still sent to.
func (s *sim) checkRooms() {
	for _, g := range s.gameServers {
		name := g.Name()
		for _, id := range g.Rooms {
			if m := s.ledger.matches[id]; m != nil && m.Server != name && s.Now()-m.changedAt > settling {
				s.broke(OnePlace, "%s still holds a room for %s, which is not its to run", name, id)
			}
		}
		for _, m := range s.ledger.open {
			if m.Server == name && m.State == "playing" && !slices.Contains(g.Rooms, m.id) && s.Now()-max(m.changedAt, s.trouble.until) > pairing.ServerLease+settling {
				s.broke(OnePlace, "players are sent to %s for %s, but it has no such room", name, m.id)
			}
		}
	}
}
