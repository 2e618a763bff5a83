package gateway

import (
	"maps"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

const (
	// burst is how far ahead of its rate a client may get, since networks bunch frames up.
	burst = 2 * time.Second
	// floodFactor is how many times a connection's rate an address may be refused. Past that, a refusal closes the connection.
	floodFactor = 4
	// readFactor is how many times its sending rate a client may draw in answers, and in news for its room. Past that it waits.
	readFactor = 16
	// maxReading bounds the large answers that can be on their way to one client.
	maxReading = 8
)

// bucket is a rate limit that can run into debt: the time by which what was spent will have been earned.
type bucket time.Duration

func (b *bucket) spend(now time.Duration, amount, allowance int, period time.Duration) {
	if allowance > 0 {
		*b = bucket(max(time.Duration(*b), now) + time.Duration(amount)*period/time.Duration(allowance))
	}
}

// over returns how long it is until the bucket is no more than ahead in front of its rate.
func (b bucket) over(now, ahead time.Duration) time.Duration { return time.Duration(b) - now - ahead }

// meter is what one connection has spent.
type meter struct{ frames, bytes, read, guessed bucket }

// admit refuses a request that is past the connection's rates.
func (s *Session) admit(r *request) bool {
	limits, now := s.g.limits, s.g.wall
	if r.Op == wire.OpBeat && s.freeEchoes > 0 && len(r.frame) < wire.MaxProfile {
		s.freeEchoes--
		return true
	}
	wait := max(s.frames.over(now, burst), s.bytes.over(now, burst))
	if wait <= 0 || s.who.Trusted || s.who.Unseen {
		s.frames.spend(now, 1, limits.MessagesPerSecond, time.Second)
		s.bytes.spend(now, len(r.frame), limits.BytesPerSecond, time.Second)
		return true
	}
	most, unit := limits.MessagesPerSecond, "frames"
	if s.bytes > s.frames {
		most, unit = limits.BytesPerSecond, "bytes"
	}
	err := wire.Errorf(wire.CodeRateLimited, "a connection may send %d %s a second: slow down", most, unit)
	err.RetryMS = wait.Milliseconds() + 1
	s.refuse(&r.Request, err)
	s.g.floods.spend(s, 1, floodFactor*limits.MessagesPerSecond, time.Second)
	s.g.floods.spend(s, len(r.frame), floodFactor*limits.BytesPerSecond, time.Second)
	// A careful client counts its messages and requests, so it has to resume after one is refused.
	if counted := s.who.Run != "" && r.Op != wire.OpPing; counted || s.g.floods.over(s, burst) > 0 {
		s.hangUp(wire.CloseOverLimit, wire.CodeRateLimited)
	}
	return false
}

// mayRead reports whether the client can take another large answer now.
func (s *Session) mayRead() bool {
	return s.reading < maxReading && (s.closed || !s.congested() && (s.who.Trusted || s.read.over(s.g.wall, burst) <= 0))
}

func (s *Session) chargeRead(note *link.Note) {
	s.read.spend(s.g.wall, note.Size()+note.Caused, readFactor*s.g.limits.BytesPerSecond, time.Second)
}

// byAddress is a limit that outlasts a connection. Clients without an address are exempt.
type byAddress struct {
	buckets  map[string]bucket
	prunedAt time.Duration
}

func (a *byAddress) spend(s *Session, amount, allowance int, period time.Duration) {
	if s.address == "" {
		return
	}
	if a.buckets == nil {
		a.buckets = map[string]bucket{}
	}
	b := a.buckets[s.address]
	b.spend(s.g.wall, amount, allowance, period)
	a.buckets[s.address] = b
}

func (a *byAddress) over(s *Session, ahead time.Duration) time.Duration {
	return a.buckets[s.address].over(s.g.wall, ahead)
}

func (a *byAddress) prune(now time.Duration) {
	if now-a.prunedAt >= time.Minute {
		a.prunedAt = now
		maps.DeleteFunc(a.buckets, func(_ string, b bucket) bool { return b.over(now, 0) <= 0 })
	}
}

// checkGuesses refuses a join from a connection or address that has tried too many wrong codes.
func (s *Session) checkGuesses() *wire.Error {
	wait := max(s.g.guesses.over(s, time.Minute), s.guessed.over(s.g.wall, time.Minute))
	if wait < 0 {
		return nil
	}
	err := wire.Errorf(wire.CodeRateLimited, "too many wrong room codes: wait, then check the code")
	err.RetryMS = wait.Milliseconds() + 1
	return err
}

// chargeGuess gives one connection a quarter of its address's allowance, so that it cannot lock out a whole school.
func (s *Session) chargeGuess() {
	s.g.guesses.spend(s, 1, s.g.limits.CodeGuessesPerMinute, time.Minute)
	s.guessed.spend(s.g.wall, 4, s.g.limits.CodeGuessesPerMinute, time.Minute)
}
