package duovar_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	duovar "github.com/duovar/duovar/clients/go"
)

func (r *rig) holds(v duovar.Var, err error) func(string) duovar.Var {
	return func(want string) duovar.Var {
		r.Helper()
		r.ok(err)
		equal(r, string(v.Value), want)
		return v
	}
}

func (r *rig) watch(p *player, prefix string) *duovar.Watcher {
	r.Helper()
	w, err := p.Watch(r.ctx, prefix)
	r.ok(err)
	return w
}

func (r *rig) sees(w *duovar.Watcher, changes ...string) {
	r.Helper()
	for _, want := range changes {
		v, err := w.Next(r.ctx)
		r.ok(err)
		equal(r, v.Name+"="+string(v.Value), want)
		equal(r, v.Deleted, v.Value == nil)
	}
}

func TestVariables(t *testing.T) {
	r := start(t)
	c, ctx := r.dial(r.URL), r.ctx
	r.is(second(c.Get(ctx, "shared.a")), duovar.ErrNotFound)
	const exact = `[12345678901234567890123,1.50,"007","<\u00e9>"]`
	first := r.holds(c.Set(ctx, "shared.a", json.RawMessage(exact), duovar.IfRev(0)))(exact)
	equal(r, r.holds(c.Get(ctx, "shared.a"))(exact).Rev, first.Rev)
	r.is(second(c.Set(ctx, "shared.a", 1, duovar.IfRev(0))), duovar.ErrConflict)
	r.is(second(c.Add(ctx, "shared.a", 1)), duovar.ErrNotNumber)
	r.holds(c.Set(ctx, "shared.a", nil, duovar.IfRev(first.Rev)))("null")
	r.holds(c.Get(ctx, "shared.a"))("null")
	r.is(c.Delete(ctx, "shared.a", duovar.IfRev(first.Rev)), duovar.ErrConflict)
	r.ok(c.Delete(ctx, "shared.a"))

	r.holds(c.Add(ctx, "shared.n", int64(1<<62)))("4611686018427387904")
	r.holds(c.Add(ctx, "shared.n", json.Number("1")))("4611686018427387905")
	r.holds(c.Max(ctx, "shared.n", 5))("4611686018427387905")

	r.is(second(c.Txn(ctx, duovar.SetOp("shared.b", 1), duovar.DeleteOp("shared.n", duovar.IfRev(0)))), duovar.ErrConflict)
	results, err := c.Txn(ctx, duovar.GetOp("shared.b"), duovar.AddOp("shared.b", 2), duovar.MaxOp("shared.b", 7))
	r.ok(err)
	equal(r, fmt.Sprintf("%v %s %s", results[0].Value == nil, results[1].Value, results[2].Value), "true 2 7")

	r.is(second(c.Set(ctx, "online", 1)), duovar.ErrForbidden)
	r.is(second(c.Set(ctx, "shared.\xff", 1)), duovar.ErrBadRequest)
	r.is(second(c.Set(ctx, "shared.big", strings.Repeat("x", 110<<10))), duovar.ErrTooLarge)
	r.is(second(c.Set(ctx, "shared.big", strings.Repeat("x", 1<<20))), duovar.ErrTooLarge)
	r.is(second(c.Set(ctx, "shared.a", 1, duovar.TTL(0))), duovar.ErrBadRequest)

	save := "player." + c.Player() + ".data.save"
	r.holds(c.Set(ctx, save, 3))("3")
	r.is(second(r.dial(r.URL).Get(ctx, save)), duovar.ErrForbidden)
	c.Close()
	r.is(second(c.Get(ctx, save)), duovar.ErrClosed)
	r.holds(r.dial(r.URL, duovar.WithToken(c.Token())).Get(ctx, save))("3")
}

func (r *rig) fill(p *player, count int, value any) {
	r.Helper()
	for from := 0; from < count; from += 100 {
		var ops []duovar.Op
		for i := from; i < from+100; i++ {
			ops = append(ops, duovar.SetOp(fmt.Sprintf("shared.%04d", i), value))
		}
		r.ok(second(p.Txn(r.ctx, ops...)))
	}
}

func TestListAndWatchSpanPages(t *testing.T) {
	r := start(t)
	c := r.dial(r.URL)
	r.fill(c, 2500, 1)
	listed := 0
	for v, err := range c.List(r.ctx, "shared.") {
		r.ok(err)
		equal(r, v.Name, fmt.Sprintf("shared.%04d", listed))
		listed++
	}
	equal(r, listed, 2500)
	equal(r, len(r.watch(c, "shared.").Current), 2500)
}

