package duovar_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
)

// exchange has both seats send numbers, JSON and binary in turn, and calls meddle after each pair of sends.
func (r *rig) exchange(a, b *duovar.Match, count int, meddle func(int)) {
	r.Helper()
	send := func(m *duovar.Match, i int) error {
		if i%2 == 0 {
			return m.Send(r.ctx, i)
		}
		return m.SendBinary(r.ctx, fmt.Append(nil, i))
	}
	// A burst stays in flight both ways, so that each fault hits some.
	const burst = 20
	for i := range count + burst {
		if i < count {
			r.ok(errors.Join(send(a, i), send(b, i)))
		}
		if meddle(i); i >= burst {
			equal(r, string(r.receive(a).Data), fmt.Sprint(i-burst))
			equal(r, string(r.receive(b).Data), fmt.Sprint(i-burst))
		}
	}
	r.ok(a.Leave(r.ctx))
	r.ends(b, duovar.ErrOpponentLeft)
}

func TestMessagesSurviveCuts(t *testing.T) {
	r := start(t, unlimited)
	left, right := r.proxy(r.URL), r.proxy(r.URL)
	a, b := r.duel(r.dial(left.URL), r.dial(right.URL))
	r.exchange(a, b, 1000, func(i int) {
		// Frames are lost for a moment before each socket closes.
		switch i % 100 {
		case 10:
			left.deaf.Store(true)
			time.AfterFunc(10*time.Millisecond, left.cut)
		case 50:
			right.mute.Store(true)
			time.AfterFunc(10*time.Millisecond, right.cut)
		case 16:
			right.cut()
		}
	})
}

func TestMessagesSurviveRestarts(t *testing.T) {
	r := start(t)
	a, b := r.duel(r.dial(r.URL), r.dial(r.URL))
	r.exchange(a, b, 200, func(i int) {
		if i%70 == 30 {
			r.Restart()
		}
	})
}

func TestSilentNetworkIsNoticed(t *testing.T) {
	r := start(t)
	silent := r.proxy(r.URL)
	p := r.dial(silent.URL, duovar.WithURLs(r.URL))
	a, b := r.duel(p, r.dial(r.URL))
	r.exchange(a, b, 50, func(i int) {
		if i == 25 {
			silent.deaf.Store(true)
			silent.mute.Store(true)
		}
	})
	p.hears(duovar.Reconnecting)
	p.hears(duovar.Reconnected)
}

func TestLastSendBeforeLeaveArrivesAfterAnOutage(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	p := r.dial(network.URL)
	a, b := r.duel(p, r.dial(r.URL))
	network.takeDown()
	p.hears(duovar.Reconnecting)
	r.ok(a.Send(r.ctx, "checkmate"))
	left := later(func() (bool, error) { return true, a.Leave(r.ctx) })
	network.down.Store(false)
	equal(r, string(r.receive(b).Data), `"checkmate"`)
	r.ends(b, duovar.ErrOpponentLeft)
	r.ok(second(left()))
}

func TestSendKeepsToTheRate(t *testing.T) {
	r := start(t, "limits: {messages_per_second: 100}")
	network := r.proxy(r.URL)
	p := r.dial(network.URL)
	a, b := r.duel(p, r.dial(r.URL))
	for i := range 250 {
		r.ok(a.Send(r.ctx, i))
	}
	p.Close()
	for i := range 250 {
		equal(r, string(r.receive(b).Data), fmt.Sprint(i))
	}
	r.ends(b, duovar.ErrOpponentLeft)
	equal(r, network.accepted.Load(), 1)
}

