package sim

import (
	"time"

	"github.com/duovar/duovar/internal/world"
)

// recovery is how long after a fault's end the cluster may still be making up for it:
// a client's 3 s of patience and 1 s of backoff, or a lease and a takeover.
const recovery = 5 * time.Second

// trouble is the simulator's record of the faults that it has caused.
type trouble struct {
	active int
	until  time.Duration // the end of the last recovery
}

// quiet reports whether the cluster has no excuse for being slow.
func (s *sim) quiet() bool { return s.trouble.active == 0 && s.Now() >= s.trouble.until }

const fairDelay = 20 * time.Millisecond

func (s *sim) fairWeather() world.Weather {
	weather := world.Weather{Delay: pick(s, 0, time.Millisecond, fairDelay), Duplication: pick(s, 0, 0, 0.05)}
	s.trace("sim", "%d nodes, weather %+v, habits %+v", len(s.Nodes), weather, s.habits)
	for _, name := range queues {
		q := s.queue(name)
		window := q.Rating
		q.Rating = nil // or its address would be printed
		s.trace("sim", "queue %s: %+v, rating window %+v", name, q, window)
	}
	return weather
}

func (s *sim) scheduleFault() {
	s.After(s.between(0, 2*time.Second), func() {
		if s.phase == storm {
			if s.chance(s.habits.faults) {
				s.fault()
			}
			s.scheduleFault()
		}
	})
}

func (s *sim) fault() {
	n := pick(s, s.Nodes...)
	lasts := pick(s, s.between(0, time.Second), s.between(time.Second, 4*time.Second), s.between(4*time.Second, 13*time.Second))
	var what string
	undo, harsh := func() {}, !s.quiet()
	switch s.random.IntN(10 + 2*len(s.gameServers)) {
	case 0:
		what, undo = n.String()+" crashes", n.Start
		n.Crash()
	case 1:
		what, undo, lasts = n.String()+" stops", n.Start, lasts+2*world.StopTime
		n.Stop()
	case 2:
		what, undo = n.String()+" pauses", n.Resume
		n.Pause()
	case 3:
		what, undo = n.String()+" is cut off", n.Reconnect
		n.CutOff()
	case 4:
		what, lasts = n.String()+" takes over", 0
		n.TakeOver()
	case 5:
		what = "the log stalls"
		s.StallLog(lasts)
	case 6:
		what, lasts = "the next commit is in doubt", 0
		s.DoubtNextCommit(s.disturb)
	case 7:
		what, undo, harsh = "packets are lost", func() { s.Weather.Loss = 0 }, true
		s.Weather.Loss = pick(s, 0.02, 0.1, 0.5)
	case 8:
		const slow = 300 * time.Millisecond
		what, harsh = "everything is slow", true
		if fair := s.Weather.Delay; fair != slow {
			s.Weather.Delay, undo = slow, func() { s.Weather.Delay = fair }
		}
	case 9:
		what, harsh = n.String()+"'s sockets are clogged", true
		n.Clog(lasts)
	default:
		what, undo = s.breakGameServer()
	}
	s.trace("fault", "%s, for %v", what, lasts.Round(time.Millisecond))
	s.outcome.Faults++
	s.trouble.active++
	s.disturb()
	s.After(lasts, func() {
		s.trace("fault", "over: %s", what)
		undo()
		s.trouble.active--
		s.disturb()
	})
	// A player may be unable to reach any node in time when faults pile up,
	// or when a grace is shorter than it takes to notice a silent node and find another.
	for _, a := range s.actors {
		a.excused = a.excused || harsh || len(s.Nodes) > 1 && s.shortestGrace() < recovery
	}
}

func (s *sim) disturb() { s.trouble.until = s.Now() + recovery }

func (s *sim) shortestGrace() time.Duration {
	return min(s.queue(queues[0]).Grace, s.queue(queues[1]).Grace)
}
