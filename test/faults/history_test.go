//go:build linux

package faults

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/natstest"
)

func historyFlags(t *testing.T) []string {
	file := filepath.Join(t.TempDir(), "duovar.yaml")
	check(t, os.WriteFile(file, []byte("games: {series: {history: true}}"), 0o600))
	return []string{"--config", file}
}

// startSeries has two players play one match after another. finish requires the history to be just what they saw.
func startSeries(t *testing.T, urls ...string) (finish func(admin *nats.Conn)) {
	players := dialAll(t, 2, urls, "series", urls...)
	var enough atomic.Bool
	var want []string
	failed := make(chan error, 1)
	go func() {
		defer close(failed)
		for pace := time.Tick(thinkTime); !enough.Load() || len(want) == 0; <-pace {
			match, err := playOnce(t, players)
			if err != nil {
				failed <- err
				return
			}
			want = append(want, wire.MatchStarted+" "+match, wire.MatchEnded+" "+match)
		}
	}()
	return func(admin *nats.Conn) {
		t.Helper()
		enough.Store(true)
		select {
		case err := <-failed:
			check(t, err)
		case <-time.After(patience):
			t.Fatal("the last match of the series does not end")
		}
		got := readHistory(t, admin, want[len(want)-1])
		if t.Logf("the players saw %d match events, and the history has %d", len(want), len(got)); !slices.Equal(got, want) {
			t.Error("they differ")
		}
	}
}

// playOnce ends the match only when both know of it: a player who hears of its end first queues again.
func playOnce(t *testing.T, players []*duovar.Client) (string, error) {
	matches, err := queueBoth(t.Context(), players[0], players[1])
	if err != nil {
		return "", err
	}
	if err := matches[0].Leave(t.Context()); err != nil {
		return "", err
	}
	<-matches[1].Done()
	return matches[0].ID, nil
}

func readHistory(t *testing.T, admin *nats.Conn, last string) (events []string) {
	var at wire.HistoryRequest
	natstest.Await(t, "the history's last event", func() bool {
		page := wire.History{Next: at.After}
		if reply, err := admin.Request("duovar-admin.series.history", wire.Marshal(at), 5*time.Second); err == nil {
			check(t, wire.Unmarshal(reply.Data, &page))
		}
		for _, event := range page.Events {
			events = append(events, event.Ev+" "+event.Match)
		}
		at.After = page.Next
		return slices.Contains(events, last)
	})
	return events
}

func TestTheHistoryThroughKillsOfASingleServer(t *testing.T) {
	t.Parallel()
	server, data := serveAlone(t, historyFlags(t)...)
	finish := startSeries(t, server.url())
	for range sized(4, 40) {
		<-time.After(rand.N(time.Second))
		server.kill()
		server.restart()
	}
	remote, err := broker.Admin(data)
	check(t, err)
	admin, err := remote.Connect()
	check(t, err)
	defer admin.Close()
	finish(admin)
}
