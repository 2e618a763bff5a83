package owner

import (
	"cmp"
	"math"
	"strconv"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/internal/vars"
	"github.com/duovar/duovar/pairing"
)

func (o *Owner) perform(s *session, r *wire.Request) (wire.OK, *wire.Error) {
	if vars.Handles(r.Op) || r.Op == wire.OpRooms {
		return o.lookUp(s.game, s.viewer(), r)
	}
	if s.player == nil {
		return wire.OK{}, wire.Errorf(wire.CodeForbidden, "this connection can only use variables")
	}
	if err := s.checkLapse(r.Op); err != nil {
		return wire.OK{}, err
	}
	return wire.OK{}, o.play(s, r)
}

// lookUp serves the requests that need no player.
func (o *Owner) lookUp(game string, viewer cloudvar.Viewer, r *wire.Request) (wire.OK, *wire.Error) {
	if r.Op != wire.OpRooms {
		o.rules.Publish()
		return o.vars.Do(game, viewer, r)
	}
	after, err := strconv.ParseUint(cmp.Or(r.After, "0"), 10, 63)
	if err != nil {
		return wire.OK{}, wire.Errorf(wire.CodeBadRequest, "after must be the next of an earlier page")
	}
	// Each room has a profile, so a tenth of the usual limit keeps the page about as large as a frame.
	page, more := o.rules.Rooms(game, after, min(vars.PageLimit(r), wire.MaxPage/10))
	ok := wire.OK{Rooms: page}
	if more {
		ok.Next = strconv.FormatUint(page[len(page)-1].Order, 10)
	}
	return ok, nil
}

func (o *Owner) play(s *session, r *wire.Request) *wire.Error {
	p, rules := s.player, o.rules
	wish, err := wishOf(s, r)
	switch {
	case err != nil:
		return err
	case r.Match == "" && (r.Op == wire.OpReady || r.Op == wire.OpRematch):
		return needs(r, "match")
	case r.Code == "" && r.Op == wire.OpJoin:
		return needs(r, "code")
	case r.Private == nil && r.Op == wire.OpPrivacy:
		return needs(r, "private")
	}
	switch r.Op {
	case wire.OpQueue:
		return rules.Queue(p, wish)
	case wire.OpReady:
		rules.Ready(p, r.Match)
		return nil
	case wire.OpLeave:
		return rules.Leave(p, r.Match)
	case wire.OpRematch:
		return rules.Rematch(p, r.Match)
	case wire.OpCreate:
		return rules.Create(p, wish, r.Private != nil && *r.Private)
	case wire.OpJoin:
		return rules.Join(p, r.Code, wish.Rating)
	case wire.OpBegin:
		return rules.Begin(p)
	case wire.OpPrivacy:
		return rules.SetPrivate(p, *r.Private)
	case wire.OpKick:
		return rules.Kick(p, r.Player)
	}
	return wire.Errorf(wire.CodeUnknownOp, "there is no op %.40q; try queue, ready, send, leave, get, set or watch", r.Op)
}

func needs(r *wire.Request, field string) *wire.Error {
	return wire.Errorf(wire.CodeBadRequest, "%s needs the field %q", r.Op, field)
}

func wishOf(s *session, r *wire.Request) (pairing.Wish, *wire.Error) {
	wish := pairing.Wish{Queue: r.Queue}
	if r.Size != nil {
		wish.Size = new(int(min(*r.Size, wire.MaxSeats+1)))
	}
	if rating := cmp.Or(s.Rating, r.Rating); rating != nil {
		if wish.Rating = *rating; math.Abs(*rating) > identity.MaxRating {
			return wish, wire.Errorf(wire.CodeBadRequest, "rating must be between -%.0f and %.0f", identity.MaxRating, identity.MaxRating)
		}
	}
	if r.Value != nil && (r.Op == wire.OpQueue || r.Op == wire.OpCreate) {
		var value string
		if wire.Unmarshal(r.Value, &value) != nil {
			return wish, wire.Errorf(wire.CodeBadRequest, "value must be a string")
		}
		wish.Value = value
	}
	return wish, nil
}
