package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A payload is decimal digits, which every protocol here can carry: the time, the sender, a count, padding.
const (
	senderAt        = 16
	serialAt        = 22
	smallestPayload = 32
	largestPayload  = 100_000
	mostPlayers     = 1_000_000

	// drainWait is how long after the end a message may still arrive.
	drainWait = 5 * time.Second
	// arrivals is how many players connect at once: few enough for any listen backlog.
	arrivals = 100
)

// crowd is players who stay at their tables.
type crowd struct {
	*run
	seats   []*seat
	matched atomic.Int64
	// answering makes each message cause the next.
	answering atomic.Bool
}

// seat is one player of a crowd.
type seat struct {
	*crowd
	player  Player
	number  atomic.Int32
	payload []byte
	sent    uint64
	// heard is the last count from each seat of the table.
	heard []uint64
	// awaited is how many have yet to receive this player's last message.
	awaited atomic.Int32
	// lastSent is when the last message that arrived was sent, and gone when its sender was reported gone.
	lastSent, gone atomic.Int64
}

func (s *seat) Matched(number int) {
	s.number.Store(int32(number))
	s.matched.Add(1)
}

func (s *seat) OpponentGone()    { s.gone.CompareAndSwap(0, int64(s.now())) }
func (s *seat) Failed(err error) { s.fail(err) }

func (s *seat) send() {
	s.sent++
	s.owed.Add(int64(s.Size - 1))
	s.awaited.Store(int32(s.Size - 1))
	putDigits(s.payload[:senderAt], uint64(s.now()))
	putDigits(s.payload[serialAt:smallestPayload], s.sent)
	s.player.Send(s.payload)
}

func (s *seat) Message(payload []byte) {
	if len(payload) != s.Payload || digits(payload[senderAt:serialAt]) >= uint64(len(s.seats)) {
		s.fail(fmt.Errorf("a message arrived damaged: %.40q", payload))
		return
	}
	sender := s.seats[digits(payload[senderAt:serialAt])]
	serial, heard := digits(payload[serialAt:smallestPayload]), &s.heard[int(sender.number.Load())%s.Size]
	if serial <= *heard {
		s.disordered.Add(1)
		return
	}
	*heard = serial
	s.lastSent.Store(int64(digits(payload[:senderAt])))
	s.delays.add(s.now() - time.Duration(s.lastSent.Load()))
	s.count.Add(1)
	switch {
	case !s.answering.Load():
	case !s.Scratch:
		s.send()
	case sender.awaited.Add(-1) == 0:
		sender.send()
	}
	s.owed.Add(-1)
}

func putDigits(dst []byte, n uint64) {
	for i := len(dst) - 1; i >= 0; i, n = i-1, n/10 {
		dst[i] = '0' + byte(n%10)
	}
}

// gather seats the players, plays, and sends them home.
func (r *run) gather(ctx context.Context, play func(*crowd) error) error {
	c := &crowd{run: r, seats: make([]*seat, r.players)}
	for i := range c.seats {
		c.seats[i] = &seat{crowd: c, payload: bytes.Repeat([]byte{'1'}, r.Payload), heard: make([]uint64, r.Size)}
		putDigits(c.seats[i].payload[senderAt:serialAt], uint64(i))
	}
	r.Progress(fmt.Sprintf("%s: seating %d players", r.Name, r.players))
	c.each(func(i int, s *seat) {
		var err error
		if s.player, err = r.target.Connect(ctx, Seating{r.id, i / r.Size, i % r.Size, r.Size}, s); err == nil {
			err = s.player.Queue(ctx)
		}
		if err != nil {
			r.fail(err)
		}
	})
	defer c.each(func(_ int, s *seat) {
		if s.player != nil {
			s.player.Close()
		}
	})
	if !until(ctx, func() bool { return c.matched.Load() >= int64(r.players) }) {
		return ctx.Err()
	}
	err := play(c)
	draining, stop := context.WithTimeout(ctx, drainWait)
	defer stop()
	until(draining, func() bool { return r.owed.Load() == 0 })
	return err
}

func (c *crowd) each(do func(int, *seat)) {
	var group errgroup.Group
	group.SetLimit(arrivals)
	for i, s := range c.seats {
		group.Go(func() error { do(i, s); return nil })
	}
	_ = group.Wait()
}

func until(ctx context.Context, done func() bool) bool {
	for !done() && ctx.Err() == nil {
		sleep(ctx, 10*time.Millisecond)
	}
	return ctx.Err() == nil
}

func (r *run) saturated(ctx context.Context) error {
	return r.gather(ctx, func(c *crowd) error {
		c.answering.Store(true)
		defer c.answering.Store(false)
		for _, s := range c.seats {
			if r.Scratch || s.number.Load() == 0 {
				s.send()
			}
		}
		return r.measure(ctx)
	})
}

// paced spreads the players' messages evenly over time, whether or not the server keeps up.
func (r *run) paced(ctx context.Context) error {
	return r.gather(ctx, func(c *crowd) error {
		pacing, stop := context.WithCancel(ctx)
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			began, perSecond := r.now(), r.Rate*float64(r.players)
			for sent := 0; pacing.Err() == nil; time.Sleep(time.Millisecond) {
				// Catching up is bounded, so that the readers get their turn.
				due := min(int((r.now()-began).Seconds()*perSecond), sent+int(perSecond/200)+1)
				for tables := r.players / r.Size; sent < due; sent++ {
					// Neighbours in time sit at different tables, as strangers' messages would.
					c.seats[sent%tables*r.Size+sent/tables%r.Size].send()
				}
			}
		}()
		err := r.measure(ctx)
		stop()
		select {
		case <-stopped:
		case <-ctx.Done():
		}
		return err
	})
}

func (r *run) memory(ctx context.Context) error {
	if r.PID == 0 {
		return errors.New("measuring memory needs the server's process id (--pid)")
	}
	before := r.server.resident()
	return r.gather(ctx, func(*crowd) error {
		r.Progress(r.Name + ": idling")
		sleep(ctx, r.Duration)
		r.result.Count = int64(r.players)
		r.result.KiBPerPlayer = (r.server.resident() - before) / float64(r.players)
		return r.server.err
	})
}

// silence times from a player's last frame to the opponent being told. The players fall silent one
// after another, so that they meet the server's checks at every phase.
func (r *run) silence(ctx context.Context) error {
	return r.gather(ctx, func(c *crowd) error {
		for _, s := range c.seats {
			if s.number.Load() == 0 {
				s.send()
				s.player.Freeze()
				sleep(ctx, r.Duration/time.Duration(r.players/2))
			}
		}
		r.Progress(r.Name + ": waiting for the reports")
		until(ctx, func() bool { return r.owed.Load() == 0 })
		r.delays.setOpen(true)
		for _, s := range c.seats {
			if s.number.Load() != 0 && until(ctx, func() bool { return s.gone.Load() != 0 }) {
				r.delays.add(time.Duration(s.gone.Load() - s.lastSent.Load()))
				r.result.Count++
			}
		}
		return nil
	})
}
