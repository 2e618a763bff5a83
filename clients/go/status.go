package duovar

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// State is the kind of a [Status].
type State string

// The first five are all that a 1v1 game needs to show.
const (
	Queued          State = "queued"
	Matching        State = "matching"
	Matched         State = "matched"
	Displaced       State = "displaced"
	OpponentOffline State = "opponent offline"

	OpponentAway    State = "opponent away"
	OpponentPresent State = "opponent present"
	// OpponentLeft is for larger tables, where play goes on. It follows that seat's last message.
	OpponentLeft State = "opponent left"
	// RematchAsked lists those who want to play again.
	RematchAsked State = "rematch asked"
	// Waiting lists those who hold up a lockstep turn.
	Waiting      State = "waiting"
	Reconnecting State = "reconnecting"
	Reconnected  State = "reconnected"
)

// Status is a change in the player's situation. State decides which fields count.
type Status struct {
	State State

	// For Queued: the place in line, and that Have of Size seats could be filled now.
	Ticket     uint64
	Ahead      int
	Last       bool
	Have, Size int
	// Wait is the estimated wait for Queued, the time to answer for Matching, and the time until
	// the client queues again for Displaced. Starts counts down to a start with empty seats.
	Wait, Starts time.Duration

	// Seat is the opponent's, or for Matched the player's own.
	Seat int
	// Seats is for RematchAsked and Waiting.
	Seats []int
	// Err is why the client is Reconnecting, was Displaced, or an opponent left.
	Err error
}

func (s Status) String() string {
	switch s.State {
	case Queued:
		return fmt.Sprintf("queued: ticket %d, %d ahead", s.Ticket, s.Ahead)
	case Displaced:
		return fmt.Sprintf("displaced: queuing again after %v", s.Wait)
	case Matched, OpponentOffline, OpponentAway, OpponentPresent, OpponentLeft:
		return fmt.Sprintf("%s: seat %d", s.State, s.Seat)
	case RematchAsked, Waiting:
		return fmt.Sprintf("%s: seats %v", s.State, s.Seats)
	case Reconnecting:
		return fmt.Sprintf("reconnecting: %v", s.Err)
	default:
		return string(s.State)
	}
}

func milliseconds(ms *int64) time.Duration {
	if ms == nil {
		return 0
	}
	return time.Duration(*ms) * time.Millisecond
}

// statusBacklog is how far a slow callback may fall behind before it misses the oldest.
const statusBacklog = 1024

// reporter calls the status callback on a goroutine that runs only while there is something to say.
type reporter struct {
	to func(Status)

	mu      sync.Mutex
	pending []Status
	// idle is set while the goroutine runs, and closes when it stops.
	idle chan struct{}
}

func (r *reporter) report(s Status) {
	if r.to == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.pending) == statusBacklog {
		r.pending = slices.Delete(r.pending, 0, 1)
	}
	r.pending = append(r.pending, s)
	if r.idle == nil {
		r.idle = make(chan struct{})
		go r.deliver()
	}
}

func (r *reporter) deliver() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.pending) > 0 {
		s := r.pending[0]
		r.pending = r.pending[1:]
		r.mu.Unlock()
		r.to(s)
		r.mu.Lock()
	}
	close(r.idle)
	r.idle = nil
}

// catchUp waits until the callback has heard everything.
func (r *reporter) catchUp(orUntil <-chan struct{}) {
	r.mu.Lock()
	idle := r.idle
	r.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-orUntil:
		}
	}
}
