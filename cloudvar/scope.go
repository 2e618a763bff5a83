package cloudvar

import "strings"

// Scope says whom a variable belongs to. It follows from the name alone.
type Scope int

// The scopes.
const (
	// Protocol variables are written by the server and read by all.
	Protocol Scope = iota
	// Shared variables are read and written by a game's players.
	Shared
	// Player variables belong to one player.
	Player
	// Match variables belong to the players of one match.
	Match
	// Admin variables are written by the server and read by admins.
	Admin
	// Internal variables are the server's own records, which nobody reads.
	Internal
)

// How the names of three scopes start.
const (
	SharedPrefix   = "shared."
	AdminPrefix    = "room."
	InternalPrefix = "_"
)

// PlayerPrefix starts the names of a player's private variables.
func PlayerPrefix(player string) string { return "player." + player + ".data." }

// MatchPrefix starts the names of a match's private variables.
func MatchPrefix(match string) string { return "match." + match + ".data." }

// ScopeOf returns a variable's scope and, for Player and Match, whose it is.
func ScopeOf(name string) (scope Scope, owner string) {
	switch {
	case strings.HasPrefix(name, InternalPrefix):
		return Internal, ""
	case strings.HasPrefix(name, SharedPrefix):
		return Shared, ""
	case strings.HasPrefix(name, AdminPrefix):
		return Admin, ""
	}
	kind, rest, _ := strings.Cut(name, ".")
	owner, rest, _ = strings.Cut(rest, ".")
	switch private := strings.HasPrefix(rest, "data."); {
	case private && kind == "player":
		return Player, owner
	case private && kind == "match":
		return Match, owner
	}
	return Protocol, ""
}

// Viewer is whoever reads or writes. The zero Viewer is the public.
type Viewer struct {
	Player, Match string
	Admin         bool
}

// Reads reports whether v may read a variable. It is the one filter for subjects, listings and watches.
func (v Viewer) Reads(name string) bool {
	switch scope, owner := ScopeOf(name); scope {
	case Protocol, Shared:
		return true
	case Player:
		return v.Admin || owner != "" && owner == v.Player
	case Match:
		return v.Admin || owner != "" && owner == v.Match
	default:
		return v.Admin && scope == Admin
	}
}

// Writes reports whether v may change a variable.
func (v Viewer) Writes(name string) bool {
	scope, _ := ScopeOf(name)
	return (v.Admin || v.Player != "") && (scope == Shared || scope == Player || scope == Match) && v.Reads(name)
}

// Visible calls yield, in order, with the variables that v reads among those of Scan.
// It jumps over the rest, so others' private variables cost a reader nothing.
func (s *Store) Visible(v Viewer, game, prefix, from string, yield func(Var) bool) {
	for more := true; more; {
		more = false
		for found := range s.Scan(game, prefix, from) {
			if !v.Reads(found.Name) {
				from, more = v.pastHidden(found.Name), true
				break
			}
			if !yield(found) {
				return
			}
		}
	}
}

// pastHidden returns the first name after a hidden one that v might read.
func (v Viewer) pastHidden(name string) string {
	const end = "\xff" // sorts after all UTF-8
	switch scope, owner := ScopeOf(name); scope {
	case Player:
		if own := PlayerPrefix(v.Player); own > name {
			return own
		}
		return "player." + end
	case Match:
		return MatchPrefix(owner) + end
	case Admin:
		return AdminPrefix + end
	default:
		return InternalPrefix + end
	}
}
