package journal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/natstest"
)

func TestCommitsSurviveARestart(t *testing.T) {
	config := folder(t)
	b := connect(t, config)
	o := own(t, b)
	o.store.SetUntil("", "_key", `"k"`, 1234567890123)
	o.save("huge", strings.Repeat("x", 3<<20))
	o.save("kept", "1")
	o.save("kept", "2")
	o.save("gone", "3")
	o.store.Delete("game", "gone")
	check(t, o.commit())
	check(t, o.commit())
	b.Close()

	again := own(t, connect(t, config))
	wantSame(t, again.store, o.store)
	if again.Epoch() != o.Epoch()+1 {
		t.Errorf("epoch %d follows %d", again.Epoch(), o.Epoch())
	}
}

func TestAReplacedOwnerSavesNothing(t *testing.T) {
	b := connect(t, folder(t))
	old := own(t, b)
	old.save("a", "1")
	current := own(t, b)
	for range 3 {
		old.store.Set("game", "a", "2")
		if err := old.commit(); !errors.Is(err, ErrReplaced) {
			t.Fatal(err)
		}
	}
	current.save("b", "3")
	wantSaved(t, b, current.store)
}

func TestAnOwnerIsFencedAfterItsPlaceInTheLogIsPurged(t *testing.T) {
	b := connect(t, folder(t))
	old, current := own(t, b), own(t, b)
	current.save("a", strings.Repeat("x", 100_000))
	current.save("a", "1")
	current.tidy()
	if err := old.commit(); !errors.Is(err, ErrReplaced) {
		t.Fatal(err)
	}
}

func TestOneOfManyStandbysTakesOver(t *testing.T) {
	url := natstest.Start(t, "jetstream {}").ClientURL()
	var readers []*Reader
	for range 5 {
		r, err := load(t, connect(t, broker.Config{Remote: broker.Remote{URL: url}, Replicas: 1}))
		check(t, err)
		readers = append(readers, r)
	}
	outcomes := make(chan error)
	for _, r := range readers {
		go func() { _, err := r.TakeOver(t.Context()); outcomes <- err }()
	}
	replaced := 0
	for range readers {
		if err := <-outcomes; errors.Is(err, ErrReplaced) {
			replaced++
		} else {
			check(t, err)
		}
	}
	if replaced != len(readers)-1 {
		t.Errorf("%d of %d lost", replaced, len(readers))
	}
}

// A relay stands between the journal and JetStream, as the server's mappings allow, and loses what it is told to.
func TestAnUnknownOutcomeIsSavedOnce(t *testing.T) {
	url := natstest.Start(t, fmt.Sprintf("jetstream {}\nmappings {%q: lossy, passed: %[1]q}", Subject)).ClientURL()
	b := connect(t, broker.Config{Remote: broker.Remote{URL: url}, Replicas: 1})
	fates := make(chan string, 1)
	_, err := b.Messaging.Subscribe("lossy", func(m *nats.Msg) {
		select {
		case fate := <-fates:
			if m.Reply = ""; fate == "the write is lost" {
				return
			}
		default:
		}
		m.Subject = "passed"
		_ = b.Messaging.PublishMsg(m)
	})
	check(t, errors.Join(err, b.Messaging.Flush()))

	o := own(t, b)
	for _, fate := range []string{"the write is lost", "its acknowledgement is lost"} {
		_, before, _ := o.state()
		fates <- fate
		o.save(fate, "1")
		if _, after, _ := o.state(); after != before+1 || len(fates) > 0 {
			t.Errorf("when %s there are %d new records", fate, after-before)
		}
	}
	wantSaved(t, b, o.store)
}

