package bench

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gobwas/ws"

	"github.com/duovar/duovar/duovartest"
)

func startServer(t *testing.T) string {
	t.Parallel()
	return duovartest.Start(t, duovartest.Settings("limits: {messages_per_second: 0, connections_per_address: 0}")).URL
}

func light(w Workload) Options {
	return Options{Players: max(w.Size, 8), Rate: 5, Payload: 64, Duration: time.Second, PID: os.Getpid()}
}

func TestEveryWorkloadRuns(t *testing.T) {
	url := startServer(t)
	for i, w := range Workloads {
		t.Run(w.Name, func(t *testing.T) {
			var target Target = Duovar{URL: url, Game: "a b", Text: i%2 == 1}
			if w.Scratch {
				target = Scratch{URL: url}
			}
			result, err := w.Run(t.Context(), target, light(w))
			if err != nil || result.Count == 0 || (result.Delay.Max == 0) != (w.Name == "memory") {
				t.Errorf("%v\n%v", result, err)
			}
			if w.Name == "silence" && (result.Count != 4 || result.Delay.P50 < 1000) {
				t.Errorf("want four reports after about 2 s, got %+v", result)
			}
		})
	}
}

// faulty sends its second message this many times.
type faulty struct {
	Target
	times int
	sent  *atomic.Int32
}

type faultyPlayer struct {
	Player
	faulty
}

func (f faulty) Connect(ctx context.Context, at Seating, to Listener) (Player, error) {
	player, err := f.Target.Connect(ctx, at, to)
	return faultyPlayer{player, f}, err
}

func (p faultyPlayer) Send(payload []byte) {
	times := 1
	if p.sent.Add(1) == 2 {
		times = p.times
	}
	for range times {
		p.Player.Send(payload)
	}
}

func TestLostAndDoubledMessagesFailTheRun(t *testing.T) {
	for _, test := range []struct {
		workload string
		times    int
		words    string
	}{
		{"paced", 0, "1 messages never arrived, and 0"},
		{"paced", 2, "0 messages never arrived, and 1"},
		{"open", 0, "1 messages never arrived, and 0"},
	} {
		t.Run(fmt.Sprint(test.workload, test.times), func(t *testing.T) {
			target := faulty{Duovar{URL: startServer(t), Game: "g"}, test.times, new(atomic.Int32)}
			found, _ := Find([]string{test.workload})
			if _, err := found[0].Run(t.Context(), target, light(found[0])); !strings.Contains(fmt.Sprint(err), test.words) {
				t.Errorf("got %v, want %q", err, test.words)
			}
		})
	}
}

func FuzzFramesSurviveAnySplit(f *testing.F) {
	f.Add([]byte(`{"ev":"beat","v":2}`), uint8(0))
	f.Add(make([]byte, 70_000), uint8(200))
	f.Fuzz(func(t *testing.T, payload []byte, step uint8) {
		half := len(payload) / 2
		stream := ws.MustCompileFrame(ws.NewFrame(ws.OpBinary, false, payload[:half]))
		stream = append(stream, ws.MustCompileFrame(ws.NewFrame(ws.OpContinuation, true, payload[half:]))...)
		stream = append(stream, ws.MustCompileFrame(ws.NewTextFrame(payload))...)
		var got []string
		s := &Socket{onFrame: func(binary bool, frame []byte) {
			field(frame, `"v":`)
			got = append(got, fmt.Sprint(binary, string(frame) == string(payload)))
		}}
		for chunk := range slices.Chunk(stream, int(step)+1) {
			if err := s.feed(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if fmt.Sprint(got) != "[true true false true]" {
			t.Errorf("got %q", got)
		}
	})
}

func TestMistakesAreExplained(t *testing.T) {
	url := duovartest.Start(t, duovartest.Settings(
		"{limits: {messages_per_second: 0, bytes_per_second: 1000}, listed_games_only: true, games: {g: }}")).URL
	found, _ := Find([]string{"saturated"})
	for words, target := range map[string]Duovar{
		LiftLimits + "): a connection may send 1000 bytes a second": {URL: url, Game: "g"},
		"refused with forbidden":                                    {URL: url, Game: "unlisted"},
		"give one server's address":                                 {URL: url + "," + url, Game: "g"},
	} {
		if _, err := found[0].Run(t.Context(), target, light(found[0])); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
