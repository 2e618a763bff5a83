//go:build linux

package faults

import (
	"math/rand/v2"
	"testing"
	"time"

	duovar "github.com/duovar/duovar/clients/go"
)

func TestMatchesThroughKillsOfASingleServer(t *testing.T) {
	t.Parallel()
	server, _ := serveAlone(t)
	f := startTraffic(t, sized(20, 200), server.url())
	for kill := range sized(2, 20) {
		f.survive("a kill and a restart", func() { server.kill(); server.restart() })
		if kill%4 == 1 {
			f.survive("another kill while clients return", func() {
				server.kill()
				server.restart()
				<-time.After(rand.N(200 * time.Millisecond))
				server.kill()
				server.restart()
			})
		}
	}
	f.finish()
}

func TestMatchesThroughTheClustersFaults(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	f := startTraffic(t, sized(12, 200), s.urls...)
	for _, fault := range schedule(killStandby, cutOwner) {
		victim := fault.aim(s)
		f.survive(fault.name, func() { fault.strike(s, victim) })
		f.survive("  and is back", func() { fault.heal(s, victim) })
		f.scatter()
	}
	for _, n := range s.nodes {
		name := "rolling restart, a standby"
		if n == owner(s) {
			name = "rolling restart, the owner"
		}
		f.survive(name, n.stop)
		n.restart()
		f.scatter()
	}
	f.finish()
}

func TestAServerStoppedForTwentySecondsBlamesNobody(t *testing.T) {
	t.Parallel()
	server, _ := serveAlone(t)
	f := startTraffic(t, sized(5, 200), server.url())
	line := joinLine(t, 1, server.url())
	host := dialOne(t, server.url(), "rooms")
	room, err := host.CreateRoom(t.Context(), duovar.WithSize(3))
	check(t, err)

	f.survive("stopped for 20 s", func() {
		server.freeze()
		<-time.After(20 * time.Second)
		server.thaw()
	})
	line.expectSameTickets()
	_, err = dialOne(t, server.url(), "rooms").JoinRoom(t.Context(), room.Roster().Code)
	check(t, err)
	f.finish()
}
