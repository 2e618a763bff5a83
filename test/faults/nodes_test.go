//go:build linux

package faults

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/duovar/duovar/internal/natstest"
)

func TestSeveralNodes(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	t.Run("two queue at one instant on different nodes", func(t *testing.T) { queueAtOnce(t, s) })
	t.Run("eight play in lockstep and one is killed", func(t *testing.T) { playLockstep(t, s.urls) })
	t.Run("a dead node's ghosts leave", func(t *testing.T) { buryGhosts(t, owner(s), standby(s).url()) })
}

func queueAtOnce(t *testing.T, s *site) {
	clients := dialAll(t, 3, s.urls, "instant")
	rounds := sized(30, 1000)
	for round := range rounds {
		ctx := patiently(t)
		matches, err := queueBoth(ctx, clients[round%3], clients[(round+1)%3])
		check(t, err)
		if a, b := matches[0], matches[1]; a.ID != b.ID || a.Seat == b.Seat || !slices.Equal(a.Players, b.Players) {
			t.Fatalf("round %d gave two matches: %+v and %+v", round, a, b)
		}
		together(t, 2, func(i int) error { return matches[i].Leave(ctx) })
	}
	tickets, err := clients[0].Get(patiently(t), "queue.default.next_ticket")
	if string(tickets.Value) != fmt.Sprint(2*rounds) {
		t.Errorf("%d pairs drew %s tickets (%v)", rounds, tickets.Value, err)
	}
}

// buryGhosts kills a node whose players know no other.
func buryGhosts(t *testing.T, victim *process, living string) {
	hosts, ctx := dialAll(t, 4, []string{living, victim.url()}, "ghosts"), patiently(t)
	var codes []string
	for _, host := range hosts {
		room, err := host.CreateRoom(ctx)
		check(t, err)
		codes = append(codes, room.Roster().Code)
	}
	awaitOnline := func(want string) {
		natstest.Await(t, want+" online", func() bool {
			online, err := hosts[0].Get(ctx, "online")
			return err == nil && string(online.Value) == want
		})
	}
	awaitOnline("4")

	victim.kill()
	start := time.Now()
	awaitOnline("2")
	t.Logf("ghosts left the online count after %v", time.Since(start).Round(time.Millisecond))
	for lobby, err := range hosts[0].Lobby(ctx) {
		check(t, err)
		if len(lobby) <= 2 {
			if len(lobby) < 2 || lobby[0].Code != codes[0] || lobby[1].Code != codes[2] {
				t.Errorf("the lobby has %+v, want the first and third of %q", lobby, codes)
			}
			break
		}
	}
	t.Logf("ghosts left the lobby after %v", time.Since(start).Round(time.Millisecond))
}
