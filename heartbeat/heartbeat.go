// Package heartbeat judges one connection by the alternating beat. Time is an argument.
package heartbeat

import "time"

const (
	// Interval is the time between beats.
	Interval = time.Second
	// Silence is how long a connection may say nothing before it is offline.
	Silence = 2 * time.Second
)

// Presence is what others are told about a player.
type Presence uint8

// The states of presence.
const (
	Present Presence = iota
	Away
	Offline
)

func (p Presence) String() string { return [...]string{"present", "away", "offline"}[p] }

// Pulse is the heartbeat of one connection.
type Pulse struct {
	heard, sent time.Duration
	flipped     bool
	playing     bool
	away        bool
}

// Start returns the pulse of a connection that has just spoken.
func Start(now time.Duration) Pulse { return Pulse{heard: now, sent: now} }

// Advance brings all beats forward by part of an Interval.
func (p *Pulse) Advance(by time.Duration) { p.sent -= by }

// Hear notes a frame from the client. Any frame shows life.
func (p *Pulse) Hear(now time.Duration) { p.heard = now }

// SetAway notes that the client's page was hidden or shown.
func (p *Pulse) SetAway(away bool) { p.away = away }

// SetPlaying switches between the beats 0, 1 and the beats 2, 3, starting with the lower.
func (p *Pulse) SetPlaying(playing bool) {
	if p.playing != playing {
		p.playing, p.flipped = playing, false
	}
}

// Due reports whether it is time for a beat.
func (p *Pulse) Due(now time.Duration) bool { return now-p.sent >= Interval }

// Beat returns the value to send now. It repeats until it is echoed.
func (p *Pulse) Beat(now time.Duration) int {
	// Keeping the phase stops late ticks from adding up to a slower beat.
	if late := now - p.sent - Interval; late >= 0 {
		p.sent = now - late%Interval
	}
	return p.value()
}

// Echo reports whether v is the awaited value, and if so flips to the other.
func (p *Pulse) Echo(v int) bool {
	if v != p.value() {
		return false
	}
	p.flipped = !p.flipped
	return true
}

// Silent is the time since the last frame.
func (p *Pulse) Silent(now time.Duration) time.Duration { return now - p.heard }

// Presence judges the connection.
func (p *Pulse) Presence(now time.Duration) Presence {
	switch {
	case p.Silent(now) >= Silence:
		return Offline
	case p.away:
		return Away
	}
	return Present
}

func (p *Pulse) value() int {
	v := 0
	if p.playing {
		v = 2
	}
	if p.flipped {
		v++
	}
	return v
}
