package pairing

import (
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
)

// Player is one player of one game, in at most one line, room or match. A room that has begun is in line too.
type Player struct {
	ID   string
	game *game

	profile wire.Raw
	// rating is what the player gave on entering their line or room.
	rating float64

	connected bool
	presence  heartbeat.Presence
	// absentSince is when the player went away or, if offline, was last heard.
	absentSince time.Duration

	group *group
	room  *room
	match *Match
	seat  int

	offeredAt, answeredAt time.Duration
	answered              bool
	noShows               int
	barredUntil           time.Duration

	// emptied is the room that the player last left empty.
	emptied *room
	notice  *Notice
	alarm   alarm
}

// Game is the name of the player's game.
func (p *Player) Game() string { return p.game.name }

// Presence is the player's presence as last reported.
func (p *Player) Presence() heartbeat.Presence { return p.presence }

// Match returns the match that the player is playing, or nil, and their seat.
func (p *Player) Match() (*Match, int) { return p.match, p.seat }

// InRoom reports whether the player is in a room, begun or not.
func (p *Player) InRoom() bool { return p.room != nil }

// Notice returns how the player lost their last place, or nil if they have asked for another since.
func (p *Player) Notice() *Notice { return p.notice }

// Place returns one of wire's Place constants, or "" for nowhere.
func (p *Player) Place() string {
	switch {
	case p.match != nil:
		return wire.PlaceMatch
	case p.offer() != nil:
		return wire.PlaceOffer
	case p.group != nil:
		return wire.PlaceLine
	case p.room != nil:
		return wire.PlaceRoom
	}
	return ""
}

func (p *Player) offer() *Match {
	if p.group == nil {
		return nil
	}
	return p.group.offer
}

// queue returns the queue whose settings apply to the player, or nil.
func (p *Player) queue() *queue {
	switch {
	case p.match != nil:
		return p.match.queue
	case p.group != nil:
		return p.group.queue
	case p.room != nil:
		return p.room.queue
	}
	return nil
}

// Player returns a game's player, who is offline if new.
func (r *Rules) Player(game, id string) *Player {
	g := r.game(game)
	p := g.players[id]
	if p == nil {
		p = &Player{ID: id, game: g, presence: heartbeat.Offline, absentSince: r.now}
		g.players[id] = p
	}
	return p
}

// Forget drops a player who is disconnected and nowhere.
func (r *Rules) Forget(p *Player) {
	delete(p.game.players, p.ID)
	r.unsaved.add(p)
	r.prune(p.game)
}

// Connect notes that the player has a connection. Without a profile, the old one stays.
func (r *Rules) Connect(p *Player, presence heartbeat.Presence, profile wire.Raw) {
	if len(profile) > 0 {
		p.profile = profile
		r.unsaved.add(p)
		if p.room != nil {
			r.roomChanged(p.room)
		}
	}
	r.setConnected(p, true)
	r.SetPresence(p, presence, 0)
	r.reseat(p.match)
}

// Disconnect notes that the connection is gone, after being silent for a while. The player's place lasts for Grace.
func (r *Rules) Disconnect(p *Player, silent time.Duration) {
	r.setConnected(p, false)
	r.SetPresence(p, heartbeat.Offline, silent)
	r.reseat(p.match)
}

// Strand disconnects a player whose server was lost. That is not their fault,
// so they have a full Grace, and step back from any offer before their seat can be taken.
func (r *Rules) Strand(p *Player) {
	if offer := p.offer(); offer != nil {
		r.withdraw(offer)
	}
	r.Disconnect(p, 0)
	p.absentSince = r.now
	r.watch(p)
}

func (r *Rules) setConnected(p *Player, connected bool) {
	if p.connected == connected {
		return
	}
	if p.connected = connected; connected {
		p.game.online++
	} else {
		p.game.online--
	}
	r.unpublished.add(p.game)
}

// SetPresence notes the judgement of the player's connection, which has been silent for a while.
func (r *Rules) SetPresence(p *Player, presence heartbeat.Presence, silent time.Duration) {
	if p.presence != presence {
		p.presence, p.absentSince = presence, r.now
		if presence == heartbeat.Offline {
			p.absentSince -= silent
		}
	}
	r.review(p)
}

// Describe tells a player who has come back, or may have missed events, where they are.
func (r *Rules) Describe(p *Player) {
	if p.notice != nil {
		r.tellNotice(p)
	}
	if p.room != nil {
		r.tell(p, r.roomEvent(p.room))
	}
	switch p.Place() {
	case wire.PlaceMatch:
		r.tellMatched(p, true)
		if seats := p.match.rematchSeats(); len(seats) > 0 {
			r.tell(p, &wire.Rematch{Match: p.match.ID, Seats: seats})
		}
	case wire.PlaceOffer:
		r.tellOffer(p)
	case wire.PlaceLine:
		r.remind(p)
	}
}

// Leave takes a player out of wherever they are. If only names a match or offer, no other place is left.
func (r *Rules) Leave(p *Player, only string) *wire.Error {
	switch m := p.match; {
	case only != "" && (m == nil || m.ID != only) && (p.offer() == nil || p.offer().ID != only):
	case m != nil && m.server != nil:
		return wire.Errorf(wire.CodeInMatch, "this match is on a game server, and lasts until that server ends it")
	default:
		r.expel(p, wire.ReasonLeft)
	}
	return nil
}

// Remove takes a player out of wherever they are, even a match on a game server, and disconnects them.
// To the others, they have left.
func (r *Rules) Remove(p *Player) {
	r.expel(p, wire.ReasonLeft)
	r.Disconnect(p, 0)
}

// expel takes a player out of wherever they are, and tells them why.
func (r *Rules) expel(p *Player, reason string) {
	switch {
	case p.match != nil:
		r.vacate(p, reason)
	case p.room != nil:
		r.leaveLine(p)
		r.leaveRoom(p)
		r.notify(p, &Notice{Place: wire.PlaceRoom, Reason: reason})
	case p.group != nil:
		r.leaveLine(p)
		if reason != wire.ReasonLeft {
			r.notify(p, &Notice{Place: wire.PlaceLine, Reason: reason, RetryMS: retryAfter(p.noShows).Milliseconds()})
		}
	}
	r.watch(p)
}
