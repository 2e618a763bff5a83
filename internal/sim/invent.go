package sim

import (
	"time"

	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/pairing"
)

func (s *sim) chance(p float64) bool { return s.random.Float64() < p }

func (s *sim) between(least, most time.Duration) time.Duration {
	return least + time.Duration(s.random.Int64N(int64(most-least)))
}

func pick[T any](s *sim, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *sim) inventSettings() *settings.Settings {
	all := settings.Default()
	all.Games = map[string]settings.Game{game: {Queues: map[string]pairing.Settings{}}}
	for _, name := range queues {
		q := pairing.Defaults()
		q.Size = pick(s, 2, 2, 2, 3, 4)
		q.MaxMatches = pick(s, 0, 0, 1, 2)
		q.Handshake = pick(s, q.Handshake, time.Second)
		q.Grace = pick(s, q.Grace, q.Grace, 5*time.Second, 2*time.Second)
		q.MaxAway = pick(s, q.MaxAway, 4*time.Second)
		q.Countdown = pick(s, q.Countdown, time.Second)
		q.HandOff = s.chance(0.1)
		if q.Size > 2 && s.chance(0.4) {
			q.MinSize, q.FillWait = 2+s.random.IntN(q.Size-2), 2*time.Second
		}
		if s.chance(0.25) {
			q.Rating = &pairing.Window{Start: 100, Growth: pick(s, 0.0, 50), Max: pick(s, 0.0, 300)}
		}
		all.Games[game].Queues[name] = q
	}
	return all
}

// habits weigh what a run's players and machines do. Leaving some things out of each run lets the others go deeper.
type habits struct {
	variety, rooms, variables, prying, mishaps, noShows, lockstep, faults float64
}

func (s *sim) inventHabits() habits {
	some := func(most float64) float64 { return pick(s, 0, most/3, most) }
	return habits{
		variety: some(0.4), rooms: some(0.9), variables: some(0.3), prying: some(0.06),
		mishaps: some(0.15), noShows: some(0.4), lockstep: some(0.9), faults: some(0.3),
	}
}
