package gameserver_test

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/duovar/duovar/clients/gameserver"
	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
)

func (r *rig) expectEnd(match *duovar.Match, want error) {
	r.t.Helper()
	if next(r, match.Done()); !errors.Is(match.Err(), want) {
		r.t.Fatalf("the match ended with %v, want %v", match.Err(), want)
	}
}

func (r *rig) expectRoomEnd(room *gameserver.Room, want error) {
	r.t.Helper()
	if next(r, room.Context().Done()); !errors.Is(context.Cause(room.Context()), want) {
		r.t.Fatalf("the room ended with %v, want %v", context.Cause(room.Context()), want)
	}
}

func TestPlayersAreSentToTheirRoom(t *testing.T) {
	r := start(t)
	h := r.host(gameserver.Config{Address: "host", Open: func(room *gameserver.Room) error {
		room.Address += ":9001"
		return nil
	}})
	a, b := r.pair(duovar.WithValue("eu"), duovar.WithProfile("red"))
	room := next(r, h.rooms)
	if room.Match != a.ID || room.Queue != "default" || room.Value != "eu" || room.Seed != a.Seed ||
		!slices.Equal(room.Players, a.Players) || string(room.Profiles[1]) != `"red"` {
		t.Errorf("the room %+v does not describe the match %+v", room, a)
	}
	for _, match := range []*duovar.Match{a, b} {
		seat, err := h.Admit(match.Server.Token)
		if want := (gameserver.Seat{Room: room, Player: match.Client().Player(), Number: match.Seat}); seat != want || match.Server.Address != "host:9001" {
			t.Errorf("got %+v (%v) at %s, want %+v", seat, err, match.Server.Address, want)
		}
	}
	room.Finish()
	r.expectEnd(a, duovar.ErrFinished)
	if _, err := h.Admit(a.Server.Token); !errors.Is(err, gameserver.ErrNoRoom) {
		t.Errorf("after the match, its token gives %v", err)
	}
	r.pair() // in the server's only room
}

func TestIdleRoomsArePreferred(t *testing.T) {
	r := start(t)
	r.host(gameserver.Config{Address: "cold", Capacity: 100})
	r.host(gameserver.Config{Address: "warm", Capacity: 1, Idle: func() int { return 1 }})
	r.host(gameserver.Config{Address: "small", Capacity: 50})
	for _, want := range []string{"warm", "cold"} {
		if a, _ := r.pair(); a.Server.Address != want {
			t.Errorf("the match went to %s, want %s", a.Server.Address, want)
		}
	}
}

func TestARepeatedRequestMakesOneRoom(t *testing.T) {
	r := start(t)
	admin := r.connect(r.AdminKey)
	orders, err := admin.SubscribeSync(wire.Subject(wire.PrivateRoot, game, "server.*"))
	r.check(errors.Join(err, admin.Flush()))
	h := r.host(gameserver.Config{Address: "slow", Capacity: 5, Open: func(*gameserver.Room) (err error) {
		for i := 0; i < 2 && err == nil; i++ {
			_, err = orders.NextMsgWithContext(r.ctx)
		}
		return err
	}})
	a, _ := r.pair()
	if len(h.rooms) != 1 || next(r, h.rooms).Match != a.ID {
		t.Errorf("want one room, for %s", a.ID)
	}
}

func TestWithNoTakerPlayersAreBackAtTheFront(t *testing.T) {
	for name, open := range map[string]func(*gameserver.Room) error{
		"declined":   func(*gameserver.Room) error { return errors.New("out of memory") },
		"unanswered": func(room *gameserver.Room) error { <-room.Context().Done(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			line := []*seeker{r.queue(), r.queue(), r.queue()}
			useless := r.host(gameserver.Config{Address: "useless", Open: open})
			for _, s := range line[:2] {
				r.status(s, duovar.Matching)
				if back := r.status(s, duovar.Queued); back.Ticket != s.ticket || back.Ahead > int(s.ticket) {
					t.Errorf("ticket %d came back as %+v", s.ticket, back)
				}
			}
			next(r, next(r, useless.rooms).Context().Done())
			useless.Shutdown(r.ctx)
			r.check(r.ctx.Err()) // so no room was left to wait for

			r.host(gameserver.Config{Address: "good"})
			if match := next(r, line[0].match); match.Server.Address != "good" || !slices.Contains(match.Players, line[1].Player()) {
				t.Errorf("the first two in line did not get the match: %+v", match)
			}
		})
	}
}

