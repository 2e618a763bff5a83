package census

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/pairing"
)

// A rank is a text that sorts listed games first, then the busiest, then by name. It ends with the name.
func rank(listed bool, online int, game string) string {
	class := "1"
	if listed {
		class = "0"
	}
	return fmt.Sprintf("%s%08x %s", class, math.MaxInt32-online, game)
}

// GameOf returns the game that has a rank.
func GameOf(rank string) string {
	_, game, _ := strings.Cut(rank, " ")
	return game
}

func (c *Census) rerank(game string, was, is int) {
	if c.settings.Listed(game) {
		return
	}
	c.busy.Delete(rank(false, was, game))
	if is > 0 {
		c.busy.Insert(rank(false, is, game))
	}
}

// Ranks yields, in order, the ranks of the games that follow the rank after. Only the listed games are sorted anew.
func (c *Census) Ranks(store *cloudvar.Store, after string) iter.Seq[string] {
	online := func(game string) int {
		v, _ := store.Get(game, pairing.OnlineName)
		return number(v)
	}
	return func(yield func(string) bool) {
		var listed []string
		for game := range c.settings.Games {
			listed = append(listed, rank(true, online(game), game))
		}
		slices.Sort(listed)
		for _, r := range listed {
			if r > after && !yield(r) {
				return
			}
		}
		more := true
		c.busy.Ascend(after+"\x00", func(r string) bool {
			more = yield(r)
			return more
		})
		if !more {
			return
		}
		lastIdle := ""
		if after > rank(false, 0, "") {
			lastIdle = GameOf(after)
		}
		for game := range store.GamesFrom("", lastIdle+"\x00") {
			if !c.settings.Listed(game) && online(game) == 0 && !yield(rank(false, 0, game)) {
				return
			}
		}
	}
}
