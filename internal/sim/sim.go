// Package sim hunts for broken promises. From one seed it makes up settings, players and faults, lets
// them loose on the real gateways and owner, then calms everything down and finally sends everyone home.
package sim

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/world"
	"github.com/duovar/duovar/pairing"
)

const game = "sim"

var queues = []string{"default", "other"}

// Outcome is what came of one seed.
type Outcome struct {
	// Failure is nil if every promise was kept.
	Failure *Failure
	// Played is the simulated time, summed over the players.
	Played                    time.Duration
	Matches, Messages, Faults int
	// Timeline has a line for each thing that happened. Only Trace fills it.
	Timeline []string
}

type phase int

const (
	storm phase = iota
	calm
	deserted
)

type sim struct {
	*world.World
	seed        uint64
	random      *rand.Rand
	settings    *settings.Settings
	habits      habits
	phase       phase
	actors      []*actor
	gameServers []*world.GameServer
	byID        map[string]*actor
	ledger      ledger
	tables      map[string]*table
	trouble     trouble
	// blocked says since when each queue has had a table that it could have started.
	blocked map[string]time.Duration

	tracing bool
	labels  []string // ids, each followed by a short name
	outcome Outcome
}

// Run simulates one seed.
func Run(seed uint64) Outcome { return simulate(seed, false) }

// Trace is Run with a timeline, and slower.
func Trace(seed uint64) Outcome { return simulate(seed, true) }

func simulate(seed uint64, tracing bool) Outcome {
	s := &sim{
		seed: seed, tracing: tracing, random: rand.New(rand.NewPCG(seed, 2)), ledger: newLedger(),
		byID: map[string]*actor{}, tables: map[string]*table{}, blocked: map[string]time.Duration{},
	}
	s.settings, s.habits = s.inventSettings(), s.inventHabits()
	s.World = world.New(s.settings, 1+s.random.IntN(3), seed)
	s.play()

	short := strings.NewReplacer(s.labels...)
	for i, line := range s.outcome.Timeline {
		s.outcome.Timeline[i] = short.Replace(line)
	}
	if failure := s.outcome.Failure; failure != nil {
		failure.Detail = short.Replace(failure.Detail)
	}
	return s.outcome
}

func (s *sim) play() {
	defer func() {
		if cause := recover(); cause != nil {
			s.broke(NoCrash, "%v\n%s", cause, debug.Stack())
		}
	}()
	s.Weather = s.fairWeather()
	s.Committed, s.Published = s.committed, s.published
	if s.tracing {
		s.Noted = func(text string) { s.trace("server", "%s", text) }
	}
	for _, n := range s.Nodes {
		n.Start()
	}
	s.startGameServers()
	for range 2 + s.random.IntN(8) {
		s.addActor()
	}
	s.scheduleFault()
	s.inspectFor(s.between(10*time.Second, 40*time.Second))

	s.phase = calm
	s.trace("sim", "no new faults from now on")
	for !s.quiet() && s.sound() {
		s.inspectFor(time.Second)
	}
	s.inspectFor(settling + 2*time.Second)
	s.checkAnswered()
	s.outcome.Played = s.Now() * time.Duration(len(s.actors))

	s.phase = deserted
	s.trace("sim", "everyone goes home")
	for _, a := range s.actors {
		a.goHome()
	}
	s.checkNothingLeft()
}

// inspectFor lets time pass, and looks regularly at what must settle.
func (s *sim) inspectFor(d time.Duration) {
	for end := s.Now() + d; s.Now() < end && s.sound(); {
		s.pass(inspectEvery)
		s.inspect()
	}
}

func (s *sim) pass(d time.Duration) {
	for limit := s.Now() + d; s.sound() && s.Step(limit); {
	}
}

func (s *sim) trace(who, format string, args ...any) {
	if s.tracing && s.sound() {
		line := fmt.Sprintf("%9.3fs  %-6s %s", s.Now().Seconds(), who, fmt.Sprintf(format, args...))
		s.outcome.Timeline = append(s.outcome.Timeline, line)
	}
}

func (s *sim) queue(name string) pairing.Settings { return s.settings.Queue(game, name) }
