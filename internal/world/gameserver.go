package world

import (
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

// GameServer is a model of a battle server that takes matches over NATS.
type GameServer struct {
	// Rooms are the matches that it holds, oldest first.
	Rooms []string
	// Hung makes it keep its lease and open rooms, but never say that it has.
	Hung bool
	// Told, if set, sees each allocate and release.
	Told func(*wire.MatchEvent)

	world        *World
	game         string
	registration wire.Registration
	up           bool
	lives        int
	finished     []string
	in, out      lane
}

// NewGameServer returns a game server that is down. Its name is also its address.
func (w *World) NewGameServer(game, name string) *GameServer {
	s := &GameServer{world: w, game: game, registration: wire.Registration{Server: name, Address: name}}
	w.gameServers[wire.ServerSubject(game, name)], w.gameServers[s.inbox()] = s, s
	return s
}

// Name is the one that the server registers under.
func (s *GameServer) Name() string { return s.registration.Server }

func (s *GameServer) inbox() string { return "_INBOX." + s.Name() }

// Start registers the server, and renews its lease until it dies.
func (s *GameServer) Start(capacity int) {
	s.up, s.Hung, s.registration.Capacity = true, false, capacity
	s.lives++
	life := s.lives
	var renew func()
	renew = func() {
		if s.up && s.lives == life {
			s.call(wire.ServerRequest{Op: wire.OpRegister, Matches: s.Rooms}, s.inbox())
			// Saying these again stands for retrying until they are answered.
			for _, match := range s.finished {
				s.call(wire.ServerRequest{Op: wire.OpFinish, Match: match}, "")
			}
			s.world.After(time.Second, renew)
		}
	}
	renew()
}

// Die ends the server and its rooms without a word.
func (s *GameServer) Die() { s.up, s.Rooms, s.finished = false, nil, nil }

// Finish reports the end of a match.
func (s *GameServer) Finish(match string) {
	if s.up {
		s.finished = append(s.finished, match)
		s.call(wire.ServerRequest{Op: wire.OpFinish, Match: match}, "")
	}
}

func (s *GameServer) drop(match string) {
	is := func(other string) bool { return other == match }
	s.Rooms, s.finished = slices.DeleteFunc(s.Rooms, is), slices.DeleteFunc(s.finished, is)
}

func (s *GameServer) call(r wire.ServerRequest, reply string) {
	w := s.world
	r.Registration = s.registration
	packet := link.Packet{Subject: link.CallSubject, Reply: reply, Data: link.Encode(&link.Call{Game: s.game, Admin: true, Request: wire.Marshal(&r)})}
	for _, n := range w.Nodes {
		if n.Up() && !n.cutOff {
			w.toOwner(&s.out, n.process, packet)
		}
	}
}

func (s *GameServer) deliver(p link.Packet) {
	var lease wire.Lease
	var event wire.MatchEvent
	switch {
	case !s.up:
	case p.Subject == s.inbox() && wire.Unmarshal(p.Data, &lease) == nil:
		for _, match := range lease.Release {
			s.drop(match)
		}
	case wire.Unmarshal(p.Data, &event) == nil:
		s.obey(&event)
	}
}

func (s *GameServer) obey(event *wire.MatchEvent) {
	if event.Ev == wire.MatchRelease {
		s.drop(event.Match)
	} else if !slices.Contains(s.Rooms, event.Match) {
		s.Rooms = append(s.Rooms, event.Match)
	}
	if s.Told != nil {
		s.Told(event)
	}
	if event.Ev == wire.MatchAllocate && !s.Hung {
		s.call(wire.ServerRequest{Op: wire.OpAccept, Match: event.Match}, "")
	}
}
