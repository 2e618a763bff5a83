package gateway

import (
	"strconv"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

// maxFreeEchoes bounds how many echoes a client can save up. Those that answer a beat do not count against its rate.
const maxFreeEchoes = 32

// beats is a session's beat variable.
type beats struct {
	echoed     bool
	value      int
	freeEchoes int
}

func beatName(player string) string { return "player." + player + ".beat" }

func (s *Session) beat() {
	beat := wire.Beat{V: s.pulse.Beat(s.g.now)}
	if s.playing() {
		s.seat.Beat(&beat)
	}
	s.freeEchoes = min(s.freeEchoes+1, maxFreeEchoes)
	s.tell(&beat)
}

func (s *Session) echo(r *wire.Request) {
	// An echo of 0 or 1 was sent before the client knew of this match, so its numbers are about another.
	if s.seat != nil && (*r.V >= 2 || s.ended) {
		s.seat.Acknowledge(r.Seen, r.Turn)
	}
	if s.pulse.Echo(int(*r.V)) {
		s.echoed, s.value = true, int(*r.V)
		s.publishBeat(&wire.Var{Value: beatValue(s.value)})
	}
}

func beatValue(v int) wire.Raw { return strconv.AppendInt(nil, int64(v), 10) }

func (s *Session) retireBeat() {
	if s.echoed {
		s.publishBeat(&wire.Var{Deleted: true})
	}
}

func (s *Session) publishBeat(v *wire.Var) {
	v.Name = beatName(s.who.Player)
	if subject := wire.VarSubject(wire.PublicRoot, s.game.name, v.Name); s.g.config.Audience.MayHear(subject) {
		s.g.publish(subject, wire.Encode(v))
	}
	if s.game.beatWatches > 0 {
		s.g.changed(s.game, link.Var{Name: v.Name, Frame: wire.Encode(v)})
	}
}

// judge passes on a change of presence: to the other seats at once, and to the owner for its deadlines.
func (s *Session) judge() {
	presence := s.pulse.Presence(s.g.now)
	if s.closed && s.farewell != link.Left {
		presence = heartbeat.Offline
	}
	if presence == s.presence || s.who.Unseen || s.who.Player == "" || s.removed {
		return
	}
	if len(s.pending) >= 2*maxPending {
		return // a client that flickers during an outage is judged again once there is room
	}
	s.presence = presence
	if s.playing() {
		s.seat.SetPresence(presence)
	}
	if !s.closed {
		s.submit(link.Intent{Kind: link.Status}, pending{})
	}
}
