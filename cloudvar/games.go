package cloudvar

import (
	"iter"
	"strings"
)

// GamesFrom yields, in order, the games that have variables, whose names start with prefix and are not before from.
func (s *Store) GamesFrom(prefix, from string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for next, more := max(prefix, from), true; more; {
			more = false
			s.vars.Ascend(&Var{Game: next}, func(v *Var) bool {
				next, more = v.Game+"\x00", strings.HasPrefix(v.Game, prefix) && yield(v.Game)
				return false
			})
		}
	}
}
