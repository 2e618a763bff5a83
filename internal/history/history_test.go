package history_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/history"
	"github.com/duovar/duovar/internal/natstest"
	"github.com/duovar/duovar/internal/settings"
)

const games = "games: {chess: {history: true}, v1.0: {history: true}}\n"

// rig is a node on a NATS server whose JetStream the test can reach.
type rig struct {
	*duovartest.Server
	t    *testing.T
	conn *nats.Conn
	js   jetstream.JetStream
}

func start(t *testing.T, yaml string) *rig {
	t.Parallel()
	url := natstest.Start(t, "jetstream: true").ClientURL()
	r := &rig{t: t, Server: duovartest.Start(t, duovartest.Cluster(url, 1), duovartest.Settings(yaml))}
	var err error
	r.conn, err = nats.Connect(url)
	r.check(err)
	t.Cleanup(r.conn.Close)
	r.js, err = jetstream.New(r.conn)
	r.check(err)
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// play runs matches one after the other, and returns the events that they should cause.
func (r *rig) play(game string, count int) (events []string) {
	var players [2]*duovar.Client
	for i := range players {
		var err error
		players[i], err = duovar.Dial(r.t.Context(), r.URL, game)
		r.check(err)
		defer players[i].Close()
	}
	for range count {
		other := make(chan *duovar.Match)
		go func() { match, _ := players[1].Queue(r.t.Context()); other <- match }()
		match, err := players[0].Queue(r.t.Context())
		r.check(err)
		ended := (<-other).Done()
		r.check(match.Leave(r.t.Context()))
		<-ended
		events = append(events, "started "+match.ID, "ended "+match.ID)
	}
	return events
}

type answer struct {
	wire.History
	wire.Error
}

func (r *rig) ask(game, request string) (a answer) {
	r.t.Helper()
	natstest.Await(r.t, "the history", func() bool {
		reply, err := r.conn.Request(wire.Subject(wire.PrivateRoot, game, "history"), []byte(request), time.Minute)
		r.check(err)
		a = answer{}
		r.check(wire.Unmarshal(reply.Data, &a))
		return a.Code != wire.CodeUnavailable
	})
	return a
}

// follow reads from a place until it has the last event wanted, and requires exactly those.
func (r *rig) follow(game string, after uint64, want []string) (next uint64, gap bool) {
	r.t.Helper()
	var got []string
	natstest.Await(r.t, "the last event", func() bool {
		page := r.ask(game, fmt.Sprintf(`{"after":%d}`, after))
		for _, event := range page.Events {
			got = append(got, event.Ev+" "+event.Match)
		}
		after, gap = page.Next, gap || page.Gap
		return slices.Contains(got, want[len(want)-1])
	})
	if !slices.Equal(got, want) {
		r.t.Fatalf("the history has %d events, want %d:\n%q\n%q", len(got), len(want), got, want)
	}
	return after, gap
}

func (r *rig) stream() (stream jetstream.Stream) {
	natstest.Await(r.t, "the stream", func() bool {
		var err error
		stream, err = r.js.Stream(r.t.Context(), history.Stream)
		return err == nil
	})
	return stream
}

func TestEachGameReadsItsOwnEventsInPages(t *testing.T) {
	r := start(t, games)
	chess := r.play("chess", 40)
	r.play("unlisted", 1)
	other := r.play("v1.0", 1)
	chess = append(chess, r.play("chess", 40)...)
	next, gap := r.follow("chess", 0, chess)
	r.follow("v1.0", 0, other)
	if first := r.ask("chess", "{}"); gap || next != 162 || !first.More || time.Since(first.Events[0].Time) > time.Hour {
		t.Errorf("gap %v, next %d, first page %+v", gap, next, first)
	}
	if idle := r.ask("v1.0", `{"after":82}`); len(idle.Events) > 0 || idle.Next != next || idle.More {
		t.Errorf("a quiet game's reader is not moved on: %+v", idle)
	}
	for _, bad := range [][3]string{{"unlisted", "{}", wire.CodeNotFound}, {"chess", `{"after":-1}`, wire.CodeBadRequest}, {"chess", "", wire.CodeBadRequest}} {
		if got := r.ask(bad[0], bad[1]); got.Code != bad[2] {
			t.Errorf("%q gives %+v", bad, got)
		}
	}
}

func TestNoStreamUnlessAGameAsks(t *testing.T) {
	r := start(t, "games: {chess: {}}")
	r.play("chess", 1)
	r.Stop()
	if _, err := r.js.Stream(t.Context(), history.Stream); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("looking for the stream gives %v", err)
	}
}