func TestTheFirstServerIsKilledMidRequest(t *testing.T) {
	r := start(t)
	program, err := os.Executable()
	r.check(err)
	first := exec.CommandContext(r.ctx, program)
	first.Env = append(os.Environ(), "HANGING_SERVER_URL="+r.NATSURL, "HANGING_SERVER_KEY="+r.AdminKey)
	first.Stderr = t.Output()
	_, err = first.StdinPipe()
	r.check(err)
	output, err := first.StdoutPipe()
	r.check(errors.Join(err, first.Start()))
	lines := bufio.NewScanner(output)
	lines.Scan()
	second := r.host(gameserver.Config{Address: "second", Capacity: 5})

	a, b := r.queue(), r.queue()
	lines.Scan()
	_, _ = first.Process.Kill(), first.Wait()
	for _, s := range []*seeker{a, b} {
		if match := next(r, s.match); match.ID != lines.Text() || match.Server.Address != "second" {
			t.Errorf("got match %s at %s, want %q at the second server", match.ID, match.Server.Address, lines.Text())
		}
	}
	if len(second.rooms) != 1 {
		t.Errorf("the second server opened %d rooms", len(second.rooms))
	}
}

func TestAPlayerBelongsToTheMatchUntilItIsFinished(t *testing.T) {
	r := start(t)
	h := r.host(gameserver.Config{Address: "host"})
	a, b := r.pair()
	if err := a.Leave(r.ctx); !errors.Is(err, duovar.ErrInMatch) {
		t.Errorf("leaving gives %v", err)
	}
	a.Client().Close()
	b.Client().Disconnect()
	r.Restart()

	// Another server's lapse shows that more than a lease, and than grace, has passed.
	other := r.host(gameserver.Config{Address: "other"})
	c, _ := r.pair()
	other.conn.Close()
	r.expectEnd(c, duovar.ErrServerLost)

	back, err := r.dial(duovar.WithToken(a.Client().Token())).Queue(r.ctx)
	r.check(err)
	seat, err := h.Admit(back.Server.Token)
	if back.ID != a.ID || back.Server.Address != "host" || err != nil || seat.Number != a.Seat || back.Server.Token == a.Server.Token {
		t.Fatalf("came back to %+v, seat %+v (%v); want %+v with a new token", back, seat, err, a)
	}

	r.Stop()
	if _, err := h.Admit(b.Server.Token); err != nil {
		t.Errorf("without duovar, a token gives %v", err)
	}
	seat.Room.Finish()
	r.Restart()
	r.expectEnd(back, duovar.ErrFinished)
}

func TestAServerThatWasCutOffDropsItsRooms(t *testing.T) {
	r := start(t)
	h := r.host(gameserver.Config{Address: "host"})
	a, _ := r.pair()
	h.line.cut.Store(true)
	r.check(h.conn.ForceReconnect())
	r.expectEnd(a, duovar.ErrServerLost)
	h.line.cut.Store(false)
	r.expectRoomEnd(next(r, h.rooms), gameserver.ErrReleased)
	r.pair()
}

func TestShutdownWaitsForRoomsAndTakesNoMore(t *testing.T) {
	r := start(t)
	leaving := r.host(gameserver.Config{Address: "leaving", Capacity: 100})
	a, _ := r.pair()
	patience, giveUp := context.WithCancel(r.ctx)
	defer giveUp()
	admin := r.connect(r.AdminKey)
	requests, err := admin.SubscribeSync(wire.Subject(wire.PrivateRoot, game, "request"))
	r.check(errors.Join(err, admin.Flush()))
	done := make(chan struct{})
	go func() { leaving.Shutdown(patience); close(done) }()
	for draining := false; !draining; {
		request, err := requests.NextMsgWithContext(r.ctx)
		r.check(err)
		draining = !strings.Contains(string(request.Data), "capacity")
	}

	r.host(gameserver.Config{Address: "staying"})
	if c, _ := r.pair(); c.Server.Address != "staying" || a.Err() != nil {
		t.Errorf("the new match is at %s, and the old one's error is %v", c.Server.Address, a.Err())
	}
	giveUp()
	next(r, done)
	r.expectRoomEnd(next(r, leaving.rooms), gameserver.ErrFinished)
	r.expectEnd(a, duovar.ErrFinished)
}

func TestRegisterExplainsRefusals(t *testing.T) {
	r := start(t)
	open := func(*gameserver.Room) error { return nil }
	for _, test := range []struct {
		key    string
		config gameserver.Config
		want   string
	}{
		{r.AdminKey, gameserver.Config{Game: game, Address: "a", Open: open}, "Capacity"},
		{r.AdminKey, gameserver.Config{Game: game, Capacity: 1, Open: open}, "needs an address"},
		{r.AdminKey, gameserver.Config{Game: game, Address: "a", Capacity: wire.MaxCapacity + 1, Open: open}, "to 3000"},
		{r.AdminKey, gameserver.Config{Address: "a", Capacity: 1, Open: open}, "bad_name"},
		{r.WatchKey, gameserver.Config{Game: game, Address: "a", Capacity: 1, Open: open}, "admin rights"},
	} {
		if _, err := gameserver.Register(r.ctx, r.connect(test.key), test.config); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v gives %v, want %q", test.config, err, test.want)
		}
	}
}
