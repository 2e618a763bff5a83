package pairing

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// ServerLease is how long a game server's registration lasts.
	ServerLease = 5 * time.Second
	askInterval = 500 * time.Millisecond
	// askPatience is how long one server has to answer, and how long it is passed over if it fails to.
	askPatience = 3 * time.Second
)

type server struct {
	wire.Registration
	game         *game
	matches      map[string]*Match
	leaseEnds    time.Duration
	benchedUntil time.Duration
	alarm        alarm
}

// placement is where a match of a hand-off queue is, or is asked to be, played.
type placement struct {
	server  *server
	address string
	// askedAt is when the server was first asked or, once the match plays, when it last listed it.
	askedAt time.Duration
}

func (s *server) spare(now time.Duration) int {
	if now < s.benchedUntil {
		return 0
	}
	return max(s.Capacity-len(s.matches), 0)
}

func (g *game) spareRooms(now time.Duration) int {
	spare := 0
	for _, s := range g.servers {
		spare += s.spare(now)
	}
	return spare
}

func (g *game) server(id string) *server {
	if i := slices.IndexFunc(g.servers, func(s *server) bool { return s.Server == id }); i >= 0 {
		return g.servers[i]
	}
	return nil
}

// Register starts or renews a game server's lease. Of the matches that the server holds,
// it returns those that are not its to run, which repairs any Release that was lost.
func (r *Rules) Register(game string, registration wire.Registration, holds []string) (release []string) {
	g := r.game(game)
	s := g.server(registration.Server)
	if s == nil {
		s = &server{game: g, matches: map[string]*Match{}}
		g.servers = append(g.servers, s)
	}
	if s.Registration != registration {
		s.Registration = registration
		r.unsaved.add(s)
	}
	s.leaseEnds = r.now + ServerLease
	s.ring(r)
	r.endUnlisted(s, holds)
	return slices.DeleteFunc(holds, func(match string) bool { return s.matches[match] != nil })
}

// endUnlisted ends the matches that a server has not listed for a whole lease: it restarted, or their Finish was lost.
func (r *Rules) endUnlisted(s *server, holds []string) {
	for _, id := range holds {
		if m := s.matches[id]; m != nil && m.state == playing {
			m.askedAt = r.now
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.matches)) {
		if m := s.matches[id]; m.state == playing && r.now-m.askedAt >= ServerLease {
			r.end(m, wire.ReasonServerLost)
		}
	}
}

func (s *server) ring(r *Rules) {
	g := s.game
	if r.now < s.leaseEnds {
		at := s.leaseEnds
		if s.benchedUntil > r.now {
			at = min(at, s.benchedUntil)
		}
		r.alarms.set(&s.alarm, s, at)
		r.roomFreed(g)
		return
	}
	g.servers = slices.DeleteFunc(g.servers, func(other *server) bool { return other == s })
	for _, id := range slices.Sorted(maps.Keys(s.matches)) {
		if m := s.matches[id]; m.state == placing {
			r.place(m)
		} else {
			r.end(m, wire.ReasonServerLost)
		}
	}
	r.unsaved.add(s)
	r.prune(g)
}

func (r *Rules) roomFreed(g *game) {
	for _, name := range slices.Sorted(maps.Keys(g.queues)) {
		if q := g.queues[name]; q.HandOff {
			r.unsettled.add(q)
		}
	}
}

// place asks the best server for a room: one with an idle room, then the emptiest.
// With none to ask, the players are back at the front of the line.
func (r *Rules) place(m *Match) {
	r.unplace(m)
	var best *server
	for _, s := range m.queue.game.servers {
		if s.spare(r.now) > 0 && (best == nil || cmp.Or(min(s.Idle, 1)-min(best.Idle, 1), s.spare(r.now)-best.spare(r.now)) > 0) {
			best = s
		}
	}
	if best == nil {
		r.withdraw(m)
		return
	}
	best.Idle = max(best.Idle-1, 0)
	best.matches[m.ID] = m
	m.state, m.placement = placing, placement{server: best, askedAt: r.now}
	r.unsaved.add(m)
	r.askAgain(m)
}

// askAgain repeats the request, which the match's id makes harmless, until patience runs out.
func (r *Rules) askAgain(m *Match) {
	if r.now-m.askedAt >= askPatience {
		r.passOver(m)
		return
	}
	r.effects = append(r.effects, Effect{Kind: Place, Match: m, Server: m.server.Server})
	r.alarms.set(&m.alarm, m, r.now+askInterval)
}

func (r *Rules) passOver(m *Match) {
	s := m.server
	s.benchedUntil = r.now + askPatience
	r.alarms.set(&s.alarm, s, min(s.benchedUntil, s.leaseEnds))
	r.place(m)
}

func (r *Rules) unplace(m *Match) {
	if s := m.server; s != nil {
		delete(s.matches, m.ID)
		m.server = nil
		r.alarms.set(&m.alarm, m, never)
		r.effects = append(r.effects, Effect{Kind: Release, Match: m, Server: s.Server})
		r.roomFreed(s.game)
	}
}

// placedAt returns a match if it is a server's to run.
func (r *Rules) placedAt(game, server, match string) *Match {
	if g := r.games[game]; g != nil && g.server(server) != nil {
		return g.server(server).matches[match]
	}
	return nil
}

// Accept is a server's word that it has a room for a match, at its own address unless it gives another.
// It reports whether the match is still that server's to run.
func (r *Rules) Accept(game, server, match, address string) bool {
	m := r.placedAt(game, server, match)
	if m != nil && m.state == placing {
		m.address, m.askedAt = cmp.Or(address, m.server.Address), r.now
		r.alarms.set(&m.alarm, m, never)
		r.start(m)
	}
	return m != nil
}

// Finish is a server's word that a match is over or, before it was accepted, that it will not take it.
func (r *Rules) Finish(game, server, match string) {
	switch m := r.placedAt(game, server, match); {
	case m == nil:
	case m.state == placing:
		r.passOver(m)
	default:
		r.end(m, wire.ReasonFinished)
	}
}
