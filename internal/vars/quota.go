package vars

import (
	"slices"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/internal/settings"
)

// account is a set of variables that has a quota.
type account struct {
	kind        accountKind
	game, owner string
}

type accountKind uint8

const (
	ofPlayer accountKind = iota
	ofMatch
	// ofGuests is the private data of all a game's guests. Anyone can become any number of them, so they get half of the game's quota.
	ofGuests
	ofGame
	ofUnlisted
	ofAll
)

var accountNames = [...]string{"this player", "this match", "this game's guests", "this game", "games that the settings do not list", "this server"}

type usage struct{ variables, bytes int }

func (u usage) plus(other usage) usage {
	return usage{u.variables + other.variables, u.bytes + other.bytes}
}

func growth(old, changed cloudvar.Var) (u usage) {
	if !old.Deleted() {
		u = usage{-1, -old.Size()}
	}
	if !changed.Deleted() {
		u = u.plus(usage{1, changed.Size()})
	}
	return u
}

// accounts appends those that a variable counts against.
func (s *Service) accounts(list []account, game, name string) []account {
	switch scope, owner := cloudvar.ScopeOf(name); scope {
	case cloudvar.Player:
		if list = append(list, account{ofPlayer, game, owner}); identity.IsGuest(owner) && s.Settings.Listed(game) {
			list = append(list, account{kind: ofGuests, game: game})
		}
	case cloudvar.Match:
		list = append(list, account{ofMatch, game, owner})
	case cloudvar.Shared:
	default:
		return list
	}
	if list = append(list, account{kind: ofGame, game: game}); !s.Settings.Listed(game) {
		list = append(list, account{kind: ofUnlisted})
	}
	return append(list, account{kind: ofAll})
}

func (s *Service) quota(a account) settings.Quota {
	limits := &s.Settings.Limits
	half := settings.Quota{Variables: (limits.Game.Variables + 1) / 2, Bytes: (limits.Game.Bytes + 1) / 2}
	return [...]settings.Quota{limits.Player, limits.Match, half, limits.Game, limits.Unlisted, limits.Total}[a.kind]
}

func (s *Service) count(old, changed cloudvar.Var) {
	grown := growth(old, changed)
	if grown.variables != 0 {
		s.countQueue(changed)
	}
	for _, a := range s.accounts(make([]account, 0, ofAll), changed.Game, changed.Name) {
		if total := s.usage[a].plus(grown); total.variables == 0 {
			delete(s.usage, a)
		} else {
			s.usage[a] = total
		}
	}
}

// checkQuotas refuses drafts that grow an account past its quota. Shrinking is always allowed.
func (s *Service) checkQuotas(game string, drafts []draft) *wire.Error {
	touched, grown := make([]account, 0, ofAll), make([]usage, 0, ofAll)
	for _, d := range drafts {
		if !d.written {
			continue
		}
		for _, a := range s.accounts(make([]account, 0, ofAll), game, d.next.Name) {
			i := slices.Index(touched, a)
			if i < 0 {
				i, touched, grown = len(touched), append(touched, a), append(grown, usage{})
			}
			grown[i] = grown[i].plus(growth(d.saved, d.next))
		}
	}
	for i, a := range touched {
		switch quota, total := s.quota(a), s.usage[a].plus(grown[i]); {
		case grown[i].variables > 0 && quota.Variables > 0 && total.variables > quota.Variables:
			return overQuota(a, quota.Variables, "variables")
		case grown[i].bytes > 0 && quota.Bytes > 0 && total.bytes > quota.Bytes:
			return overQuota(a, quota.Bytes, "bytes")
		}
	}
	return nil
}

func overQuota(a account, limit int, unit string) *wire.Error {
	return wire.Errorf(wire.CodeQuota, "the quota of %s is %d %s: delete some variables, or raise it in the settings", accountNames[a.kind], limit, unit)
}
