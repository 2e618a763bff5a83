package duovar_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
)

func TestPairPlaysAMatch(t *testing.T) {
	r := start(t)
	var states []duovar.State
	first := later(func() (*duovar.Match, error) {
		return duovar.Pair(r.ctx, r.URL, game, duovar.WithProfile(map[string]string{"name": "<a>"}),
			duovar.WithStatus(func(s duovar.Status) { states = append(states, s.State) }))
	})
	b, err := duovar.Pair(r.ctx, r.URL+"/", game)
	r.ok(err)
	a := r.matched(first)
	equal(r, fmt.Sprint(slices.Compact(states)), "[queued matching matched]")
	equal(r, fmt.Sprint(a.ID, a.Players, a.Seed, a.Seat), fmt.Sprint(b.ID, b.Players, b.Seed, 1-b.Seat))
	equal(r, string(b.Profiles[a.Seat]), `{"name":"<a>"}`)

	r.ok(a.Send(r.ctx, map[string]string{"move": "e4"}))
	r.ok(a.SendBinary(r.ctx, []byte{0, 255}))
	r.ok(a.SendBinary(r.ctx, nil))
	r.ok(a.Leave(r.ctx))
	var move struct{ Move string }
	r.ok(r.receive(b).Decode(&move))
	equal(r, move.Move, "e4")
	binary := r.receive(b)
	equal(r, fmt.Sprint(binary.From, binary.Seq, binary.Binary, string(binary.Data)), fmt.Sprint(a.Seat, 2, true, "\x00\xff"))
	equal(r, len(r.receive(b).Data), 0)
	r.ends(b, duovar.ErrOpponentLeft)
	r.ends(a, duovar.ErrLeft)
	r.is(b.Send(r.ctx, 1), duovar.ErrOpponentLeft)
	<-a.Client().Done()
	<-b.Client().Done()
	r.ok(b.Leave(r.ctx))
}

func TestOnlyEqualValuesMeetAndGivingUpLeavesTheLine(t *testing.T) {
	r := start(t)
	blitz, a, b := r.dial(r.URL), r.dial(r.URL), r.dial(r.URL)
	ctx, giveUp := context.WithCancel(r.ctx)
	waiting := later(func() (*duovar.Match, error) { return blitz.Queue(ctx, duovar.WithValue("blitz")) })
	blitz.hears(duovar.Queued)
	m, _ := r.duel(a, b)
	equal(r, slices.Contains(m.Players, blitz.Player()), false)
	giveUp()
	r.is(second(waiting()), context.Canceled)
	length, err := blitz.Get(r.ctx, "queue.default.length")
	r.ok(err)
	equal(r, string(length.Value), "0")
}

func TestMatchAfterMatchOnOneConnection(t *testing.T) {
	r := start(t)
	a, b := r.dial(r.URL), r.dial(r.URL)
	for i := range 10 {
		ma, mb := r.duel(a, b)
		r.ok(ma.Send(r.ctx, i))
		r.ok(ma.Leave(r.ctx))
		equal(r, string(r.receive(mb).Data), fmt.Sprint(i))
		r.ends(mb, duovar.ErrOpponentLeft)
	}
}

func TestVanishedOpponent(t *testing.T) {
	r := start(t, queueSettings("grace: 2s"))
	a, b := r.dial(r.URL), r.dial(r.URL)
	ma, mb := r.duel(a, b)
	b.SetAway(true)
	a.hears(duovar.OpponentAway)
	b.Disconnect()
	equal(r, a.hears(duovar.OpponentOffline).Seat, mb.Seat)
	r.ends(ma, duovar.ErrOpponentOffline)
	r.ends(mb, duovar.ErrClosed)
}