// block puts a stream in the history's way, and returns what removes it.
func (r *rig) block() (unblock func()) {
	r.stream()
	r.Stop()
	r.check(r.js.DeleteStream(r.t.Context(), history.Stream))
	_, err := r.js.CreateStream(r.t.Context(), jetstream.StreamConfig{Name: "OBSTACLE", Subjects: []string{"_duovar.history.>"}})
	r.check(err)
	r.Restart()
	return func() { r.check(r.js.DeleteStream(r.t.Context(), "OBSTACLE")) }
}

func TestEventsThatWereCommittedButNotCopiedSurviveARestart(t *testing.T) {
	r := start(t, games)
	unblock := r.block()
	want := r.play("chess", 3)
	r.Stop()
	unblock()
	r.Restart()
	r.follow("chess", 0, want)
}

func TestWaitingEventsAreBounded(t *testing.T) {
	game := strings.Repeat("g", 900)
	r := start(t, "games: {"+game+": {history: true}}\nlimits: {history_bytes: 64KiB}")
	unblock := r.block()
	want := r.play(game, 40)
	r.Restart(duovartest.Settings("games: {" + game + ": {history: true}}"))
	unblock()
	var events []wire.MatchEvent
	natstest.Await(t, "the last event", func() bool {
		events = r.ask(game, "{}").Events
		return len(events) > 0 && "ended "+events[len(events)-1].Match == want[len(want)-1]
	})
	if len(events) < 40 || len(events) > 64<<10/len(game) {
		t.Errorf("%d of %d events were kept", len(events), len(want))
	}
}

// Copiers that keep being stopped, and race each other, are what crashes and replaced owners leave.
func TestRivalCopiersWriteEachEventOnce(t *testing.T) {
	r := start(t, games)
	parsed, err := settings.Parse("games", []byte(games))
	r.check(err)
	playing, stop := context.WithCancel(t.Context())
	var rivals sync.WaitGroup
	defer rivals.Wait()
	defer stop()
	rival := history.New(&broker.Broker{Storage: r.conn, Messaging: r.conn, Replicas: 1}, parsed, slog.Default())
	for range 3 {
		rivals.Go(func() {
			for life := 0; playing.Err() == nil; life++ {
				ctx, cancel := context.WithTimeout(playing, time.Duration(life%20)*time.Millisecond)
				rival.Copy(ctx)
				cancel()
			}
		})
	}
	want := r.play("chess", 50)
	r.Restart()
	r.follow("chess", 0, append(want, r.play("chess", 50)...))
}

func TestAReaderIsToldOfWhatWasDiscarded(t *testing.T) {
	r := start(t, games+"limits: {history_age: 2s, history_bytes: 1MiB}")
	if got := r.stream().CachedInfo().Config.MaxBytes; got != 1<<20 {
		t.Errorf("the stream may hold %d bytes", got)
	}
	r.play("chess", 1)
	natstest.Await(t, "the events to expire", func() bool { return r.stream().CachedInfo().State.FirstSeq == 3 })
	r.Restart(duovartest.Settings(games))
	want := r.play("chess", 1)
	for after, wantGap := range map[uint64]bool{0: true, 1: true, 2: false, 99: true} {
		if _, gap := r.follow("chess", after, want); gap != wantGap {
			t.Errorf("after %d, gap is %v", after, gap)
		}
	}
}

func TestTheEmbeddedServersUsersReachNoStream(t *testing.T) {
	t.Parallel()
	server := duovartest.Start(t, duovartest.Settings(games))
	for _, test := range [][2]string{
		{server.AdminKey, "$JS.API.STREAM.INFO.DUOVAR"},
		{server.AdminKey, "_duovar.history.chess"},
		{server.AdminKey, "_duovar.outbox"},
		{server.WatchKey, "duovar-admin.chess.history"},
	} {
		conn, err := broker.Remote{URL: server.NATSURL, NKey: test[0]}.Connect(nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(conn.Publish(test[1], []byte("{}")), conn.Flush(), conn.LastError()); !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("%q gives %v", test, err)
		}
		conn.Close()
	}
}
