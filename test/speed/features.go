//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/duovar/duovar/clients/gameserver"
	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/bench"
)

// features are the rows of the clients' tables. client.js has a step for each name.
var features = []struct {
	name    string
	sizes   []int
	callers int
	// scene, if any, sets up what all callers share.
	scene   func(caller)
	prepare func(caller) bench.Step
}{
	{"set %d bytes", []int{small, large}, many, nil, caller.set},
	{"get %d bytes", []int{small, large}, many, nil, caller.get},
	{"list %d variables", []int{1000}, 4, caller.manyVariables, caller.list},
	{"watch a change of %d bytes", []int{small, large}, many, nil, caller.watch},
	{"message of %d bytes", []int{small, large}, many, nil, caller.message},
	{"lockstep turn of %d bytes", []int{small, large}, many, nil, caller.lockstep},
	{"private room of %d", []int{2, 16}, 8, nil, caller.room},
	{"merge two rooms into a table of %d", []int{4, 16}, 8, nil, caller.merge},
	{"lobby of %d rooms", []int{10, 500}, 4, caller.openRooms, caller.lobby},
	{"live lobby: a room comes and goes, for %d watching", []int{1, 200}, 1, nil, caller.liveLobby},
	{"pair by rating, past %d who wait", []int{0, 500}, many, caller.unsuited, caller.rated},
	{"hand off a table of %d", []int{2, 16}, 8, caller.gameServer, caller.handOff},
	{"resume at a table of %d", []int{2, 16}, 8, nil, caller.resume},
}

// caller prepares one loop of a feature, with as many players as that takes.
type caller struct {
	server
	ctx          context.Context
	overNATS     bool
	number, size int
}