func TestDisplacedPlayerQueuesAgainOnceBack(t *testing.T) {
	r := start(t)
	hidden, a, b := r.dial(r.URL), r.dial(r.URL), r.dial(r.URL)
	hidden.SetAway(true)
	waiting := hidden.queue()
	hidden.hears(duovar.Queued)
	first := a.queue()
	hidden.hears(duovar.Matching)
	r.matched(b.queue())
	r.matched(first)
	displaced := hidden.hears(duovar.Displaced)
	equal(r, displaced.Wait, 4*time.Second)
	r.is(displaced.Err, duovar.ErrTaken)

	back := time.Now()
	hidden.SetAway(false)
	r.matched(r.dial(r.URL).queue())
	r.matched(waiting)
	equal(r, time.Since(back) >= displaced.Wait, true)
}

func TestAccept(t *testing.T) {
	r := start(t)
	a, b := r.dial(r.URL), r.dial(r.URL)
	withdrawn, asked := make(chan struct{}), make(chan struct{})
	offers := 0
	waiting := a.queue(duovar.WithAccept(func(ctx context.Context, _ duovar.Offer) bool {
		if offers++; offers == 1 {
			close(asked)
			<-ctx.Done()
			close(withdrawn)
			return false
		}
		return true
	}))
	r.is(second(b.Queue(r.ctx, duovar.WithAccept(func(context.Context, duovar.Offer) bool { <-asked; return false }))), duovar.ErrDeclined)
	<-withdrawn
	equal(r, r.matched(b.queue()).ID, r.matched(waiting).ID)
}

func TestLargerTable(t *testing.T) {
	r := start(t)
	c := r.dial(r.URL)
	m := r.table(r.dial(r.URL), r.dial(r.URL), c)
	r.ok(m[0].SendTo(r.ctx, m[1].Seat, "psst"))
	r.ok(m[0].Send(r.ctx, "bye"))
	r.ok(m[0].Leave(r.ctx))
	equal(r, string(r.receive(m[1]).Data), `"psst"`)
	equal(r, string(r.receive(m[2]).Data), `"bye"`)
	equal(r, c.hears(duovar.OpponentLeft).Seat, m[0].Seat)
	r.ok(m[1].Send(r.ctx, "still here"))
	equal(r, r.receive(m[2]).From, m[1].Seat)
}

func TestRematch(t *testing.T) {
	r := start(t)
	first := later(func() (*duovar.Match, error) { return duovar.Pair(r.ctx, r.URL, game) })
	b := r.dial(r.URL)
	mb, ma := r.matched(b.queue()), r.matched(first)
	again := later(func() (*duovar.Match, error) { return ma.Rematch(r.ctx) })
	equal(r, fmt.Sprint(b.hears(duovar.RematchAsked).Seats), fmt.Sprint([]int{ma.Seat}))
	nb, err := mb.Rematch(r.ctx)
	r.ok(err)
	na := r.matched(again)
	equal(r, na.ID == nb.ID && na.ID != ma.ID, true)
	r.ends(ma, duovar.ErrRematch)
	r.ok(ma.Leave(r.ctx))

	r.ok(na.Send(r.ctx, "again"))
	equal(r, r.receive(nb).Seq, 1)
	refused := later(func() (*duovar.Match, error) { return na.Rematch(r.ctx) })
	b.hears(duovar.RematchAsked)
	r.ok(nb.Leave(r.ctx))
	r.is(second(refused()), duovar.ErrOpponentLeft)
	<-na.Client().Done()
}

func TestBadMessagesAreRefusedAndUpsetNothing(t *testing.T) {
	r := start(t)
	a, b := r.duel(r.dial(r.URL), r.dial(r.URL))
	r.is(a.Send(r.ctx, strings.Repeat("x", wire.MaxFrame)), duovar.ErrTooLarge)
	r.is(a.SendBinary(r.ctx, make([]byte, wire.MaxFrame+1)), duovar.ErrTooLarge)
	r.is(a.Send(r.ctx, json.RawMessage(strings.Repeat("[", 64)+strings.Repeat("]", 64))), duovar.ErrTooDeep)
	r.is(a.Send(r.ctx, json.RawMessage(`{"a":`)), duovar.ErrBadRequest)
	r.is(a.Send(r.ctx, json.RawMessage("\"\xff\"")), duovar.ErrBadRequest)
	r.is(a.Send(r.ctx, json.RawMessage{}), duovar.ErrBadRequest)
	r.is(a.SendTo(r.ctx, a.Seat, 1), duovar.ErrBadRequest)
	r.is(a.SendTo(r.ctx, 2, 1), duovar.ErrBadRequest)
	equal(r, a.Send(r.ctx, math.NaN()) != nil, true)

	largest := bytes.Repeat([]byte{7}, wire.MaxFrame)
	r.ok(a.SendBinary(r.ctx, largest))
	got := r.receive(b)
	equal(r, got.Seq == 1 && bytes.Equal(got.Data, largest), true)
}

