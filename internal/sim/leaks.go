package sim

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/vars"
)

// checkNothingLeft waits for the store and the nodes' memory to forget the players.
func (s *sim) checkNothingLeft() {
	const promised, step = 10 * time.Minute, 10 * time.Second
	s.Doze()
	for _, g := range s.gameServers {
		g.Die()
	}
	// Sessions are kept for minutes, and waiting for them costs as much as all the rest of a run.
	thorough := s.seed%4 == 0
	left := s.leftover(thorough)
	for end := s.Now() + promised; left != "" && s.Now() < end && s.sound(); left = s.leftover(thorough) {
		s.pass(step)
	}
	if left != "" {
		s.broke(NoLeak, "ten minutes after everyone left, %s", left)
	}
}

func (s *sim) leftover(sessions bool) string {
	for v := range s.Saved.All() {
		if !lasting(v) && (sessions || !ofSession(v)) {
			return fmt.Sprintf("the store has %s = %s", v.Name, v.Value)
		}
	}
	for _, n := range s.Nodes {
		if n.Following() > 0 {
			return fmt.Sprintf("%v follows %d subjects", n, n.Following())
		}
		if path := s.findPlayer(reflect.ValueOf(n.Gateway()), map[uintptr]bool{}); path != "" {
			return fmt.Sprintf("%v's gateway%s", n, path)
		}
	}
	if !sessions {
		return ""
	}
	if path := s.findPlayer(reflect.ValueOf(s.Owner()), map[uintptr]bool{}); path != "" {
		return "the owner" + path
	}
	return ""
}

// lasting reports whether a variable is meant to outlive the players.
func lasting(v cloudvar.Var) bool {
	scope, _ := cloudvar.ScopeOf(v.Name)
	return v.Game == "" || scope == cloudvar.Shared || scope == cloudvar.Player || strings.HasPrefix(v.Name, "queue.")
}

func ofSession(v cloudvar.Var) bool {
	return v.Name == "online" || strings.HasPrefix(v.Name, "_session.") || strings.HasPrefix(v.Name, "_player.")
}

// findPlayer walks through memory, and returns the path to the id of any player or match.
func (s *sim) findPlayer(v reflect.Value, seen map[uintptr]bool) string {
	inside := func(step string, part reflect.Value) string {
		if path := s.findPlayer(part, seen); path != "" {
			return step + path
		}
		return ""
	}
	path := ""
	switch v.Kind() {
	case reflect.String:
		if id := v.String(); s.byID[id] != nil || s.ledger.matches[id] != nil {
			return " still holds " + id
		}
	case reflect.Pointer:
		// These two rightly name the players who have saved variables.
		saves := v.Type() == reflect.TypeFor[*cloudvar.Store]() || v.Type() == reflect.TypeFor[*vars.Service]() && s.habits.variables > 0
		if !v.IsNil() && !seen[v.Pointer()] && !saves {
			seen[v.Pointer()] = true
			return inside("", v.Elem())
		}
	case reflect.Interface:
		return inside("", v.Elem())
	case reflect.Struct:
		// A request that is kept is one buffer, reused.
		for i := 0; i < v.NumField() && path == "" && v.Type() != reflect.TypeFor[wire.Request](); i++ {
			path = inside("."+v.Type().Field(i).Name, v.Field(i))
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && path == "" && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			path = inside("[]", v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); path == "" && entry.Next(); {
			if path = inside("[]", entry.Key()); path == "" {
				path = inside("[]", entry.Value())
			}
		}
	default:
	}
	return path
}
