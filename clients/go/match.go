package duovar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/duovar/duovar/clients/wire"
)

// GameServer is where a match is played in a queue that hands off: its Address, and the Token for this seat.
type GameServer = wire.GameServer

// Match is a game in progress. Its fields do not change.
type Match struct {
	ID   string
	Seat int
	// Players and Profiles are by seat.
	Players  []string
	Profiles []json.RawMessage
	// Seed is one random number that all seats share.
	Seed       uint32
	InputDelay int
	// Server is nil unless the queue hands off.
	Server *GameServer

	c        *Client
	done     chan struct{}
	messages chan Message
	// left closes when the game wants no more messages.
	left            chan struct{}
	leaveOnce, pump sync.Once

	err     error
	leaving error
	rematch *search
	// handedOn says that the rematch has been returned, and now decides when the connection ends.
	handedOn bool
	presence []State
	outbox
	inbox
	lockstep
}

func (c *Client) onMatched(e *wire.Matched) {
	if m := c.match; m != nil && m.ID != e.Match {
		m.end(ErrTimedOut)
	}
	m := c.match
	if m == nil {
		seats := len(e.Players)
		m = &Match{
			ID: e.Match, Seat: e.Seat, Players: e.Players, Profiles: rawMessages(e.Profiles),
			Seed: e.Seed, InputDelay: e.InputDelay, Server: e.Server,
			c: c, done: make(chan struct{}), messages: make(chan Message), left: make(chan struct{}),
			presence: make([]State, seats), outbox: outbox{acked: e.Sent}, inbox: newInbox(seats),
		}
		c.match, c.roster = m, nil
		c.statuses.report(Status{State: Matched, Seat: e.Seat})
		c.endSearch(m, nil)
	}
	if !c.conn.playing {
		c.conn.playing = true
		m.resendMessages(e.Sent)
		m.resendInputs()
		c.resendCalls()
		// After matched, seats are present unless told otherwise.
		for seat := range m.presence {
			m.onPresence(seat, OpponentPresent)
		}
	}
}

func (m *Match) handle(event wire.Event) {
	switch e := event.(type) {
	case *wire.Message:
		m.receive(Message{From: e.From, Seq: e.Seq, Data: json.RawMessage(e.Data), Binary: e.Binary})
	case *wire.Gap:
		m.receive(Message{From: e.From, Seq: e.Seq, Gap: true})
	case *wire.Presence:
		m.onPresence(e.Seat, State("opponent "+e.State))
	case *wire.Left:
		if m.hasSeat(e.Seat) && m.presence[e.Seat] != OpponentLeft {
			m.presence[e.Seat] = OpponentLeft
			m.reportInOrder(Status{State: OpponentLeft, Seat: e.Seat, Err: reasonError(e.Reason)})
		}
	case *wire.Rematch:
		m.c.statuses.report(Status{State: RematchAsked, Seats: e.Seats})
	case *wire.Waiting:
		m.c.statuses.report(Status{State: Waiting, Seats: e.Seats})
	case *wire.Turn:
		m.onTurn(e)
	case *wire.Desync:
		m.desync = e
	}
}

func (m *Match) hasSeat(seat int) bool { return seat >= 0 && seat < len(m.Players) }

func (m *Match) onPresence(seat int, state State) {
	if !m.hasSeat(seat) {
		return
	}
	if was := cmp.Or(m.presence[seat], OpponentPresent); was != state && was != OpponentLeft {
		m.presence[seat] = state
		m.c.statuses.report(Status{State: state, Seat: seat})
	}
}

// addProgress says what the game has taken, which is all that the others may forget.
func (m *Match) addProgress(r *wire.Request) {
	r.Seen, m.takenSinceBeat = m.taken, 0
	if m.submitted > 0 {
		r.Turn = new(wire.Count(m.played) + wire.Count(len(m.turns)))
	}
}

// forget drops the copies that a beat says are no longer needed.
func (m *Match) forget(e *wire.Beat) {
	m.forgetMessages(e.Acked)
	m.forgetInputs(e.Turn)
}

func (m *Match) end(why error) {
	c := m.c
	m.err, m.tail, m.inputs = why, nil, nil
	c.match = nil
	if c.conn != nil {
		c.conn.stopPlaying()
	}
	switch {
	case m.rematch != nil && errors.Is(why, ErrRematch):
		c.search, m.rematch.placedOn = m.rematch, &connection{}
	case m.rematch != nil:
		m.rematch.err = why
	}
	close(m.done)
	c.resendCalls()
	c.stopIfSpent()
	c.wake()
}

// Client returns the match's client, for its variables. That of a match from [Pair] stops when the match ends.
func (m *Match) Client() *Client { return m.c }

// Done closes when the match ends. [Match.Messages] may still hold the last ones.
func (m *Match) Done() <-chan struct{} { return m.done }

// Err is nil during the match, and then says why it ended, such as [ErrOpponentLeft].
func (m *Match) Err() error {
	m.c.mu.Lock()
	defer m.c.mu.Unlock()
	return m.err
}

// Leave ends the match for this player, after all that they have sent, and drops unread messages.
// It does no harm to a match that has ended, so it can be deferred. A match on a game server
// refuses with [ErrInMatch], since only that server ends it.
func (m *Match) Leave(ctx context.Context) error {
	c := m.c
	defer m.leaveOnce.Do(func() { close(m.left) })
	c.mu.Lock()
	var refusal error
	if m.err == nil && m.leaving == nil {
		m.leaving = ErrLeft
		c.begin(wire.OpLeave, wire.Marshal(&wire.Request{Op: wire.OpLeave, Match: m.ID}), func(_ *wire.OK, err error) {
			if refusal = err; err != nil {
				m.leaving = nil
			} else if m.err == nil {
				m.end(ErrLeft)
			}
		})
		c.wake()
	}
	active := m.err == nil
	err := c.await(ctx, func() bool { return m.err != nil || m.leaving == nil })
	if _, told := errors.AsType[*Error](m.err); active && !told {
		err = cmp.Or(err, refusal, m.err)
	}
	if next := m.rematch; next != nil && !m.handedOn {
		if c.giveUp(next, ErrLeft); next.match != nil && next.match.err == nil {
			c.post(&wire.Request{Op: wire.OpLeave, Match: next.match.ID})
		}
	}
	last := c.single && !m.handedOn
	c.mu.Unlock()
	if last {
		c.shutDown(ErrClosed)
	}
	return err
}

// Rematch asks to play again, and returns the new match once every seat has asked. This match goes
// on until then. If ctx ends first the wish stands: call Rematch again to wait on, or Leave.
func (m *Match) Rematch(ctx context.Context) (*Match, error) {
	c := m.c
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.rematch == nil {
		if err := cmp.Or(m.err, m.leaving); err != nil {
			return nil, err
		}
		s := &search{}
		m.rematch = s
		c.begin(wire.OpRematch, wire.Marshal(&wire.Request{Op: wire.OpRematch, Match: m.ID}), func(_ *wire.OK, err error) {
			if err != nil && m.err == nil {
				s.err, m.rematch = err, nil
			}
		})
	}
	s := m.rematch
	if err := c.await(ctx, s.over); err != nil {
		return nil, err
	}
	m.handedOn = s.match != nil
	return s.match, s.err
}
