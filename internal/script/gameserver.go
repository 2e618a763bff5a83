package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/world"
)

var errGameServerUsage = errors.New(`write "gameserver NAME" and then "starts [CAPACITY]", "hangs", "dies", "finishes M1" or "holds [M1, M2]"`)

func (s *Script) parseGameServer(words []string) (func(*run) error, error) {
	words, within, err := cutDuration(words, "within")
	if err != nil || len(words) < 2 || len(words) > 3 || !playerName.MatchString(words[0]) {
		return nil, cmp.Or(err, errGameServerUsage)
	}
	name, verb := words[0], words[1]
	var argument any
	if len(words) == 3 {
		if argument, err = parseValue(words[2]); err != nil {
			return nil, err
		}
	}
	if verb == "starts" {
		s.gameServers = append(s.gameServers, name)
	} else if !slices.Contains(s.gameServers, name) {
		return nil, fmt.Errorf("no line before this one starts the game server %s", name)
	}
	step := gameServerStep(verb, argument, within)
	if step == nil {
		return nil, errGameServerUsage
	}
	s.expects = s.expects || verb == "holds"
	return func(r *run) error {
		if r.world == nil {
			return notLive("a script's game servers exist only in virtual time")
		}
		if verb != "holds" {
			r.note(strings.Join(words, " "))
		}
		return step(r, r.gameServer(name))
	}, nil
}

// gameServerStep returns nil if the argument does not go with the verb.
func gameServerStep(verb string, argument any, within time.Duration) func(*run, *world.GameServer) error {
	capacity, isNumber := argument.(float64)
	match, isText := argument.(string)
	_, isList := argument.([]any)
	switch {
	case verb == "starts" && (argument == nil || isNumber && capacity >= 1 && capacity <= 1e6):
		return func(_ *run, g *world.GameServer) error { g.Start(max(int(capacity), 1)); return nil }
	case verb == "hangs" && argument == nil:
		return func(_ *run, g *world.GameServer) error { g.Hung = true; return nil }
	case verb == "dies" && argument == nil:
		return func(_ *run, g *world.GameServer) error { g.Die(); return nil }
	case verb == "finishes" && isText:
		return func(r *run, g *world.GameServer) error {
			id, err := r.resolve(match)
			g.Finish(id)
			return err
		}
	case verb == "holds" && isList:
		return func(r *run, g *world.GameServer) error {
			held := func() string { return r.showJSON(wire.MarshalString(g.Rooms)) }
			if !r.await(within, func() bool { return held() == show(argument) }) {
				return &mismatch{expected: "it holds " + show(argument), actual: "it holds " + held()}
			}
			return nil
		}
	}
	return nil
}

func (r *run) gameServer(name string) *world.GameServer {
	if r.gameServers[name] == nil {
		r.gameServers[name] = r.world.NewGameServer(r.game, name)
		r.gameServers[name].Told = func(e *wire.MatchEvent) { r.note(name + " is told to " + e.Ev + " " + r.labels.apply(e.Match)) }
	}
	return r.gameServers[name]
}
