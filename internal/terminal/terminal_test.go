package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/duovartest"
)

// duel is a test's own player, and the role under test on another connection.
type duel struct {
	*duovar.Client
	ctx      context.Context
	statuses chan duovar.Status
	result   chan error
}

func against(t *testing.T, role func(context.Context, *duovar.Client) error) *duel {
	t.Parallel()
	server := duovartest.Start(t, duovartest.Settings("games: {g: {queues: {default: {grace: 2s}}}}"))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	d := &duel{ctx: ctx, statuses: make(chan duovar.Status, 100), result: make(chan error, 1)}
	go func() {
		var s Server
		s.URL = server.URL
		d.result <- s.With(ctx, "g", func(c *duovar.Client) error { return role(ctx, c) })
	}()
	var err error
	d.Client, err = duovar.Dial(ctx, server.URL, "g", duovar.WithStatus(func(s duovar.Status) { d.statuses <- s }))
	check(t, err)
	t.Cleanup(d.Disconnect)
	return d
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d *duel) match(t *testing.T) *duovar.Match {
	t.Helper()
	match, err := d.Queue(d.ctx)
	check(t, err)
	return match
}

func (d *duel) hears(t *testing.T, states ...duovar.State) {
	t.Helper()
	for len(states) > 0 {
		select {
		case s := <-d.statuses:
			if s.State == states[0] {
				states = states[1:]
			}
		case <-d.ctx.Done():
			t.Fatalf("never told %v", states)
		}
	}
}

func TestInputLines(t *testing.T) {
	for name, test := range map[string]struct {
		json               bool
		in, sent, complain string
	}{
		"text":         {false, "\uFEFFe4\r\n\n<é>", `"e4" "" "<é>" `, ""},
		"json":         {true, "\uFEFF1.50\r\n\r\n\t[]\n", `1.50 [] `, ""},
		"broken json":  {true, "1\n{\n2\n", "1 ", "line 2"},
		"utf-16":       {false, "\xff\xfee\x004\x00", "", "save the input as UTF-8"},
		"endless line": {false, "a\n" + strings.Repeat("x", 1<<20), `"a" `, "line 2 of the input is over"},
	} {
		t.Run(name, func(t *testing.T) {
			d := against(t, Player{In: strings.NewReader(test.in), Out: Output{JSON: test.json}, Log: log.New(t.Output(), "", 0)}.Play)
			sent := ""
			for m := range d.match(t).Messages() {
				sent += string(m.Data) + " "
			}
			err := <-d.result
			if sent != test.sent || (err == nil) != (test.complain == "") || !strings.Contains(fmt.Sprint(err), test.complain) {
				t.Errorf("sent %s with the error %v; want %s and %q", sent, err, test.sent, test.complain)
			}
		})
	}
}

func TestOutputCannotCommandTheTerminal(t *testing.T) {
	var out, status strings.Builder
	d := against(t, Player{In: strings.NewReader(""), Out: Output{Writer: &out}, Log: log.New(&status, "", 0), Linger: time.Hour}.Play)
	match := d.match(t)
	for _, data := range []any{"plain\ttext", "\x1b[2J\n", "\u009b", json.RawMessage("{\n\"a\": 1.50}"), nil} {
		check(t, match.Send(d.ctx, data))
	}
	check(t, errors.Join(match.SendBinary(d.ctx, []byte{27}), match.Leave(d.ctx), <-d.result))
	const want = "plain\ttext\n" + `"\u001b[2J\n"` + "\n" + `"\u009b"` + "\n" + `{"a":1.50}` + "\nnull\n0x1b\n"
	if out.String() != want || status.String() != "ended: opponent_left\n" {
		t.Errorf("printed %q and %q, want %q", &out, &status, want)
	}
}

func TestBotEchoesLateAndTabsOut(t *testing.T) {
	const lag = 200 * time.Millisecond
	d := against(t, Bot{Matches: 1, Echo: true, Lag: lag, TabOut: lag, When: InMatch, Log: log.New(t.Output(), "", 0)}.Play)
	match, began := d.match(t), time.Now()
	check(t, match.SendBinary(d.ctx, []byte("hi")))
	if m := <-match.Messages(); string(m.Data) != "hi" || !m.Binary || time.Since(began) < lag {
		t.Errorf("got %+v after %v", m, time.Since(began))
	}
	d.hears(t, duovar.OpponentAway, duovar.OpponentPresent)
	check(t, errors.Join(match.Leave(d.ctx), <-d.result))
}

func TestBotVanishesInTheMatch(t *testing.T) {
	d := against(t, Bot{Vanish: true, When: InMatch, Log: log.New(t.Output(), "", 0)}.Play)
	match := d.match(t)
	check(t, <-d.result)
	if <-match.Done(); !errors.Is(match.Err(), duovar.ErrOpponentOffline) {
		t.Error(match.Err())
	}
}

func TestBotTabsOutAtTheOffer(t *testing.T) {
	const away = 300 * time.Millisecond
	d := against(t, Bot{Matches: 1, TabOut: away, When: AtOffer, Log: log.New(t.Output(), "", 0)}.Play)
	began := time.Now()
	match := d.match(t)
	if time.Since(began) < away {
		t.Error("the bot answered while it was away")
	}
	check(t, errors.Join(match.Leave(d.ctx), <-d.result))
}

func TestParseValue(t *testing.T) {
	for typed, want := range map[string]string{
		`1.50`: `1.50`, `007`: `"007"`, `two words`: `"two words"`, ``: `""`, `"7"`: `"7"`, `[1]`: `[1]`, ` {"a":`: "", `"open`: "",
	} {
		value, err := ParseValue(typed)
		if got, _ := json.Marshal(value); (err != nil) != (want == "") || err == nil && string(got) != want {
			t.Errorf("%s gave %s and %v, want %s", typed, got, err, want)
		}
	}
}
