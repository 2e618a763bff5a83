package duovar_test

import (
	"iter"
	"strings"
	"testing"

	duovar "github.com/duovar/duovar/clients/go"
)

func (r *rig) entered(room *duovar.Room, err error) *duovar.Room {
	r.Helper()
	r.ok(err)
	return room
}

func (r *rig) rosterBecomes(room *duovar.Room, fits func(duovar.Roster) bool) {
	r.Helper()
	for roster := range room.Rosters(r.ctx) {
		if fits(roster) {
			return
		}
	}
	r.Fatalf("the roster ended as %+v", room.Roster())
}

func TestRoom(t *testing.T) {
	r := start(t)
	network := r.proxy(r.URL)
	host, friend, pest := r.dial(r.URL), r.dial(network.URL), r.dial(r.URL)
	hosted := r.entered(host.CreateRoom(r.ctx, duovar.WithSize(4), duovar.WithPrivate()))
	code := hosted.Roster().Code
	r.is(second(friend.JoinRoom(r.ctx, "nowhere")), duovar.ErrNotFound)

	inLine := friend.queue()
	friend.hears(duovar.Queued)
	joined := r.entered(friend.JoinRoom(r.ctx, strings.ToLower(code)))
	r.is(second(inLine()), duovar.ErrLeft)
	r.is(joined.Begin(r.ctx), duovar.ErrNotHost)
	r.is(second(friend.Queue(r.ctx)), duovar.ErrInRoom)

	unwanted := r.entered(pest.JoinRoom(r.ctx, code))
	r.rosterBecomes(hosted, func(roster duovar.Roster) bool { return len(roster.Players) == 3 })
	r.ok(hosted.Kick(r.ctx, pest.Player()))
	r.is(second(unwanted.Match(r.ctx)), duovar.ErrKicked)

	network.cut()
	friend.hears(duovar.Reconnected)
	r.ok(hosted.Begin(r.ctx))
	a, err := hosted.Match(r.ctx)
	r.ok(err)
	b, err := joined.Match(r.ctx)
	r.ok(err)
	r.ok(joined.Leave(r.ctx))
	r.ok(a.Send(r.ctx, "hi"))
	equal(r, string(r.receive(b).Data), `"hi"`)
}

func TestMovingRoomsHandsOverTheOldOne(t *testing.T) {
	r := start(t)
	mover, stayer := r.dial(r.URL), r.dial(r.URL)
	old := r.entered(mover.CreateRoom(r.ctx, duovar.WithSize(4)))
	stayed := r.entered(stayer.JoinRoom(r.ctx, old.Roster().Code))
	code := r.entered(r.dial(r.URL).CreateRoom(r.ctx, duovar.WithSize(4))).Roster().Code
	equal(r, r.entered(mover.JoinRoom(r.ctx, code)).Roster().Code, code)
	r.is(second(old.Match(r.ctx)), duovar.ErrLeft)
	r.is(old.Begin(r.ctx), duovar.ErrLeft)
	r.rosterBecomes(stayed, func(roster duovar.Roster) bool { return roster.Host == stayer.Player() })
}

func TestLobby(t *testing.T) {
	r := start(t)
	first := r.entered(r.dial(r.URL).CreateRoom(r.ctx))
	browser := r.dial(r.URL)
	next, stop := iter.Pull2(browser.Lobby(r.ctx))
	defer stop()
	shows := func(rooms ...*duovar.Room) {
		r.Helper()
		listings, err, _ := next()
		r.ok(err)
		equal(r, len(listings), len(rooms))
		for i, room := range rooms {
			equal(r, listings[i].Code, room.Roster().Code)
		}
	}
	shows(first)
	younger := r.entered(r.dial(r.URL).CreateRoom(r.ctx))
	shows(first, younger)
	r.ok(first.SetPrivate(r.ctx, true))
	shows(younger)

	var codes string
	for listing, err := range browser.Rooms(r.ctx) {
		r.ok(err)
		codes += listing.Code
	}
	equal(r, codes, younger.Roster().Code)
	r.ok(younger.Leave(r.ctx))
	shows()
}
