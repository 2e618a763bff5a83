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
	// floodFactor is how many times its rate a client may be refused before it is closed.
	floodFactor = 10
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
type meter struct{ frames, bytes, refusals, read bucket }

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
	err := wire.Errorf(wire.CodeRateLimited, "a connection may send %d frames and %d bytes a second: slow down",
		limits.MessagesPerSecond, limits.BytesPerSecond)
	err.RetryMS = wait.Milliseconds() + 1
	s.refuse(&r.Request, err)
	s.refusals.spend(now, 1, floodFactor*limits.MessagesPerSecond, time.Second)
	s.refusals.spend(now, len(r.frame), floodFactor*limits.BytesPerSecond, time.Second)
	// A careful client counts its messages and requests, so it has to resume after one is refused.
	if counted := s.who.Run != "" && r.Op != wire.OpPing; counted || s.refusals.over(now, burst) > 0 {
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

// guesses limits the wrong room codes from each address.
type guesses struct {
	byAddress map[string]bucket
	prunedAt  time.Duration
}

func (g *guesses) check(s *Session) *wire.Error {
	wait := g.byAddress[s.address].over(s.g.wall, time.Minute)
	if wait < 0 {
		return nil
	}
	err := wire.Errorf(wire.CodeRateLimited, "too many wrong room codes from your address: wait, then check the code")
	err.RetryMS = wait.Milliseconds() + 1
	return err
}

func (g *guesses) charge(s *Session) {
	if s.address == "" {
		return
	}
	if g.byAddress == nil {
		g.byAddress = map[string]bucket{}
	}
	b := g.byAddress[s.address]
	b.spend(s.g.wall, 1, s.g.limits.CodeGuessesPerMinute, time.Minute)
	g.byAddress[s.address] = b
}

func (g *guesses) prune(now time.Duration) {
	if now-g.prunedAt >= time.Minute {
		g.prunedAt = now
		maps.DeleteFunc(g.byAddress, func(_ string, b bucket) bool { return b.over(now, 0) <= 0 })
	}
}
