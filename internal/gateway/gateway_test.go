package gateway_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/settings"
)

var kilobyte = strings.Repeat("x", 1000)

func TestSenderIsRefusedOnceASlowReceiverFillsTheWindow(t *testing.T) {
	r := newRig(t, unlimited())
	seats := r.match(2)
	sender, slow := seats[0], seats[1]
	slow.notReading = true
	for range 2000 {
		sender.send(`{"op":"send","data":%q}`, kilobyte)
	}
	sender.send(`{"op":"leave"}`)
	refused := told[*wire.Error](sender)
	if len(refused) == 0 || refused[0].Code != wire.CodeBacklog || slow.backlog > 300<<10 || len(told[*wire.Ended](slow)) > 0 {
		t.Fatalf("%d refused, %d bytes written to a client that does not read, ended: %v", len(refused), slow.backlog, told[*wire.Ended](slow))
	}
	slow.read()
	r.pass(time.Second)
	if _, endedLast := slow.events[len(slow.events)-1].(*wire.Ended); !endedLast || len(told[*wire.Message](slow))+len(refused) != 2000 {
		t.Errorf("%d arrived and %d were refused of 2000; ended came last: %v", len(told[*wire.Message](slow)), len(refused), endedLast)
	}
}

func TestOneWhoAcknowledgesNothingCannotSilenceASender(t *testing.T) {
	r := newRig(t, settings.Default())
	seats := r.match(3)
	sender, honest, laggard := seats[0], seats[1], seats[2]
	laggard.seen = `,"seen":[0,0,0]`
	for range 90 * 20 {
		for range 3 {
			sender.send(`{"op":"send","data":1}`)
		}
		r.pass(50 * time.Millisecond)
	}
	if got := len(told[*wire.Message](honest)); got != 5400 || len(told[*wire.Gap](honest)) > 0 {
		t.Errorf("the honest seat got %d of 5400 messages, and %d gaps", got, len(told[*wire.Gap](honest)))
	}
}

func TestLargeInputsHurryAcknowledgements(t *testing.T) {
	seats := newRig(t, unlimited()).match(2)
	for turn := range 5 {
		for _, c := range seats {
			c.send(`{"op":"beat","v":2,"seen":[0,0],"turn":0}`)
			c.send(`{"op":"input","turn":%d,"data":%q}`, turn, strings.Repeat(kilobyte, 16))
		}
	}
	if seats[0].beat == nil {
		t.Error("80 KB of turns went by without a beat to acknowledge them")
	}
}

func TestInputsAloneDoNotThrowOutAnOpponent(t *testing.T) {
	r := newRig(t, settings.Default())
	seats := r.match(2)
	seats[0].send(`{"op":"input","turn":0,"data":1}`)
	r.pass(time.Minute)
	if ended := told[*wire.Ended](seats[1]); len(ended) > 0 {
		t.Errorf("the opponent, who plays no lockstep, was told %+v", ended[0])
	}
}

// view replays a watcher's events, and fails if a variable moves backward.
func view(c *client) map[string]uint64 {
	revs := map[string]uint64{}
	for _, event := range c.events {
		switch e := event.(type) {
		case *wire.Reset:
			clear(revs)
		case *wire.Var:
			if e.Rev < revs[e.Name] {
				c.Errorf("%s went from revision %d to %d", e.Name, revs[e.Name], e.Rev)
			}
			if revs[e.Name] = e.Rev; e.Deleted {
				delete(revs, e.Name)
			}
		}
	}
	return revs
}

func TestSlowWatcherEndsOnTheLatestValues(t *testing.T) {
	for variables, resets := range map[int]int{10: 0, 3000: 1} {
		r := newRig(t, unlimited())
		writer, watcher := r.connect(`{"op":"hello"}`), r.connect(`{"op":"watch","prefix":"shared."}`)
		watcher.notReading = true
		want := map[string]uint64{}
		for i := range 3000 {
			name := fmt.Sprint("shared.", i%variables)
			writer.send(`{"op":"set","id":1,"name":%q,"value":%q}`, name, kilobyte)
			want[name] = writer.events[len(writer.events)-1].(*wire.OK).Rev
		}
		writer.send(`{"op":"delete","name":"shared.0"}`)
		delete(want, "shared.0")
		backlog := watcher.backlog
		watcher.read()
		r.pass(2 * time.Second)
		if backlog > 300<<10 || !maps.Equal(view(watcher), want) || len(told[*wire.Reset](watcher)) != resets || len(told[*wire.Synced](watcher)) != resets {
			t.Errorf("%d variables: backlog of %d, %d seen, %d resets", variables, backlog, len(view(watcher)), len(told[*wire.Reset](watcher)))
		}
	}
}

func TestLostAnswerIsRepeatedNotReapplied(t *testing.T) {
	r := newRig(t, settings.Default())
	c := r.connect(`{"op":"hello"}`)
	r.loseMail = 1
	c.send(`{"op":"add","id":1,"name":"shared.n","by":1}`)
	c.send(`{"op":"add","id":2,"name":"shared.n","by":1}`)
	r.pass(time.Second)
	if oks := told[*wire.OK](c); len(oks) != 2 || string(oks[0].Value) != "1" || string(oks[1].Value) != "2" {
		t.Errorf("answers: %+v", oks)
	}
}

