package owner

import (
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/identity"
)

const (
	// A ban is a variable that holds its reason, and expires with it.
	banPrefix = cloudvar.InternalPrefix + "ban."
	maxReason = 256
)

// moderate removes, bans, unbans or erases a player.
func (o *Owner) moderate(game string, r *wire.AdminRequest) (ok wire.AdminOK, _ *wire.Error) {
	switch {
	case !identity.IsPlayer(r.Player):
		return ok, wire.Errorf(wire.CodeBadName, "%.140q is no player's id: give a guest's UUID, or an account's id such as %.140s",
			r.Player, identity.PlayerOf(strings.TrimPrefix(r.Player, "@")))
	case len(r.Reason) > maxReason:
		return ok, wire.Errorf(wire.CodeTooLarge, "reason may be at most %d bytes", maxReason)
	}
	s, ban := o.sessions[playerKey{game, r.Player}], wire.Ban{Reason: r.Reason}
	switch r.Op {
	case wire.OpRemove:
		if ok.Removed = o.remove(s, dismissal("removed", ban)); !ok.Removed {
			return ok, wire.Errorf(wire.CodeNotFound, "that player is not in this game now")
		}
	case wire.OpBan:
		if err := o.Settings.Admits(game); err != nil {
			return ok, err
		}
		if r.TTL > 0 {
			ban.Until = o.Now().UnixMilli() + int64(r.TTL)
		}
		o.store.SetUntil(game, banPrefix+r.Player, wire.MarshalString(r.Reason), ban.Until)
		ok.Removed = o.remove(s, dismissal("banned", ban))
	case wire.OpUnban:
		if !o.store.Delete(game, banPrefix+r.Player) {
			return ok, wire.Errorf(wire.CodeNotFound, "that player is not banned from this game")
		}
	case wire.OpErase:
		if ok.Removed = o.remove(s, dismissal("removed", ban)); s != nil {
			o.forget(s)
		}
		before := o.store.Len()
		o.store.DeleteAll(game, cloudvar.PlayerPrefix(r.Player))
		ok.Deleted = before - o.store.Len()
	}
	return ok, nil
}

// remove takes a player out of their place and closes their connection, and reports whether they had either.
func (o *Owner) remove(s *session, why *wire.Error) bool {
	if s == nil {
		return false
	}
	found := s.Open || s.player != nil && s.player.Place() != ""
	s.Admission = nil
	o.touch(s)
	if s.Open {
		o.note(s.gateway, closing(s.Conn, wire.CloseForbidden, why))
		o.part(s)
		o.remember(s)
	}
	if s.player != nil {
		o.rules.Remove(s.player)
		o.settle()
	}
	return found
}

func (o *Owner) banOf(game, player string) (wire.Ban, bool) {
	v, found := o.store.Get(game, banPrefix+player)
	if !found || v.Expired(o.Now().UnixMilli()) {
		return wire.Ban{}, false
	}
	ban := wire.Ban{Player: player, Until: v.Expires}
	_ = wire.Unmarshal([]byte(v.Value), &ban.Reason) // a ban stands without one
	return ban, true
}

func dismissal(what string, ban wire.Ban) *wire.Error {
	if ban.Until != 0 {
		what += " until " + time.UnixMilli(ban.Until).UTC().Format("2006-01-02 15:04 UTC")
	}
	if ban.Reason != "" {
		what += ": " + ban.Reason
	}
	return wire.Errorf(wire.CodeForbidden, "you were %s", what)
}