func TestEachAddCountsOnceThroughCutsAndARestart(t *testing.T) {
	r := start(t, unlimited)
	network := r.proxy(r.URL)
	c := r.dial(network.URL)
	progress := r.watch(r.dial(r.URL), "shared.n")
	var adders errgroup.Group
	for range 400 {
		adders.Go(func() (err error) {
			for i := 0; i < 5 && err == nil; i++ {
				_, err = c.Add(r.ctx, "shared.n", 1)
			}
			return err
		})
	}
	for sum, faults := 0, 0; sum < 2000; {
		v, err := progress.Next(r.ctx)
		r.ok(err)
		if r.ok(v.Decode(&sum)); sum > faults*300 {
			if faults++; faults == 3 {
				r.Restart()
			}
			network.cut()
		}
	}
	r.ok(adders.Wait())
	r.holds(c.Get(r.ctx, "shared.n"))("2000")
}

func TestLostAnswerIsGivenAgain(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	c, w := r.dial(network.URL), r.watch(r.dial(r.URL), "shared.")
	network.deaf.Store(true)
	ctx, giveUp := context.WithCancel(r.ctx)
	abandoned := later(func() (duovar.Var, error) { return c.Add(ctx, "shared.n", 1) })
	r.sees(w, "shared.n=1")
	giveUp()
	r.is(second(abandoned()), context.Canceled)
	added := later(func() (duovar.Var, error) { return c.Add(r.ctx, "shared.n", 1) })
	r.sees(w, "shared.n=2")
	network.cut()
	r.holds(added())("2")
	r.holds(c.Get(r.ctx, "shared.n"))("2")
}

func TestForgottenRequestIsNotRisked(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	c, w := r.dial(network.URL), r.watch(r.dial(r.URL), "shared.")
	network.deaf.Store(true)
	added := later(func() (duovar.Var, error) { return c.Add(r.ctx, "shared.n", 1) })
	r.sees(w, "shared.n=1")
	network.takeDown()
	// Another run of the same player makes the server forget this one.
	r.dial(r.URL, duovar.WithToken(c.Token())).Disconnect()
	network.down.Store(false)
	r.is(second(added()), duovar.ErrUnknownOutcome)
	r.holds(c.Add(r.ctx, "shared.n", 1))("2")
}

func TestWatchResumes(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	c, writer := r.dial(network.URL), r.dial(r.URL)
	r.ok(second(writer.Txn(r.ctx, duovar.SetOp("shared.a", 1), duovar.SetOp("shared.b", 1), duovar.SetOp("shared.c", 1))))
	all, twin, narrow := r.watch(c, "shared."), r.watch(c, "shared."), r.watch(c, "shared.b")
	equal(r, fmt.Sprint(len(all.Current), len(twin.Current), len(narrow.Current)), "3 3 1")
	twin.Stop()
	r.is(second(twin.Next(r.ctx)), duovar.ErrClosed)
	r.ok(second(writer.Set(r.ctx, "shared.a", 2)))
	r.sees(all, "shared.a=2")

	network.takeDown()
	r.ok(second(writer.Txn(r.ctx, duovar.DeleteOp("shared.b"), duovar.SetOp("shared.c", 2))))
	network.down.Store(false)
	r.sees(all, "shared.c=2", "shared.b=")
	r.sees(narrow, "shared.b=")

	r.Restart()
	r.ok(second(writer.Set(r.ctx, "shared.b", 3, duovar.TTL(2*time.Second))))
	r.sees(all, "shared.b=3", "shared.b=")
}

func TestSlowWatcherEndsOnTheLatest(t *testing.T) {
	r := start(t, unlimited)
	c := r.dial(r.URL)
	w := r.watch(c, "shared.")
	for round := range 50 {
		r.fill(c, 100, round)
	}
	r.ok(second(c.Set(r.ctx, "shared.end", true)))
	latest, changes := map[string]string{}, 0
	for ; latest["shared.end"] == ""; changes++ {
		v, err := w.Next(r.ctx)
		r.ok(err)
		latest[v.Name] = string(v.Value)
	}
	equal(r, changes <= 1024, true)
	for i := range 100 {
		equal(r, latest[fmt.Sprintf("shared.%04d", i)], "49")
	}
}
