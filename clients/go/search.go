package duovar

import (
	"context"
	"errors"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// requeueWait is how long a displaced player waits if the server did not say.
const requeueWait = 4 * time.Second

var errSearching = errors.New("the player is already waiting for a match")

// search is the wait for a match: in line, in a room or for a rematch.
type search struct {
	// queue draws a new ticket. Without it, losing the place ends the search.
	queue  []byte
	accept func(context.Context, Offer) bool
	// placedOn is the connection that last said where the player waits.
	placedOn *connection

	// offered is the latest offer.
	offered string
	// asked is the offer that accept has been asked about, and withdraw ends that question.
	asked    string
	withdraw context.CancelFunc
	accepted bool

	displaced bool
	retry     time.Duration
	requeue   *time.Timer

	match *Match
	err   error
}

func (s *search) over() bool { return s.match != nil || s.err != nil }

// Queue waits in line and returns the match; the current one, if there is one. A player who is
// displaced queues again. If ctx ends first, the player leaves the line.
func (c *Client) Queue(ctx context.Context, with ...Option) (*Match, error) {
	o := c.options.with(with)
	o.wanted.Op, o.wanted.Private = wire.OpQueue, nil
	queue, err := encode(&o.wanted, o.err)
	if err != nil {
		return nil, err
	}
	defer c.statuses.catchUp(ctx.Done())
	c.mu.Lock()
	defer c.mu.Unlock()
	// A match that turns up before an earlier leave takes effect is not the one wanted.
	if err := c.await(ctx, func() bool { return !c.calls.has(wire.OpLeave) }); err != nil {
		return nil, err
	}
	switch {
	case c.match != nil:
		return c.match, nil
	case c.room != nil:
		return nil, ErrInRoom
	case c.search != nil:
		return nil, errSearching
	}
	s := &search{queue: queue, accept: o.accept}
	c.search = s
	c.drawTicket(s)
	if err := c.await(ctx, s.over); err != nil {
		c.giveUp(s, err)
	}
	return s.match, s.err
}

func (c *Client) drawTicket(s *search) {
	s.displaced, s.placedOn = false, nil
	c.begin(wire.OpQueue, s.queue, func(_ *wire.OK, err error) {
		switch refusal, _ := errors.AsType[*Error](err); {
		case c.search != s:
		case errors.Is(err, ErrRateLimited):
			c.onDisplaced(&wire.Displaced{RetryMS: refusal.RetryMS, Reason: wire.ReasonTaken})
		case err != nil:
			c.endSearch(nil, err)
		case s.placedOn == nil:
			// The answer is a repeat, and the ticket that it once drew is gone.
			c.onDisplaced(&wire.Displaced{Reason: wire.ReasonTimedOut})
		default:
			c.answerOffer()
		}
	})
}

func (c *Client) giveUp(s *search, why error) {
	if c.search == s {
		c.post(&wire.Request{Op: wire.OpLeave})
		c.endSearch(nil, why)
	}
}

func (c *Client) endSearch(m *Match, err error) {
	c.offer = nil
	s := c.search
	if s == nil {
		return
	}
	s.match, s.err = m, err
	s.stopQuestion()
	s.stopRequeue()
	c.search, c.room = nil, nil
	c.stopIfSpent()
	c.wake()
}

// placed notes an event that says where the player waits.
func (c *Client) placed() {
	if s := c.search; s != nil {
		s.placedOn, s.displaced = c.conn, false
		s.stopRequeue()
	}
}

func (c *Client) onQueued(e *wire.Queued) {
	c.offerFellThrough()
	c.placed()
	c.statuses.report(Status{
		State: Queued, Ticket: e.Ticket, Ahead: e.Ahead, Last: e.Last, Have: e.Have, Size: e.Size,
		Wait: milliseconds(e.WaitMS), Starts: milliseconds(e.StartsMS),
	})
}

func (c *Client) onOffer(e *wire.Offer) {
	if s := c.search; s != nil {
		if s.offered = e.Match; s.asked != e.Match {
			s.stopQuestion()
		}
	}
	c.offer = e
	c.placed()
	c.statuses.report(Status{State: Matching, Wait: milliseconds(&e.ExpiresMS)})
	c.answerOffer()
}

func (c *Client) answerOffer() {
	s, offer := c.search, c.offer
	switch {
	case s == nil || offer == nil || offer.Answered:
	case s.accept != nil && s.asked != offer.Match:
		c.ask(s, Offer{offer.Match, milliseconds(&offer.ExpiresMS)})
	case !c.away && (s.accept == nil || s.accepted):
		offer.Answered = true
		c.post(&wire.Request{Op: wire.OpReady, Match: offer.Match})
	}
}

func (c *Client) ask(s *search, offer Offer) {
	ctx, withdraw := context.WithCancel(c.life)
	s.asked, s.withdraw = offer.Match, withdraw
	go func() {
		accepted := s.accept(ctx, offer)
		c.mu.Lock()
		defer c.mu.Unlock()
		switch {
		case ctx.Err() != nil:
		case accepted:
			s.accepted = true
			c.answerOffer()
		default:
			c.giveUp(s, ErrDeclined)
		}
	}()
}

func (s *search) stopQuestion() {
	if s.withdraw != nil {
		s.withdraw()
	}
	s.asked, s.withdraw, s.accepted = "", nil, false
}

func (c *Client) offerFellThrough() {
	c.offer = nil
	if c.search != nil {
		c.search.stopQuestion()
	}
}

func (c *Client) onDisplaced(e *wire.Displaced) {
	c.offerFellThrough()
	s := c.search
	switch {
	case s == nil:
	case s.queue == nil:
		c.endSearch(nil, reasonError(e.Reason))
	default:
		s.placedOn, s.displaced, s.retry = c.conn, true, milliseconds(&e.RetryMS)
		if s.retry <= 0 {
			s.retry = requeueWait
		}
		c.statuses.report(Status{State: Displaced, Wait: s.retry, Err: reasonError(e.Reason)})
		c.requeueLater()
	}
}

// onEnded also covers a match that began and ended while the player was offline.
func (c *Client) onEnded(e *wire.Ended) {
	switch s := c.search; {
	case c.match != nil && c.match.ID == e.Match:
		c.match.end(reasonError(e.Reason))
	case s == nil || s.offered != e.Match:
	case s.queue == nil:
		c.endSearch(nil, reasonError(e.Reason))
	default:
		c.offerFellThrough()
		s.offered = ""
		c.drawTicket(s)
	}
}

// requeueLater starts a displaced player's wait again. It runs only while they are not away.
func (c *Client) requeueLater() {
	s := c.search
	if s == nil || !s.displaced {
		return
	}
	if s.stopRequeue(); c.away {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(s.retry, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if s.requeue == timer {
			c.drawTicket(s)
		}
	})
	s.requeue = timer
}

func (s *search) stopRequeue() {
	if s.requeue != nil {
		s.requeue.Stop()
		s.requeue = nil
	}
}
