package duovar

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = time.Second
	dialWait       = 5 * time.Second

	// A connection is silent after this many ticks without a frame. Ticks are counted, and time is
	// not read, because a ticker skips a pause of this process, which is not the network's fault.
	silenceTick = 250 * time.Millisecond
	silentTicks = 12

	// firstTries bounds Dial's attempts at servers that accept a socket and then welcome nobody.
	firstTries = 5
)

var errSilent = errors.New("nothing has arrived for 3 s")

// stayConnected makes one connection after another until the client stops.
func (c *Client) stayConnected(dialers []dialer) {
	defer c.finish()
	backoff, outage, unreached := firstBackoff, time.Duration(0), 0
	for attempt := 0; c.life.Err() == nil; attempt++ {
		began := time.Now()
		dialing, cancel := context.WithTimeout(c.life, dialWait)
		s, err := dialers[attempt%len(dialers)](dialing)
		cancel()
		welcomed := false
		if err != nil {
			unreached++
		} else if welcomed, err = c.converse(s, attempt+1); welcomed {
			backoff, outage, began = firstBackoff, 0, time.Now()
		}
		if closed, ok := errors.AsType[*closeError](err); ok && closed.code == wire.CloseOverLimit {
			backoff = longestBackoff
		}

		wait := rand.N(backoff)
		backoff = min(2*backoff, longestBackoff)
		outage += wait + min(time.Since(began), dialWait)
		neverIn := c.Player() == "" && (unreached >= len(dialers) || attempt+1 >= firstTries*len(dialers))
		switch final := fatal(err); {
		case final != nil:
			c.stop(final)
		case neverIn || c.options.patience > 0 && outage > c.options.patience:
			c.stop(fmt.Errorf("%w: %w", ErrUnreachable, err))
		case welcomed && c.life.Err() == nil:
			c.statuses.report(Status{State: Reconnecting, Err: err})
		}
		select {
		case <-time.After(wait):
		case <-c.life.Done():
		}
	}
}

// converse runs one connection to its end, and says why that came.
func (c *Client) converse(s socket, attempt int) (welcomed bool, err error) {
	// Ending ctx breaks off the socket's reads and writes.
	ctx, lose := context.WithCancelCause(context.Background())
	conn := newConnection(s, lose)
	c.mu.Lock()
	c.conn = conn
	conn.sendNow(c.hello(attempt))
	c.mu.Unlock()

	var workers sync.WaitGroup
	workers.Go(func() { lose(c.read(ctx, conn)) })
	workers.Go(func() { c.write(ctx, conn) })

	ticker := time.NewTicker(silenceTick)
	defer ticker.Stop()
	for ctx.Err() == nil && c.life.Err() == nil {
		select {
		case <-ticker.C:
			if conn.quietTicks.Add(1) > silentTicks {
				lose(errSilent)
			}
		case <-ctx.Done():
		case <-c.life.Done():
		}
	}
	leave := ctx.Err() == nil && !errors.Is(c.Err(), errDisconnected)
	impatience := time.AfterFunc(goodbyeWait, func() { lose(nil) })
	s.close(leave)
	impatience.Stop()
	lose(nil)
	workers.Wait()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn = nil
	c.wake()
	return conn.welcomed, context.Cause(ctx)
}

func (c *Client) hello(attempt int) *wire.Request {
	hello := &wire.Request{Op: wire.OpHello, Token: c.token, Profile: c.options.profile, Run: c.run, Attempt: wire.Count(attempt)}
	if c.away {
		hello.Away = new(true)
	}
	if m := c.match; m != nil {
		hello.Match, hello.Sent = m.ID, new(wire.Count(m.acked))
		m.addProgress(hello)
	}
	return hello
}

func (c *Client) onWelcome(e *wire.Welcome) {
	conn := c.conn
	conn.welcomed = true
	conn.pace(e.Rate, e.ByteRate)
	if c.player != "" {
		c.statuses.report(Status{State: Reconnected})
	}
	returning := c.token != ""
	c.player, c.token = e.Player, e.Token
	// The events that follow say which of these still stand.
	c.offer = nil

	if !e.Resumed {
		c.calls.forget()
	}
	if m := c.match; m != nil && m.ID != e.Match {
		if m.rematch != nil && e.Place != "" {
			m.end(ErrRematch)
		} else {
			m.end(ErrTimedOut)
		}
	}
	for _, w := range c.watches {
		w.resume()
	}
	if returning {
		conn.unsettled = e
		conn.sendNow(&wire.Request{Op: wire.OpPing, ID: wire.Raw(settleID)})
	}
	// In a match, requests wait for the kept messages: a leave must not overtake them.
	if c.match == nil {
		c.resendCalls()
	}
}

// settleID marks a ping whose answer comes after all that follows welcome.
const settleID = "0"

// settle repairs what those events left unexplained.
func (c *Client) settle() {
	welcome := c.conn.unsettled
	c.conn.settled = true
	if s := c.search; welcome != nil && welcome.Place == "" && s != nil && s.placedOn != nil && s.placedOn != c.conn && !s.displaced {
		c.onDisplaced(&wire.Displaced{Reason: wire.ReasonTimedOut})
	}
}

// finish ends all that the client holds.
func (c *Client) finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.match != nil {
		c.match.end(c.Err())
	}
	c.endSearch(nil, c.Err())
	close(c.done)
}