func TestSlowReaderHoldsUpTheSenderAndStaysPresent(t *testing.T) {
	r := start(t, unlimited)
	network, sender := r.proxy(r.URL), r.dial(r.URL)
	a, b := r.duel(sender, r.dial(network.URL))
	for i := range wire.WindowMessages {
		r.ok(a.Send(r.ctx, i))
	}
	pastSilence, cancel := context.WithTimeout(r.ctx, 3*time.Second)
	defer cancel()
	r.is(a.Send(pastSilence, "one too many"), context.DeadlineExceeded)
	sender.hears(duovar.Matched)
	equal(r, len(sender.statuses), 0)
	network.cut()

	rest := later(func() (_ bool, err error) {
		for i := wire.WindowMessages; i < 2*wire.WindowMessages && err == nil; i++ {
			err = a.Send(r.ctx, i)
		}
		return true, err
	})
	for i := range 2 * wire.WindowMessages {
		equal(r, string(r.receive(b).Data), fmt.Sprint(i))
	}
	r.ok(second(rest()))
}

func TestTicketSurvivesACut(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	p := r.dial(network.URL)
	waiting := p.queue()
	ticket := p.hears(duovar.Queued).Ticket
	network.cut()
	p.hears(duovar.Reconnected)
	equal(r, p.hears(duovar.Queued).Ticket, ticket)
	equal(r, r.matched(r.dial(r.URL).queue()).ID, r.matched(waiting).ID)
}

func TestReturningTooLate(t *testing.T) {
	r := start(t, queueSettings("grace: 2s"))
	network := r.proxy(r.URL)
	late, other := r.duel(r.dial(network.URL), r.dial(r.URL))
	network.takeDown()
	r.ends(other, duovar.ErrOpponentOffline)
	network.down.Store(false)
	r.ends(late, duovar.ErrTimedOut)
}

func TestMatchMissedWhileOfflineLeadsBackToTheLine(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	p := r.dial(network.URL)
	waiting := p.queue(duovar.WithAccept(func(context.Context, duovar.Offer) bool {
		network.deaf.Store(network.accepted.Load() == 1)
		return true
	}))
	missed := r.matched(r.dial(r.URL).queue())
	r.ok(missed.Leave(r.ctx))
	network.cut()
	equal(r, r.matched(r.dial(r.URL).queue()).ID, r.matched(waiting).ID)
}

func TestNewerConnectionTakesOverTheSeat(t *testing.T) {
	r := start(t)
	old := r.dial(r.URL)
	before, other := r.duel(old, r.dial(r.URL))
	r.ok(before.Send(r.ctx, 1))
	equal(r, string(r.receive(other).Data), "1")

	after, err := duovar.Pair(r.ctx, r.URL, game, duovar.WithToken(old.Token()))
	r.ok(err)
	equal(r, fmt.Sprint(after.ID, after.Seat), fmt.Sprint(before.ID, before.Seat))
	r.ends(before, duovar.ErrReplaced)
	<-old.Done()
	r.ok(after.Send(r.ctx, 2))
	r.ok(after.Leave(r.ctx))
	equal(r, r.receive(other).Gap, true) // nobody knows what the old client still held
	equal(r, string(r.receive(other).Data), "2")
}

func TestGapWhenBothCopiesAreGone(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	sender, receiver := r.dial(r.URL), r.dial(network.URL)
	a, b := r.duel(sender, receiver)
	network.takeDown()
	sender.hears(duovar.OpponentOffline)
	r.ok(a.Send(r.ctx, "lost"))
	r.is(second(sender.Get(r.ctx, "shared.none")), duovar.ErrNotFound)
	sender.Disconnect()
	r.Restart()

	a = r.matched(r.dial(r.URL, duovar.WithToken(sender.Token())).queue())
	r.ok(a.Send(r.ctx, "found"))
	network.down.Store(false)
	r.is(r.receive(b).Decode(new(string)), duovar.ErrGap)
	equal(r, string(r.receive(b).Data), `"found"`)
}

func TestPatienceRunsOut(t *testing.T) {
	r := start(t)
	m, _ := r.duel(r.dial(r.URL, duovar.WithPatience(300*time.Millisecond)), r.dial(r.URL))
	r.Stop()
	r.ends(m, duovar.ErrUnreachable)
}
