package bench

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// visitor plays match after match, each of one message.
type visitor struct {
	*run
	matched chan struct{}
	// swapped is true for the opponent's message and false for the news that they are gone.
	swapped chan bool
	// waiting is set from the match's start to the first of those.
	waiting atomic.Bool
}

func (v *visitor) Matched(int) {
	v.waiting.Store(true)
	select {
	case v.matched <- struct{}{}:
	default:
	}
}

func (v *visitor) Message([]byte)   { v.settle(true) }
func (v *visitor) OpponentGone()    { v.settle(false) }
func (v *visitor) Failed(err error) { v.fail(err) }

func (v *visitor) settle(swapped bool) {
	if v.waiting.Swap(false) {
		select {
		case v.swapped <- swapped:
		default:
		}
	} else if swapped {
		v.disordered.Add(1)
	}
}

func (r *run) newMatches(ctx context.Context) error  { return r.matches(ctx, true) }
func (r *run) openMatches(ctx context.Context) error { return r.matches(ctx, false) }

// matches counts whole matches. Its delay is from a player's first step to the start of the match.
func (r *run) matches(ctx context.Context, reconnect bool) error {
	var halves atomic.Int64
	var visitors sync.WaitGroup
	payload := bytes.Repeat([]byte{'1'}, r.Payload)
	open, closeDoors := context.WithCancel(ctx)
	defer closeDoors()
	draining, giveUp := context.WithCancel(ctx)
	defer giveUp()

	visit := func() error {
		v := &visitor{run: r, matched: make(chan struct{}, 1), swapped: make(chan bool, 1)}
		began := r.now()
		player, err := r.target.Connect(open, Seating{Run: r.id}, v)
		if err != nil {
			return err
		}
		defer player.Close()
		for ; open.Err() == nil; began = r.now() {
			if err := player.Queue(open); err != nil {
				return err
			}
			select {
			case <-v.matched:
			case <-open.Done():
				return nil
			}
			r.delays.add(r.now() - began)
			player.Send(payload)
			select {
			case swapped := <-v.swapped:
				if swapped && halves.Add(1)%2 == 0 {
					r.count.Add(1)
				} else if !swapped && open.Err() == nil {
					r.owed.Add(1)
				}
			case <-draining.Done():
				r.owed.Add(1)
			}
			if reconnect {
				break
			}
		}
		return nil
	}
	for range r.players {
		visitors.Go(func() {
			for open.Err() == nil {
				if err := visit(); err != nil && open.Err() == nil {
					r.fail(err)
				}
			}
		})
	}
	err := r.measure(ctx)
	closeDoors()
	defer time.AfterFunc(drainWait, giveUp).Stop()
	visitors.Wait()
	return err
}
