package pairing

import (
	"math/rand/v2"
	"strings"
	"unicode"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// codeLetters has no vowels, so a code spells no word, and no digits to mistake for letters.
	codeLetters = "BCDFGHJKLMNPQRSTVWXZ"
	// codeLength gives 25.6 billion codes.
	codeLength = 8
)

func (r *Rules) newCode(room *room) {
	rooms, random := room.queue.game.rooms, rand.New(r.Random)
	code := make([]byte, codeLength)
	for code[0] == 0 || rooms[string(code)] != nil {
		for i := range code {
			code[i] = codeLetters[random.IntN(len(codeLetters))]
		}
	}
	delete(rooms, room.code)
	room.code = string(code)
	rooms[room.code] = room
}

// plainCode undoes what people do to a code when they read it out and type it in.
func plainCode(typed string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || c == '-' {
			return -1
		}
		return unicode.ToUpper(c)
	}, typed)
}

// Rooms returns up to limit of the rooms that anyone may join, oldest first, starting past the Order after.
func (r *Rules) Rooms(game string, after uint64, limit int) (page []wire.Listing, more bool) {
	r.Publish()
	page = []wire.Listing{}
	if g := r.games[game]; g != nil {
		g.lobby.Ascend(&room{number: after + 1}, func(room *room) bool {
			if more = len(page) == limit; !more {
				page = append(page, room.listing())
			}
			return !more
		})
	}
	return page, more
}

func (room *room) listing() wire.Listing {
	return wire.Listing{
		Code: room.code, Queue: room.queue.name, Value: room.value, Players: len(room.members),
		Size: room.size, Profile: room.members[0].profile, Order: room.number,
	}
}

func (room *room) publish(r *Rules) {
	g := room.queue.game
	open := !room.private && !room.begun && len(room.members) > 0 && len(room.members) < room.size
	if room.listedAs != "" && (!open || room.listedAs != room.code) {
		r.Store.Delete(g.name, lobbyName(room.listedAs))
		g.lobby.Delete(room)
		room.listedAs = ""
	}
	if open {
		r.update(g, lobbyName(room.code), wire.MarshalString(room.listing()))
		g.lobby.Set(room)
		room.listedAs = room.code
	}
}