func TestDialFailsAtOnceWithTheCause(t *testing.T) {
	r := start(t)
	dead := r.proxy(r.URL)
	dead.takeDown()
	r.is(second(duovar.Dial(r.ctx, dead.URL, game)), duovar.ErrUnreachable)
	r.is(second(duovar.Dial(r.ctx, r.URL, "")), duovar.ErrBadName)
	r.is(second(duovar.Dial(r.ctx, r.URL, game, duovar.WithToken("forged"))), duovar.ErrBadToken)
	r.is(second(duovar.Dial(r.ctx, r.URL, game, duovar.WithProfile(strings.Repeat("x", 2000)))), duovar.ErrTooLarge)
	r.is(second(duovar.Pair(r.ctx, r.URL, game, duovar.WithSize(99))), duovar.ErrBadSize)
	r.is(second(duovar.Pair(r.ctx, r.URL, game, duovar.WithSize(-1))), duovar.ErrBadRequest)
	r.is(second(duovar.Pair(r.ctx, r.URL, game, duovar.WithQueue("a.b"))), duovar.ErrBadName)
	_, err := duovar.Dial(r.ctx, strings.TrimPrefix(r.URL, "ws://"), game)
	equal(r, strings.Contains(fmt.Sprint(err), "must start with ws://"), true)
	equal(r, r.dial(dead.URL, duovar.WithURLs(r.URL)).Player() != "", true)
}

func TestLockstep(t *testing.T) {
	r := start(t, unlimited)
	network := r.proxy(r.URL)
	seats := r.table(r.dial(network.URL), r.dial(r.URL), r.dial(r.URL))
	play := func(m *duovar.Match, turns int) func() (string, error) {
		return later(func() (history string, _ error) {
			for n := range turns {
				if m == seats[0] && n%15 == 10 {
					network.cut()
				}
				turn, err := m.Step(r.ctx, n*100+m.Seat, fmt.Sprint(len(history)))
				if err != nil {
					return "", err
				}
				history += fmt.Sprintf("%d %s %v\n", turn.Number, turn.Inputs, turn.Dropped)
			}
			if m == seats[2] {
				return history, m.Leave(r.ctx)
			}
			return history, nil
		})
	}
	a, b, c := play(seats[0], 60), play(seats[1], 60), play(seats[2], 20)
	r.ok(second(c()))
	history, err := a()
	r.ok(err)
	other, err := b()
	r.ok(err)
	equal(r, other, history)
	lines := strings.Split(history, "\n")
	equal(r, lines[1], "1 [null null null] []")
	equal(r, lines[3], "3 [100 101 102] []")
	equal(r, strings.HasSuffix(lines[59], fmt.Sprint([]int{seats[2].Seat})), true)
}

func TestDesync(t *testing.T) {
	r := start(t)
	a, b := r.duel(r.dial(r.URL), r.dial(r.URL))
	untilError := func(m *duovar.Match) (turn duovar.Turn, err error) {
		for err == nil {
			turn, err = m.Step(r.ctx, nil, fmt.Sprint(m.Seat))
		}
		return turn, err
	}
	other := later(func() (duovar.Turn, error) { return untilError(a) })
	r.is(second(untilError(b)), duovar.ErrDesync)
	r.is(second(other()), duovar.ErrDesync)
}
