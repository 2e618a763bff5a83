package gateway

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

// Beats are not in the store, so the gateway itself serves those who get or watch them.

const (
	// beatWait is how long get waits to hear the beat of a player who may be at another gateway.
	beatWait = heartbeat.Interval * 3 / 2
	// followFor is how long a game's beats are followed after a get.
	followFor = 10 * time.Second
	// smallGame is the most players whose beats are listed for one watch.
	smallGame = 128
)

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

// showBeats gives a new watch the present beats: of the player that it names, or of all in a small game.
// Others arrive as they change, which for a living player is within a second.
func (s *Session) showBeats(prefix string) {
	named, _, _ := strings.Cut(strings.TrimPrefix(prefix, "player."), ".")
	players := []string{named}
	if len(s.game.players) <= smallGame {
		players = slices.Sorted(maps.Keys(s.game.players))
	}
	for _, player := range players {
		if here := s.game.players[player]; here != nil && here.echoed && strings.HasPrefix(beatName(player), prefix) {
			s.tell(&wire.Var{Name: beatName(player), Value: beatValue(here.value)})
		}
	}
}