func TestCommitsGoOnThroughTheLossOfTheLeader(t *testing.T) {
	t.Parallel()
	servers := natstest.StartCluster(t)
	config := broker.Config{Remote: broker.Remote{URL: servers.URL}}
	o := own(t, connect(t, config))
	standby, err := load(t, connect(t, config))
	check(t, err)
	leader := servers.Leader(t, Stream)
	var stopping sync.WaitGroup
	defer stopping.Wait()
	const commits = 200
	for i := range commits {
		if i == 20 {
			stopping.Go(leader.Shutdown)
		}
		o.save(fmt.Sprint(i), "1")
	}
	stopping.Wait()
	check(t, standby.CatchUp(t.Context()))
	wantSame(t, standby.Store(), o.store)
	if standby.replay.seq != 1+commits {
		t.Errorf("the log has %d records", standby.replay.seq)
	}
}

func TestNoCommitFollowsOneThatWasGivenUp(t *testing.T) {
	server := natstest.Start(t, "jetstream {}")
	o := own(t, connect(t, broker.Config{Remote: broker.Remote{URL: server.ClientURL()}, Replicas: 1}))
	server.Shutdown()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	for _, ctx := range []context.Context{ctx, t.Context()} {
		if err := o.Commit(ctx, nil, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
	}
}

func TestTooFewServersAreRefused(t *testing.T) {
	t.Parallel()
	_, err := load(t, connect(t, broker.Config{Remote: broker.Remote{URL: natstest.StartCluster(t).URL}, Replicas: 5}))
	if err == nil || !strings.Contains(err.Error(), "5 replicas need") {
		t.Fatal(err)
	}
}

func TestUnsuitableClustersAreRefused(t *testing.T) {
	for config, reason := range map[string]string{
		"jetstream: disabled": "no JetStream",
		"jetstream {}\naccounts {A {users: [{user: a}]}}\nno_auth_user: a": "no JetStream",
		"jetstream {}": "--nats-replicas 1",
	} {
		_, err := load(t, connect(t, broker.Config{Remote: broker.Remote{URL: natstest.Start(t, config).ClientURL()}}))
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", config, err, reason)
		}
	}
	forgetful := streamConfig(3)
	forgetful.MaxAge = time.Hour
	if durable(forgetful, 3) == nil || durable(streamConfig(1), 3) == nil || durable(streamConfig(5), 3) != nil {
		t.Error("an existing stream was misjudged")
	}
}

func BenchmarkCommit(b *testing.B) {
	o := own(b, connect(b, folder(b)))
	changes := make([]cloudvar.Var, 10)
	for i := range changes {
		changes[i] = o.store.Set("game", fmt.Sprint("match.", i, ".handshake"), `"connected"`)
	}
	b.ReportAllocs()
	for b.Loop() {
		check(b, o.Commit(b.Context(), changes, o.store.Rev()))
	}
}

func BenchmarkLoadAMillion(b *testing.B) {
	config := folder(b)
	server := connect(b, config)
	o := own(b, server)
	o.saveAMillion()
	server.Close()
	for b.Loop() {
		server := connect(b, config)
		_, err := load(b, server)
		check(b, err)
		server.Close()
	}
}

func (o owned) saveAMillion() {
	for i := range 1_000_000 {
		o.store.Set("game", fmt.Sprintf("player.%07d.data.save", i), `{"level":12,"gold":3456,"name":"a player"}`)
	}
	check(o.t, o.commit())
}

// A leader that has lost its followers refuses a retry as out of sequence, while the first attempt waits for them.
func TestALostQuorumIsAnOutageAndNotDamage(t *testing.T) {
	t.Parallel()
	servers := natstest.StartCluster(t)
	o := own(t, connect(t, broker.Config{Remote: broker.Remote{URL: servers.URL}}))
	leader := servers.Leader(t, Stream)
	for _, server := range servers.Servers {
		if server != leader {
			server.Shutdown()
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*requestTimeout)
	defer cancel()
	if err := o.Commit(ctx, nil, 0); !errors.Is(err, context.DeadlineExceeded) || !o.journal.refusedSince.IsZero() {
		t.Errorf("got %v, and refusals since %v", err, o.journal.refusedSince)
	}
}