func together(count int, do func(i int) error) error {
	var group errgroup.Group
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (c caller) dial(with ...duovar.Option) (*duovar.Client, error) {
	if c.overNATS {
		return duovar.Dial(c.ctx, c.NATS, game, append(with, duovar.WithNATSOptions(c.adminKey()))...)
	}
	return duovar.Dial(c.ctx, c.WS, game, with...)
}

func (c caller) clients(count int) []*duovar.Client {
	clients := make([]*duovar.Client, count)
	for i := range clients {
		clients[i] = must(c.dial())
	}
	context.AfterFunc(c.ctx, func() {
		for _, client := range clients {
			go client.Disconnect()
		}
	})
	return clients
}

// own keeps one caller's players from meeting another's.
func (c caller) own() duovar.Option    { return duovar.WithValue(fmt.Sprint(c.number)) }
func (c caller) name() string          { return fmt.Sprintf("shared.%d.x", c.number) }
func (c caller) data() json.RawMessage { return json.RawMessage(text(c.size)) }

func (c caller) match(clients []*duovar.Client) []*duovar.Match {
	matches := make([]*duovar.Match, len(clients))
	check(together(len(clients), func(i int) (err error) {
		matches[i], err = clients[i].Queue(c.ctx, duovar.WithSize(len(clients)), c.own())
		return err
	}))
	return matches
}

// meet has each player wait for a match, and then all leave it.
func meet(ctx context.Context, players int, wait func(i int) (*duovar.Match, error)) error {
	matches := make([]*duovar.Match, players)
	if err := together(players, func(i int) (err error) { matches[i], err = wait(i); return err }); err != nil {
		return err
	}
	return together(players, func(i int) error { return matches[i].Leave(ctx) })
}

func failure[T any](_ T, err error) error { return err }

func expect[T any](want int, items iter.Seq2[T, error]) error {
	for _, err := range items {
		if want--; err != nil {
			return err
		}
	}
	if want != 0 {
		return fmt.Errorf("%d items are missing", want)
	}
	return nil
}

func (c caller) set() bench.Step {
	client, data := c.clients(1)[0], c.data()
	return func(ctx context.Context) error { return failure(client.Set(ctx, c.name(), data)) }
}

func (c caller) get() bench.Step {
	client := c.clients(1)[0]
	must(client.Set(c.ctx, c.name(), c.data()))
	return func(ctx context.Context) error { return failure(client.Get(ctx, c.name())) }
}

func (c caller) manyVariables() { fill(c.ctx, c.admin(c.ctx), c.size) }

func (c caller) list() bench.Step {
	client := c.clients(1)[0]
	return func(ctx context.Context) error { return expect(c.size, client.List(ctx, "shared.many.")) }
}

func (c caller) watch() bench.Step {
	set, watcher := c.set(), must(c.clients(1)[0].Watch(c.ctx, c.name()))
	return func(ctx context.Context) error {
		if err := set(ctx); err != nil {
			return err
		}
		return failure(watcher.Next(ctx))
	}
}

func (c caller) message() bench.Step {
	matches, data := c.match(c.clients(2)), c.data()
	return func(ctx context.Context) error {
		if err := matches[0].Send(ctx, data); err != nil {
			return err
		}
		select {
		case <-matches[1].Messages():
			return matches[1].Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c caller) lockstep() bench.Step {
	matches, data := c.match(c.clients(2)), c.data()
	return func(ctx context.Context) error {
		return together(2, func(i int) error { return failure(matches[i].Step(ctx, data, "")) })
	}
}

func (c caller) room() bench.Step  { return c.rooms(1, duovar.WithPrivate()) }
func (c caller) merge() bench.Step { return c.rooms(2, c.own()) }

// rooms fills one table from so many equal rooms, each of which is made, joined and begun.
func (c caller) rooms(count int, option duovar.Option) bench.Step {
	clients, each := c.clients(c.size), c.size/count
	stays := make([]*duovar.Room, c.size)
	return func(ctx context.Context) error {
		err := together(count, func(room int) (err error) {
			host := room * each
			if stays[host], err = clients[host].CreateRoom(ctx, duovar.WithSize(c.size), option); err != nil {
				return err
			}
			code := stays[host].Roster().Code
			if err := together(each-1, func(i int) (err error) {
				stays[host+1+i], err = clients[host+1+i].JoinRoom(ctx, code)
				return err
			}); err != nil {
				return err
			}
			return stays[host].Begin(ctx)
		})
		if err != nil {
			return err
		}
		return meet(ctx, c.size, func(i int) (*duovar.Match, error) { return stays[i].Match(ctx) })
	}
}

func (c caller) openRooms() {
	hosts := c.clients(c.size)
	check(together(c.size, func(i int) error { return failure(hosts[i].CreateRoom(c.ctx)) }))
}

func (c caller) lobby() bench.Step {
	client := c.clients(1)[0]
	return func(ctx context.Context) error { return expect(c.size, client.Rooms(ctx)) }
}

func (c caller) liveLobby() bench.Step {
	host := c.clients(1)[0]
	var watchers []*duovar.Watcher
	for _, client := range c.clients(c.size) {
		watchers = append(watchers, must(client.Watch(c.ctx, "lobby.")))
	}
	seen := func(ctx context.Context) (err error) {
		for i := 0; i < c.size && err == nil; i++ {
			_, err = watchers[i].Next(ctx)
		}
		return err
	}
	return func(ctx context.Context) error {
		room, err := host.CreateRoom(ctx)
		if err != nil {
			return err
		}
		return errors.Join(seen(ctx), room.Leave(ctx), seen(ctx))
	}
}

// unsuited fills the line with players whose ratings are far from everyone's.
func (c caller) unsuited() {
	for i, client := range c.clients(c.size) {
		go func() { _, _ = client.Queue(c.ctx, duovar.WithQueue("ranked"), duovar.WithRating(float64(100*i+50))) }()
	}
}

func (c caller) rated() bench.Step {
	return c.queue(2, duovar.WithQueue("ranked"), duovar.WithRating(float64(100*c.number)))
}

func (c caller) queue(players int, with ...duovar.Option) bench.Step {
	clients := c.clients(players)
	return func(ctx context.Context) error {
		return meet(ctx, players, func(i int) (*duovar.Match, error) { return clients[i].Queue(ctx, with...) })
	}
}

// gameServer ends a match when one of its players shows a seat token, which comes over a variable
// so that any client can send it.
func (c caller) gameServer() {
	host := must(gameserver.Register(c.ctx, c.admin(c.ctx), gameserver.Config{
		Game: game, Address: "nowhere", Capacity: 1000, Open: func(*gameserver.Room) error { return nil }, Logger: slog.New(slog.DiscardHandler),
	}))
	tokens := must(c.clients(1)[0].Watch(c.ctx, "shared."))
	go func() {
		for change, err := tokens.Next(c.ctx); err == nil; change, err = tokens.Next(c.ctx) {
			var token string
			_ = change.Decode(&token) // which Admit then refuses
			if seat, err := host.Admit(token); err == nil {
				seat.Room.Finish()
			}
		}
		host.Shutdown(c.ctx)
	}()
}

func (c caller) handOff() bench.Step {
	clients := c.clients(c.size)
	return func(ctx context.Context) error {
		matches := make([]*duovar.Match, c.size)
		if err := together(c.size, func(i int) (err error) {
			matches[i], err = clients[i].Queue(ctx, duovar.WithQueue("hosted"), duovar.WithSize(c.size), c.own())
			return err
		}); err != nil {
			return err
		}
		_, err := clients[0].Set(ctx, c.name(), matches[0].Server.Token)
		for _, match := range matches {
			select {
			case <-match.Done():
			case <-ctx.Done():
			}
		}
		return err
	}
}

// resume drops a player's connection, and brings them back to the match on a new one.
func (c caller) resume() bench.Step {
	clients := c.clients(c.size)
	id := c.match(clients)[0].ID
	return func(ctx context.Context) error {
		clients[0].Disconnect()
		back, err := c.dial(duovar.WithToken(clients[0].Token()))
		if err != nil {
			return err
		}
		clients[0] = back
		match, err := back.Queue(ctx, c.own())
		if err == nil && match.ID != id {
			err = errors.New("the player came back to another match")
		}
		return err
	}
}
