package owner

import (
	"cmp"
	"iter"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/census"
	"github.com/duovar/duovar/pairing"
)

// A page of a survey is closed at this many rows, or bytes.
const (
	surveyRows  = 50
	surveyBytes = 128 << 10
)

// survey returns one page of a list. The store's order is the index, so a page costs the same however long the list.
func (o *Owner) survey(game string, r *wire.AdminRequest) (wire.AdminOK, *wire.Error) {
	o.rules.Save()
	var keys iter.Seq[string]
	var row func(key string) any
	switch {
	case game == noGame && r.Of == "games" && r.Prefix == "":
		keys, row = o.census.Ranks(o.store, r.After), func(rank string) any { return o.gameRow(census.GameOf(rank)) }
	case game == noGame && r.Of == "games":
		keys, row = o.store.GamesFrom(r.Prefix, r.After+"\x00"), o.gameRow
	case game == noGame:
		return wire.AdminOK{}, wire.Errorf(wire.CodeBadRequest, "without a game, of must be games")
	case r.Of == "players":
		keys, row = o.keysUnder(game, sessionPrefix, r), func(id string) any { return o.playerRow(game, id) }
	case r.Of == "bans":
		keys, row = o.keysUnder(game, banPrefix, r), func(id string) any {
			if ban, banned := o.banOf(game, id); banned {
				return ban
			}
			return nil
		}
	default:
		list, known := pairing.Surveys[r.Of]
		if !known {
			return wire.AdminOK{}, wire.Errorf(wire.CodeBadRequest, "of must be queues, rooms, matches, players or bans")
		}
		keys, row = o.keysUnder(game, list.Prefix, r), func(key string) any { return list.Row(o.rules, game, key) }
	}
	ok, size, last := wire.AdminOK{Rows: []wire.Raw{}}, 0, ""
	for key := range keys {
		found := row(key)
		if found == nil {
			continue
		}
		if len(ok.Rows) == surveyRows || size >= surveyBytes {
			ok.Next = last
			break
		}
		text := wire.Marshal(found)
		ok.Rows, size, last = append(ok.Rows, text), size+len(text), key
	}
	return ok, nil
}

func (o *Owner) keysUnder(game, prefix string, r *wire.AdminRequest) iter.Seq[string] {
	return func(yield func(string) bool) {
		for v := range o.store.Scan(game, prefix+r.Prefix, prefix+r.After+"\x00") {
			if !yield(strings.TrimPrefix(v.Name, prefix)) {
				return
			}
		}
	}
}

func (o *Owner) gameRow(game string) any {
	online, rooms := o.rules.Crowd(game)
	return struct {
		Game    string `json:"game"`
		Listed  bool   `json:"listed"`
		Online  int    `json:"online"`
		Matches int    `json:"matches"`
		Rooms   int    `json:"rooms"`
	}{game, o.Settings.Listed(game), online, o.census.Playing(game), rooms}
}

func (o *Owner) playerRow(game, id string) any {
	if p := cmp.Or(o.sessions[playerKey{game, id}], &session{}).player; p != nil {
		return p.Row()
	}
	return nil
}
