package duovar

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// Room is the player's stay in a room, which ends with a match or with leaving.
type Room struct {
	c      *Client
	search *search
	roster Roster
	// changes counts the rosters so far.
	changes int
}

// Roster is the state of a room.
type Roster struct {
	Code string
	// Host is a player's id.
	Host     string
	Players  []string
	Profiles []json.RawMessage
	Size     int
	Private  bool
	// Starts is set while a full room counts down.
	Starts time.Duration
	Begun  bool
}

// CreateRoom makes a room with the player as its host.
func (c *Client) CreateRoom(ctx context.Context, with ...Option) (*Room, error) {
	o := c.options.with(with)
	o.wanted.Op = wire.OpCreate
	return c.enter(ctx, &o.wanted, o)
}

// JoinRoom enters the room with this code, leaving any line or other room.
func (c *Client) JoinRoom(ctx context.Context, code string, with ...Option) (*Room, error) {
	o := c.options.with(with)
	return c.enter(ctx, &wire.Request{Op: wire.OpJoin, Code: code, Rating: o.wanted.Rating}, o)
}

func (c *Client) enter(ctx context.Context, request *wire.Request, o options) (*Room, error) {
	body, err := encode(request, o.err)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &Room{c: c, search: &search{accept: o.accept}}
	var refusal error
	abandoned := false
	call := c.begin(request.Op, body, func(_ *wire.OK, err error) {
		if refusal = err; err == nil && c.roster == nil {
			refusal = ErrTimedOut
		}
		if refusal != nil {
			return
		}
		if c.room != nil && c.room.roster.Code == c.roster.Code && !abandoned {
			r = c.room
			return
		}
		offer := c.offer
		c.endSearch(nil, ErrLeft)
		c.search, c.room, c.offer, r.search.placedOn = r.search, r, offer, c.conn
		r.update(c.roster)
		if abandoned {
			c.giveUp(r.search, ErrLeft)
		}
		c.answerOffer()
	})
	if err := c.await(ctx, func() bool { return call.over }); err != nil {
		abandoned = true
		return nil, err
	}
	if refusal != nil {
		return nil, refusal
	}
	return r, nil
}

func (c *Client) onRoom(e *wire.Room) {
	c.roster = e
	c.offerFellThrough()
	// While the player is moving, this may already be the next room.
	if c.room != nil && (e.Code == c.room.roster.Code || !c.calls.has(wire.OpJoin) && !c.calls.has(wire.OpCreate)) {
		c.placed()
		c.room.update(e)
	}
}

func (c *Client) onRoomLeft(e *wire.RoomLeft) {
	if c.roster = nil; c.room != nil {
		c.endSearch(nil, reasonError(e.Reason))
	}
}

func (r *Room) update(e *wire.Room) {
	r.roster = Roster{e.Code, e.Host, e.Players, rawMessages(e.Profiles), e.Size, e.Private, milliseconds(e.StartsMS), e.Begun}
	r.changes++
}

// Roster returns the room's latest state.
func (r *Room) Roster() Roster {
	r.c.mu.Lock()
	defer r.c.mu.Unlock()
	return r.roster
}

// Rosters yields the latest state, and again after each change, until the stay or ctx ends.
func (r *Room) Rosters(ctx context.Context) iter.Seq[Roster] {
	return func(yield func(Roster) bool) {
		for seen := 0; ; {
			r.c.mu.Lock()
			_ = r.c.await(ctx, func() bool { return r.changes > seen || r.search.over() })
			roster, changed := r.roster, r.changes > seen
			seen = r.changes
			r.c.mu.Unlock()
			if !changed || !yield(roster) {
				return
			}
		}
	}
}

// Match waits for the room's match, or says why the player is out of the room, such as [ErrKicked].
// If ctx ends first, the player stays.
func (r *Room) Match(ctx context.Context) (*Match, error) {
	defer r.c.statuses.catchUp(ctx.Done())
	r.c.mu.Lock()
	defer r.c.mu.Unlock()
	if err := r.c.await(ctx, r.search.over); err != nil {
		return nil, err
	}
	return r.search.match, r.search.err
}

// Begin starts the match now, or puts a public room that is not full in line. Host only.
func (r *Room) Begin(ctx context.Context) error { return r.ask(ctx, &wire.Request{Op: wire.OpBegin}) }

// SetPrivate hides the room from the lobby, under a new code, or shows it. Host only.
func (r *Room) SetPrivate(ctx context.Context, private bool) error {
	return r.ask(ctx, &wire.Request{Op: wire.OpPrivacy, Private: &private})
}

// Kick removes a player for good. Host only.
func (r *Room) Kick(ctx context.Context, player string) error {
	return r.ask(ctx, &wire.Request{Op: wire.OpKick, Player: player})
}

// Leave leaves the room. It does nothing once the stay has ended, so it can be deferred.
func (r *Room) Leave(ctx context.Context) error {
	c := r.c
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.search.over() {
		return nil
	}
	c.giveUp(r.search, ErrLeft)
	return c.await(ctx, func() bool { return !c.calls.has(wire.OpLeave) })
}

// ask keeps a request meant for this room from reaching the player's next.
func (r *Room) ask(ctx context.Context, request *wire.Request) error {
	r.c.mu.Lock()
	over := r.search.err
	if r.search.match != nil {
		over = ErrStarted
	}
	r.c.mu.Unlock()
	_, err := r.c.request(ctx, request, over)
	return err
}