func TestFlooderIsRefusedThenClosed(t *testing.T) {
	r := newRig(t, settings.Default())
	c := r.connect(`{"op":"hello"}`)
	for range 1000 {
		c.send(`{"op":"ping","id":1}`)
	}
	refused := told[*wire.Error](c)
	if served := len(told[*wire.OK](c)); served != 480 || refused[0].Code != wire.CodeRateLimited || c.closed != 0 {
		t.Fatalf("%d served, then %v; closed with %d", served, refused[0], c.closed)
	}
	for range 5000 {
		c.send(`{"op":"ping","id":1}`)
	}
	if c.closed != wire.CloseOverLimit {
		t.Errorf("closed with %d", c.closed)
	}
	again := r.connect(`{"op":"hello"}`)
	for range 490 {
		again.send(`{"op":"ping","id":1}`)
	}
	if refused := told[*wire.Error](again); len(refused) != 1 || again.closed != wire.CloseOverLimit {
		t.Errorf("on coming back: %d refusals, closed with %d", len(refused), again.closed)
	}
}

func TestGuessesAreLimitedByAddress(t *testing.T) {
	r := newRig(t, settings.Default())
	codes := map[string]int{}
	for range 100 {
		codes[told[*wire.Error](r.connect(`{"op":"join","code":"BBBBBBBB"}`))[0].Code]++
	}
	if want := map[string]int{wire.CodeNotFound: 60, wire.CodeRateLimited: 40}; !maps.Equal(codes, want) {
		t.Errorf("got %v, want %v", codes, want)
	}
}

func TestOneGuesserDoesNotLockOutTheirAddress(t *testing.T) {
	r := newRig(t, settings.Default())
	guesser, host := r.connect(`{"op":"hello"}`), r.connect(`{"op":"create"}`)
	guesser.pipeline(slices.Repeat([]string{`{"op":"join","code":"BBBBBBBB"}`}, 200)...)
	answered := slices.IndexFunc(told[*wire.Error](guesser), func(e *wire.Error) bool { return e.Code != wire.CodeNotFound })
	friend := r.connect(fmt.Sprintf(`{"op":"join","code":%q}`, told[*wire.Room](host)[0].Code))
	if answered != 15 || len(told[*wire.Room](friend)) != 1 {
		t.Errorf("%d guesses were answered, and the friend got %+v", answered, friend.events[1])
	}
}

func TestBeatsCanBeReadAndWatched(t *testing.T) {
	r := newRig(t, settings.Default())
	c := r.connect(`{"op":"watch","prefix":"player."}`)
	r.pass(3 * time.Second)
	c.send(`{"op":"get","name":"player.%s.beat"}`, told[*wire.Welcome](c)[0].Player)
	var values string
	for _, v := range told[*wire.Var](c) {
		values += string(v.Value)
	}
	if got := told[*wire.OK](c)[1].Value; values != "010" || string(got) != "0" {
		t.Errorf("watched %s, then got %s", values, got)
	}
	if first := told[*wire.Var](r.connect(`{"op":"watch","prefix":"pl"}`)); len(first) != 1 || string(first[0].Value) != "0" {
		t.Errorf("a new watch began with %+v", first)
	}
}

func TestPlainClientHearsThatALeaverIsOffline(t *testing.T) {
	seats := newRig(t, settings.Default()).match(3)
	seats[2].send(`{"op":"leave"}`)
	if got := told[*wire.Presence](seats[0]); len(got) != 1 || *got[0] != (wire.Presence{Seat: 2, State: "offline"}) {
		t.Errorf("got %+v", got)
	}
}

// Whatever a client sends, the server neither panics nor writes a broken frame, and the opponent keeps their connection.
func FuzzSession(f *testing.F) {
	f.Add(`{"op":"send","data":1,"to":1}` + "\n" + `{"op":"input","turn":0,"data":1,"hash":"a"}` + "\n" + `{"op":"beat","v":2,"seen":[9,9,9],"turn":9}`)
	f.Add(`{"op":"leave"}` + "\n" + `{"op":"create","size":3,"private":true}` + "\n" + `{"op":"privacy","private":false}` + "\n" + `{"op":"begin","n":1}`)
	f.Add(`{"op":"watch","prefix":"player.a.b"}` + "\n" + `{"op":"txn","ops":[{"op":"max","name":"shared.x","value":1}]}` + "\n" + `{"op":"rooms","after":"1"}`)
	f.Fuzz(func(t *testing.T, frames string) {
		r := newRig(t, settings.Default())
		seats := r.match(2)
		for frame := range strings.Lines(frames) {
			seats[0].send("%s", frame)
			r.pass(100 * time.Millisecond)
		}
		if seats[1].closed != 0 {
			t.Errorf("the opponent was closed with %d", seats[1].closed)
		}
	})
}
