package duovar

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/duovar/duovar/clients/wire"
)

// connection is one socket's share of a client. The client's lock guards it.
type connection struct {
	socket     socket
	lose       context.CancelCauseFunc
	quietTicks atomic.Int32

	welcomed, settled bool
	unsettled         *wire.Welcome
	// calling and playing say that requests, and the match's messages, may be sent.
	calling, playing bool
	// beat is the value last echoed.
	beat *wire.Count

	// urgent frames are free of the rate, and go before the queue.
	urgent        [][]byte
	queue         []outgoing
	frames, bytes *rate.Limiter
	nudge         chan struct{}
}

// outgoing is a request, or else a frame of the current match.
type outgoing struct {
	call   *call
	frame  []byte
	binary bool
}

// queueLimit is the number of unwritten frames at which senders wait.
const queueLimit = 64

func newConnection(s socket, lose context.CancelCauseFunc) *connection {
	conn := &connection{socket: s, lose: lose, nudge: make(chan struct{}, 1)}
	conn.pace(0, 0)
	return conn
}

// pace stays under the server's limits, with a margin for frames that the network bunches together.
func (conn *connection) pace(frames, bytes int) {
	limiter := func(perSecond, leastBurst int) *rate.Limiter {
		if perSecond == 0 {
			return rate.NewLimiter(rate.Inf, 0)
		}
		return rate.NewLimiter(0.95*rate.Limit(perSecond), max(perSecond/2, leastBurst))
	}
	conn.frames, conn.bytes = limiter(frames, 1), limiter(bytes, wire.MaxFrame)
}

func (conn *connection) sendNow(r *wire.Request) {
	conn.urgent = append(conn.urgent, wire.Marshal(r))
	conn.wakeWriter()
}

func (conn *connection) send(o outgoing) {
	conn.queue = append(conn.queue, o)
	conn.wakeWriter()
}

// stopPlaying withdraws the frames of a match, which must not reach the next one.
func (conn *connection) stopPlaying() {
	conn.playing = false
	conn.queue = slices.DeleteFunc(conn.queue, func(o outgoing) bool { return o.call == nil })
}

func (conn *connection) wakeWriter() {
	select {
	case conn.nudge <- struct{}{}:
	default:
	}
}

// write sends frames until one fails. The reader then finds out why, perhaps from a close code.
func (c *Client) write(ctx context.Context, conn *connection) {
	for {
		c.mu.Lock()
		next, wait := c.nextFrame(conn)
		c.mu.Unlock()
		if next.frame != nil {
			if conn.socket.write(ctx, next.binary, next.frame) != nil {
				return
			}
			continue
		}
		var due <-chan time.Time
		if wait > 0 {
			due = time.After(wait)
		}
		select {
		case <-conn.nudge:
		case <-due:
		case <-ctx.Done():
			return
		}
	}
}

// nextFrame returns a frame to write, or how long the rate holds it back, or neither.
func (c *Client) nextFrame(conn *connection) (next outgoing, wait time.Duration) {
	if len(conn.urgent) > 0 {
		next.frame, conn.urgent = conn.urgent[0], conn.urgent[1:]
		return next, 0
	}
	for len(conn.queue) > 0 && conn.queue[0].call != nil && conn.queue[0].call.over {
		conn.queue = conn.queue[1:]
		c.wake()
	}
	if len(conn.queue) == 0 {
		return next, 0
	}
	next = conn.queue[0]
	size := len(next.frame)
	if next.call != nil {
		if !c.calls.hasRoomFor(next.call) {
			return outgoing{}, 0
		}
		size = len(next.call.body) + numberingRoom
	}
	now := time.Now()
	frames, bytes := conn.frames.ReserveN(now, 1), conn.bytes.ReserveN(now, size)
	if wait = max(frames.DelayFrom(now), bytes.DelayFrom(now)); wait > 0 {
		frames.CancelAt(now)
		bytes.CancelAt(now)
		return outgoing{}, wait
	}
	if next.call != nil {
		next.frame = c.calls.frame(next.call)
	}
	if conn.queue = conn.queue[1:]; len(conn.queue) == queueLimit/2 || len(conn.queue) == 0 {
		c.wake()
	}
	return next, 0
}

// read handles frames until the socket ends. It never waits for the game, so beats are always echoed.
func (c *Client) read(ctx context.Context, conn *connection) error {
	for {
		binary, frame, err := conn.socket.read(ctx)
		if err != nil {
			return err
		}
		conn.quietTicks.Store(0)
		var event wire.Event
		if binary {
			event, err = wire.DecodeBinary(frame)
		} else {
			event, err = wire.Decode(frame)
		}
		if err != nil {
			return fmt.Errorf("the server does not speak duovar's protocol: %w", err)
		}
		c.mu.Lock()
		c.handle(event)
		c.mu.Unlock()
	}
}

func (c *Client) handle(event wire.Event) {
	switch e := event.(type) {
	case *wire.Welcome:
		c.onWelcome(e)
	case *wire.Beat:
		c.onBeat(e)
	case *wire.OK:
		c.onAnswer(e.ID, e, nil)
	case *wire.Error:
		c.onError(e)
	case *wire.Queued:
		c.onQueued(e)
	case *wire.Offer:
		c.onOffer(e)
	case *wire.Displaced:
		c.onDisplaced(e)
	case *wire.Matched:
		c.onMatched(e)
	case *wire.Ended:
		c.onEnded(e)
	case *wire.Room:
		c.onRoom(e)
	case *wire.RoomLeft:
		c.onRoomLeft(e)
	case *wire.Var, *wire.Reset, *wire.Synced:
		for _, w := range c.watches {
			w.handle(e)
		}
	default:
		if c.match != nil {
			c.match.handle(e)
		}
	}
	c.wake()
}

func (c *Client) onBeat(e *wire.Beat) {
	c.conn.beat = new(wire.Count(e.V))
	if c.conn.playing {
		c.match.forget(e)
	}
	c.echo()
}

// echo answers the last beat. Doing so again only brings the server's record of progress up to date.
func (c *Client) echo() {
	if c.conn == nil || c.conn.beat == nil {
		return
	}
	echo := &wire.Request{Op: wire.OpBeat, V: c.conn.beat}
	if c.conn.playing {
		c.match.addProgress(echo)
	}
	c.conn.sendNow(echo)
}
