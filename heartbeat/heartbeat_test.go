package heartbeat

import (
	"slices"
	"testing"
	"time"
)

func TestBeatFlipsOnlyOnceEchoed(t *testing.T) {
	p := Start(0)
	var sent []int
	for second, echo := range []bool{true, true, false, true, true, true, true} {
		p.SetPlaying(second >= 4)
		v := p.Beat(time.Duration(second+1) * Interval)
		if sent = append(sent, v); p.Echo(v^1) || echo && !p.Echo(v) {
			t.Fatalf("beat %d: only the value sent should count as an echo", second)
		}
	}
	if want := []int{0, 1, 0, 0, 2, 3, 2}; !slices.Equal(sent, want) {
		t.Errorf("beats are %v, want %v", sent, want)
	}
}

func TestLateTicksDoNotSlowTheBeat(t *testing.T) {
	p, beats := Start(0), 0
	for now := time.Duration(0); now <= 60*Interval+Tick*2; now += 70 * time.Millisecond {
		if p.Due(now) {
			p.Beat(now)
			beats++
		}
	}
	if beats != 60 {
		t.Errorf("%d beats in a minute", beats)
	}
}

func TestPresence(t *testing.T) {
	p := Start(0)
	p.SetAway(true)
	got := []Presence{p.Presence(Silence - 1), p.Presence(Silence)}
	p.Hear(Silence)
	p.SetAway(false)
	if got = append(got, p.Presence(Silence)); !slices.Equal(got, []Presence{Away, Offline, Present}) {
		t.Errorf("presence went %v", got)
	}
}

func TestClockLeavesOutPauses(t *testing.T) {
	var c Clock
	now := time.Unix(1e9, 0)
	start := c.Read(now)
	ticked := c.Read(now.Add(Tick)) - start
	paused := c.Read(now.Add(time.Minute)) - start
	if ticked != Tick || paused != Tick+longestStep || c.Read(now) != start+paused {
		t.Errorf("a tick took %v, and with a minute's pause %v", ticked, paused)
	}
}
