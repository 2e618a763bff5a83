package pairing

import (
	"slices"

	"github.com/duovar/duovar/clients/wire"
)

// maxKicked bounds how many removed players a room remembers.
const maxKicked = 256

type room struct {
	queue *queue
	pool
	number  uint64
	code    string
	private bool
	// members are in order of arrival, so the first is the host.
	members []*Player
	kicked  []string
	begun   bool
	match   *Match
	// listedAs is the code under which the lobby shows the room, if it does.
	listedAs string
	// alarm ends a full room's countdown, or deletes an empty room.
	alarm alarm
}

var (
	errInMatch = wire.Error{Code: wire.CodeInMatch, Message: "you are in a match: leave it first"}
	errStarted = wire.Error{Code: wire.CodeStarted, Message: "that room has already begun"}
)

// Create makes a room with the player as its host.
func (r *Rules) Create(p *Player, wish Wish, private bool) *wire.Error {
	if p.match != nil {
		return new(errInMatch)
	}
	g := p.game
	if r.MaxRooms > 0 && len(g.rooms) >= r.MaxRooms {
		return wire.Errorf(wire.CodeTooMany, "this game has its limit of %d rooms: join one, or try again later", r.MaxRooms)
	}
	q, pool, err := r.grant(p, wish)
	if err != nil {
		return err
	}
	// Starting from the store's revision keeps numbers rising when the game has been forgotten in between.
	g.lastRoom = max(g.lastRoom+1, r.Store.Rev())
	room := &room{queue: q, pool: pool, number: g.lastRoom, private: private}
	q.rooms++
	r.newCode(room)
	r.admit(p, room, wish.Rating)
	return nil
}

// Join moves a player into a room.
func (r *Rules) Join(p *Player, code string, rating float64) *wire.Error {
	switch room := p.game.rooms[plainCode(code)]; {
	case p.match != nil:
		return new(errInMatch)
	case room == nil:
		return wire.Errorf(wire.CodeNotFound, "no room has that code: check it, or ask the host for a new one")
	case room == p.room:
		r.tellRoom(p, r.roomEvent(room))
	case slices.Contains(room.kicked, p.ID):
		return wire.Errorf(wire.CodeForbidden, "the host removed you from that room")
	case len(room.members) == room.size:
		return wire.Errorf(wire.CodeRoomFull, "that room has all its %d players", room.size)
	case room.begun:
		return new(errStarted)
	default:
		r.admit(p, room, rating)
	}
	return nil
}

func (r *Rules) admit(p *Player, room *room, rating float64) {
	r.leaveLine(p)
	room.members = append(room.members, p)
	r.leaveRoom(p)
	p.room, p.rating = room, rating
	r.setNotice(p, nil)
	r.watch(p)
	r.roomChanged(room)
}

// leaveRoom takes a player who is not in line out of their room, if any.
func (r *Rules) leaveRoom(p *Player) {
	room := p.room
	if room == nil {
		return
	}
	p.room = nil
	room.members = slices.DeleteFunc(room.members, func(member *Player) bool { return member == p })
	r.roomChanged(room)
	if len(room.members) == 0 {
		// One empty room each, or one player could use up the game's rooms.
		if old := p.emptied; old != nil && old != room && len(old.members) == 0 && old.match == nil {
			r.deleteRoom(old)
		}
		p.emptied = room
	}
}

// hosted returns the room of which p is the host.
func hosted(p *Player) (*room, *wire.Error) {
	switch {
	case p.match != nil:
		return nil, new(errStarted)
	case p.room == nil:
		return nil, wire.Errorf(wire.CodeNotInRoom, "you are not in a room: create or join one first")
	case p.room.members[0] != p:
		return nil, wire.Errorf(wire.CodeNotHost, "only the room's host can do that")
	}
	return p.room, nil
}

func hostedAndOpen(p *Player) (*room, *wire.Error) {
	room, err := hosted(p)
	if err == nil && room.begun {
		return nil, new(errStarted)
	}
	return room, err
}

// Begin starts the host's room without waiting for it to fill.
func (r *Rules) Begin(p *Player) *wire.Error {
	room, err := hostedAndOpen(p)
	switch {
	case err != nil:
		return err
	case room.private && len(room.members) < 2:
		return wire.Errorf(wire.CodeTooFew, "a private room needs two players: share its code, or make it public")
	}
	r.begin(room)
	return nil
}

func (r *Rules) begin(room *room) {
	room.begun = true
	r.roomChanged(room)
	r.draw(&group{queue: room.queue, pool: room.pool, members: slices.Clone(room.members), closed: room.private, room: room})
}

// roomPlays hands a room's members over to their match. The room stays, to refuse latecomers.
func (r *Rules) roomPlays(room *room, m *Match) {
	for _, p := range room.members {
		p.room = nil
	}
	room.members, room.match = nil, m
	m.rooms = append(m.rooms, room)
	r.roomChanged(room)
}

// SetPrivate hides the host's room or shows it.
func (r *Rules) SetPrivate(p *Player, private bool) *wire.Error {
	room, err := hostedAndOpen(p)
	switch {
	case err != nil:
		return err
	case private == room.private:
		return nil
	case private:
		r.newCode(room) // everyone has seen the old one
	}
	room.private = private
	r.roomChanged(room)
	return nil
}

// Kick removes a player from the host's room for good.
func (r *Rules) Kick(p *Player, player string) *wire.Error {
	room, err := hosted(p)
	if err != nil {
		return err
	}
	target := p.game.players[player]
	if target == nil || target == p || target.room != room {
		return wire.Errorf(wire.CodeNotFound, "no other member of your room has that id")
	}
	room.kicked = append(room.kicked[max(len(room.kicked)-maxKicked+1, 0):], player)
	r.expel(target, wire.ReasonKicked)
	return nil
}

// roomChanged starts or stops the room's alarm, and tells its members and the lobby.
func (r *Rules) roomChanged(room *room) {
	at := never
	switch {
	case room.begun:
	case len(room.members) == 0:
		at = r.now + linger
	case len(room.members) == room.size:
		at = min(r.now+room.queue.Countdown, room.alarm.when())
	}
	r.alarms.set(&room.alarm, room, at)
	event := r.roomEvent(room)
	for _, p := range room.members {
		r.tellRoom(p, event)
	}
	r.unsaved.add(room)
	r.unpublished.add(room)
}

// tellRoom repeats an offer that is still open, since a room event replaces it.
func (r *Rules) tellRoom(p *Player, event *wire.Room) {
	if r.tell(p, event); p.offer() != nil {
		r.tellOffer(p)
	}
}

func (room *room) ring(r *Rules) {
	if len(room.members) == 0 {
		r.deleteRoom(room)
	} else {
		r.begin(room)
	}
}

func (r *Rules) deleteRoom(room *room) {
	if room.deleted() {
		return
	}
	g := room.queue.game
	delete(g.rooms, room.code)
	room.queue.rooms--
	r.alarms.set(&room.alarm, room, never)
	r.unsaved.add(room)
	r.prune(g)
}

func (room *room) deleted() bool { return room.queue.game.rooms[room.code] != room }

func (r *Rules) roomEvent(room *room) *wire.Room {
	event := &wire.Room{Code: room.code, Private: room.private, Size: room.size, Begun: room.begun}
	for _, p := range room.members {
		event.Players, event.Profiles = append(event.Players, p.ID), append(event.Profiles, p.profile)
		event.Host = event.Players[0]
	}
	if at := room.alarm.when(); at != never {
		event.StartsMS = millis(at - r.now)
	}
	return event
}
