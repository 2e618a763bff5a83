package pairing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// Recover rebuilds lines, rooms and matches from the store. Connect the players who still have connections first.
func (r *Rules) Recover() error {
	for _, name := range r.Store.Games() {
		rebuilt := recovery{Rules: r, game: r.game(name), groups: map[string]*group{}}
		if err := rebuilt.run(); err != nil {
			return fmt.Errorf("game %q: %w", name, err)
		}
		r.prune(rebuilt.game)
	}
	r.effects = nil // players ask where they are once they learn of a new owner
	return nil
}

type recovery struct {
	*Rules
	game   *game
	groups map[string]*group
	offers []*Match
}

func (c *recovery) run() error {
	err := errors.Join(
		Load(c.Store, c.game.name, playerPrefix, c.player),
		Load(c.Store, c.game.name, serverPrefix, c.server),
		Load(c.Store, c.game.name, ticketPrefix, c.ticket),
		Load(c.Store, c.game.name, matchPrefix, c.match),
		Load(c.Store, c.game.name, roomPrefix, c.room),
	)
	if err != nil {
		return err
	}
	for _, m := range c.offers {
		c.reviewOffer(m)
	}
	return nil
}

// Load decodes the records that a game keeps under a prefix, and gives each to use with the rest of its name.
// use must not change the store.
func Load[T any](store *cloudvar.Store, game, prefix string, use func(id string, record *T) error) error {
	for v := range store.Scan(game, prefix, "") {
		record := new(T)
		err := wire.Unmarshal([]byte(v.Value), record)
		if err == nil {
			err = use(strings.TrimPrefix(v.Name, prefix), record)
		}
		if err != nil {
			return fmt.Errorf("record %q: %w", v.Name, err)
		}
	}
	return nil
}

func (c *recovery) player(id string, record *playerRecord) error {
	p := c.Player(c.game.name, id)
	p.profile, p.notice = record.Profile, record.Notice
	return nil
}

func (c *recovery) members(list []member) []*Player {
	players := make([]*Player, len(list))
	for i, m := range list {
		players[i] = c.Player(c.game.name, m.Player)
		players[i].rating = m.Rating
	}
	return players
}

func (c *recovery) server(_ string, record *wire.Registration) error {
	c.Register(c.game.name, *record, nil)
	return nil
}

func (c *recovery) ticket(_ string, record *ticketRecord) error {
	g := &group{
		queue: c.queue(c.game, record.Queue), pool: record.pool(), ticket: record.Ticket,
		members: c.members(record.Members), rating: record.Rating, closed: record.Closed, since: c.now,
	}
	for _, p := range g.members {
		p.group = g
	}
	c.groups[ticketName(record.Queue, g.ticket)] = g
	c.enterLine(g)
	return nil
}

func (c *recovery) match(id string, record *matchRecord) error {
	handshake, _ := c.Store.Get(c.game.name, handshakeName(id))
	m := &Match{
		ID: id, queue: c.queue(c.game, record.Queue), pool: record.pool(), state: record.State,
		handshake: handshake.Value, Seats: record.Seats, Seed: record.Seed, Reason: record.Reason, startedAt: c.now,
		placement: placement{server: c.game.server(record.Server), address: record.Address, askedAt: c.now},
	}
	c.game.matches[id] = m
	if m.server != nil {
		m.server.matches[id] = m
	}
	switch m.state {
	case over:
		c.alarms.set(&m.alarm, m, c.now+linger)
	case playing:
		m.queue.matches++
		for i, seat := range m.Seats {
			if seat.Left == "" {
				p := c.Player(c.game.name, seat.Player)
				p.match, p.seat, p.rating = m, i, seat.Rating
				c.watch(p)
			}
		}
	default:
		return c.offer(m, record)
	}
	return nil
}

func (c *recovery) offer(m *Match, record *matchRecord) error {
	for _, ticket := range record.Tickets {
		g := c.groups[ticketName(record.Queue, ticket)]
		if g == nil {
			return fmt.Errorf("ticket %d is missing", ticket)
		}
		c.exitLine(g)
		g.offer, m.groups, m.oldest = m, append(m.groups, g), record.Tickets[0]
		for _, p := range g.members {
			p.offeredAt, p.answeredAt, p.answered = c.now, c.now, slices.Contains(record.Answered, p.ID)
			c.watch(p)
		}
	}
	m.queue.offers++
	c.offers = append(c.offers, m)
	if m.state == placing {
		c.alarms.set(&m.alarm, m, c.now)
	}
	return nil
}

func (c *recovery) room(_ string, record *roomRecord) error {
	room := &room{
		queue: c.queue(c.game, record.Queue), pool: record.pool(), number: record.Number,
		code: record.Code, private: record.Private, members: c.members(record.Members), kicked: record.Kicked,
		begun: record.Begun, match: c.game.matches[record.Match],
	}
	c.game.rooms[room.code] = room
	room.queue.rooms++
	c.game.lastRoom = max(c.game.lastRoom, room.number)
	if _, listed := c.Store.Get(c.game.name, lobbyName(room.code)); listed {
		room.listedAs = room.code
	}
	if room.match != nil {
		room.match.rooms = append(room.match.rooms, room)
	}
	for _, p := range room.members {
		if p.room = room; p.group != nil {
			p.group.room = room
		}
		c.watch(p)
	}
	c.roomChanged(room)
	return nil
}
