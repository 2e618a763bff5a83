package sim

import (
	"fmt"
	"time"
)

// Promise is one of duovar's promises, by its number.
type Promise int

// The promises. docs/testing.md says what is checked of each.
const (
	NoCrash Promise = iota
	OnePlace
	InOrder
	NoStall
	Durable
	Delivered
	Watched
	FairTimeouts
	Isolated
	NoLeak
)

func (p Promise) String() string {
	if p == NoCrash {
		return "the server neither panics nor breaks the protocol"
	}
	return fmt.Sprintf("promise %d (%s)", p, [...]string{
		OnePlace:     "a player is in one place, and all agree on it",
		InOrder:      "older tickets go first, and are kept",
		NoStall:      "willing players do not wait",
		Durable:      "what was acknowledged is saved, once",
		Delivered:    "messages arrive in order and once",
		Watched:      "watchers move forward to the current value",
		FairTimeouts: "silence is reported, and only the silent are timed out",
		Isolated:     "nobody reads or forges what belongs to others",
		NoLeak:       "nothing is left behind",
	}[p])
}

// Failure is the first broken promise of a run.
type Failure struct {
	Seed    uint64
	At      time.Duration
	Promise Promise
	Detail  string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("seed %d, at %.3fs, broke %v: %s", f.Seed, f.At.Seconds(), f.Promise, f.Detail)
}

// sound reports whether every promise has been kept so far.
func (s *sim) sound() bool { return s.outcome.Failure == nil }

func (s *sim) broke(promise Promise, format string, args ...any) {
	if s.sound() {
		s.outcome.Failure = &Failure{Seed: s.seed, At: s.Now(), Promise: promise, Detail: fmt.Sprintf(format, args...)}
	}
}
