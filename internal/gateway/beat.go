package gateway

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

const (
	// maxFreeEchoes bounds how many echoes a client can save up. Those that answer a beat do not count against its rate.
	maxFreeEchoes = 32
	// beatWait is how long get waits to hear the beat of a player who may be at another gateway.
	beatWait = heartbeat.Interval * 3 / 2
	// followFor is how long a game's beats are followed after a get.
	followFor = 10 * time.Second
)

// beats is a session's beat variable.
type beats struct {
	echoed     bool
	value      int
	freeEchoes int
}

// remoteBeats are the beats of a game's players at other gateways. They are followed only while someone here wants them.
type remoteBeats struct {
	// beatWatches counts the watches that a beat could fit.
	beatWatches int
	wantedUntil time.Duration
	// values is nil while the game is not followed. It holds the latest beats, and older those before.
	values, older map[string]int
	agedAt        time.Duration
	unfollow      func()
}

func beatName(player string) string { return "player." + player + ".beat" }

// beatOwner returns the player whose beat a variable is, or "".
func beatOwner(name string) string {
	rest, isPlayer := strings.CutPrefix(name, "player.")
	if player, field, _ := strings.Cut(rest, "."); isPlayer && field == "beat" {
		return player
	}
	return ""
}

// fitsBeats reports whether a beat's name can start with prefix.
func fitsBeats(prefix string) bool {
	parts := strings.SplitN(prefix, ".", 3)
	return strings.HasPrefix("player", prefix) || parts[0] == "player" && (len(parts) == 2 || strings.HasPrefix("beat", parts[2]))
}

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
	if s.pulse.Echo(int(min(*r.V, 4))) {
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
	frame := wire.Encode(v)
	s.g.publish(wire.VarSubject(wire.PublicRoot, s.game.name, v.Name), frame)
	s.g.changed(s.game, link.Var{Name: v.Name, Frame: frame})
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

// getBeat answers a get of a beat, unless it has to wait for one from another gateway.
func (s *Session) getBeat(r *request) bool {
	player, game := beatOwner(r.Name), s.game
	value, known := game.values[player]
	if !known {
		value, known = game.older[player]
	}
	if here := game.players[player]; here != nil {
		value, known = here.value, here.echoed
	} else if game.wantedUntil = s.g.now + followFor; !known && s.g.now-r.at < beatWait {
		s.g.wantBeats(game)
		return false
	}
	if known {
		s.tell(&wire.OK{ID: r.ID, Value: beatValue(value)})
	} else {
		s.refuse(&r.Request, wire.Errorf(wire.CodeNotFound, "that player has not echoed a beat lately"))
	}
	return true
}

func (g *Gateway) wantBeats(game *game) {
	if game.values == nil && g.config.Follow != nil {
		game.values, g.followed = map[string]int{}, append(g.followed, game)
	}
}

// changeFollows returns the games to start and stop following, which must be done outside the lock.
func (g *Gateway) changeFollows() (start, stop []*game) {
	g.followed = slices.DeleteFunc(g.followed, func(game *game) bool {
		wanted := game.sessions > 0 && (game.beatWatches > 0 || g.now < game.wantedUntil)
		switch {
		case !wanted:
			game.values, game.older, stop = nil, nil, append(stop, game)
		case game.unfollow == nil:
			start = append(start, game)
		case g.now-game.agedAt >= followFor:
			game.values, game.older, game.agedAt = map[string]int{}, game.values, g.now
		}
		return !wanted
	})
	return start, stop
}

// follow is called only by Tick, which is all that touches unfollow.
func (g *Gateway) follow(start, stop []*game) {
	for _, game := range stop {
		if game.unfollow != nil {
			game.unfollow()
			game.unfollow = nil
		}
	}
	for _, game := range start {
		game.unfollow = g.config.Follow(wire.Subject(wire.PublicRoot, game.name, "var.player.*.beat"))
	}
}

func (g *Gateway) deliverBeat(packet link.Packet) {
	var v wire.Var
	name, err := wire.UnescapeToken(strings.Split(packet.Subject, ".")[1])
	if err != nil || wire.Unmarshal(packet.Data, &v) != nil {
		return
	}
	g.lock()
	defer g.unlockAndFlush()
	game, player := g.games[name], beatOwner(v.Name)
	if game == nil || game.values == nil || player == "" || game.players[player] != nil {
		return
	}
	if value, err := strconv.Atoi(string(v.Value)); err == nil {
		game.values[player] = value
	} else {
		delete(game.values, player)
		delete(game.older, player)
	}
	g.changed(game, link.Var{Name: v.Name, Frame: packet.Data})
}
