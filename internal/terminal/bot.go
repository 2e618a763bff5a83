package terminal

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
)

// The moments at which a Bot can misbehave.
const (
	AtOffer = "offer"
	InMatch = "match"
)

// Bot is a sparring partner.
type Bot struct {
	// Matches is how many to play; 0 is no limit.
	Matches int
	// Echo sends each message back. Lag delays that, and the answer to an offer.
	Echo bool
	Lag  time.Duration
	// TabOut is how long to be away, and Vanish drops the connection for good. They happen
	// once a match: AtOffer instead of answering, or InMatch once it has run for After.
	TabOut time.Duration
	Vanish bool
	When   string
	After  time.Duration
	Log    *log.Logger
}

// Play plays until it has done its matches or vanished, or ctx ends.
func (b Bot) Play(ctx context.Context, client *duovar.Client) error {
	if b.When != AtOffer && b.When != InMatch {
		return fmt.Errorf("--when must be %s or %s, not %q", AtOffer, InMatch, b.When)
	}
	var err error
	for played := 0; err == nil && (b.Matches == 0 || played < b.Matches); played++ {
		err = b.playOne(ctx, client)
	}
	if b.Vanish && errors.Is(err, duovar.ErrClosed) {
		return nil
	}
	return unlessInterrupted(ctx, err)
}

func (b Bot) playOne(ctx context.Context, client *duovar.Client) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var once sync.Once
	match, err := client.Queue(ctx, duovar.WithAccept(func(offer context.Context, _ duovar.Offer) bool {
		if b.When == AtOffer {
			once.Do(func() { b.misbehave(ctx, client) })
		}
		return sleep(offer, b.Lag)
	}))
	if err != nil {
		return err
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop()
	helpers.Go(func() {
		if b.When == InMatch && sleep(ctx, b.After) {
			b.misbehave(ctx, client)
		}
	})
	echoes := make(chan echo, wire.WindowMessages)
	defer close(echoes)
	helpers.Go(func() { sendEchoes(ctx, match, echoes) })

	for {
		select {
		case m, open := <-match.Messages():
			if !open {
				return outcome(match, b.Log)
			}
			if b.Echo && !m.Gap {
				echoes <- echo{m, time.Now().Add(b.Lag)}
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type echo struct {
	duovar.Message
	due time.Time
}

// sendEchoes ignores failures, which mean that the match is over.
func sendEchoes(ctx context.Context, match *duovar.Match, echoes <-chan echo) {
	for e := range echoes {
		switch {
		case !sleep(ctx, time.Until(e.due)):
		case e.Binary:
			_ = match.SendBinary(ctx, e.Data)
		default:
			_ = match.Send(ctx, e.Data)
		}
	}
}

func (b Bot) misbehave(ctx context.Context, client *duovar.Client) {
	if b.TabOut > 0 {
		b.Log.Print("tabbed out")
		client.SetAway(true)
		defer client.SetAway(false)
		if !sleep(ctx, b.TabOut) {
			return
		}
		b.Log.Print("back")
	}
	if b.Vanish {
		b.Log.Print("vanished")
		client.Disconnect()
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
