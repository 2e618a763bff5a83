package pairing

import (
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// linger is how long an ended match or an empty room is kept.
const linger = 5 * time.Second

type state string

const (
	offered state = ""
	placing state = "placing"
	playing state = "playing"
	over    state = "over"
)

// Match is a table from its offer until it is deleted.
type Match struct {
	ID    string
	queue *queue
	pool
	state     state
	handshake string

	// These last while the match is an offer.
	groups  []*group
	oldest  uint64
	stalled bool

	Seats     []Seat
	Seed      uint32
	startedAt time.Duration
	rooms     []*room
	// Reason is why the match ended.
	Reason string

	placement
	alarm alarm
}

// Seat is one player's part in a match.
type Seat struct {
	Player  string   `json:"player"`
	Profile wire.Raw `json:"profile,omitzero"`
	Rating  float64  `json:"rating,omitzero"`
	// Waited is the time from the ticket to the end of the handshake.
	Waited time.Duration `json:"-"`
	// Left is why the seat is empty, if it is.
	Left    string `json:"left,omitzero"`
	Rematch bool   `json:"rematch,omitzero"`
	Sent    Sent   `json:"sent,omitzero"`
	// Played is how many lockstep turns the seat had been given when it last heard that someone left.
	Played *uint32 `json:"played,omitzero"`
	// DroppedFrom is the first turn without an empty seat's input, once that is agreed.
	DroppedFrom *uint32 `json:"dropped_from,omitzero"`
}

// Game is the name of the match's game.
func (m *Match) Game() string { return m.queue.game.name }

// Queue is the name of the match's queue.
func (m *Match) Queue() string { return m.queue.name }

// Value is what the match's players asked for.
func (m *Match) Value() string { return m.value }

// Settings are those of the match's queue.
func (m *Match) Settings() *Settings { return &m.queue.Settings }

// Players returns the players' ids by seat.
func (m *Match) Players() []string {
	ids := make([]string, len(m.Seats))
	for i := range m.Seats {
		ids[i] = m.Seats[i].Player
	}
	return ids
}

// Profiles returns the players' profiles by seat.
func (m *Match) Profiles() []wire.Raw {
	profiles := make([]wire.Raw, len(m.Seats))
	for i := range m.Seats {
		profiles[i] = m.Seats[i].Profile
	}
	return profiles
}

// Playing reports whether a match has started and not ended.
func (r *Rules) Playing(game, match string) bool {
	m := r.findMatch(game, match)
	return m != nil && m.state == playing
}

func (r *Rules) findMatch(game, id string) *Match {
	if g := r.games[game]; g != nil {
		return g.matches[id]
	}
	return nil
}

// seated returns the players who have not left.
func (m *Match) seated() []*Player {
	players := make([]*Player, 0, len(m.Seats))
	for i := range m.Seats {
		if m.Seats[i].Left == "" {
			players = append(players, m.queue.game.players[m.Seats[i].Player])
		}
	}
	return players
}

// confirm seats the players of an offer that all have answered.
func (r *Rules) confirm(m *Match) {
	m.Seed = uint32(r.Random.Uint64())
	m.Seats = make([]Seat, 0, heads(m.groups))
	for _, g := range m.groups {
		for _, p := range g.members {
			m.Seats = append(m.Seats, Seat{Player: p.ID, Profile: p.profile, Rating: p.rating, Waited: r.now - g.since})
		}
	}
	if m.queue.HandOff {
		r.place(m)
	} else {
		r.start(m)
	}
}

func (r *Rules) start(m *Match) {
	m.state, m.startedAt = playing, r.now
	m.queue.offers--
	m.queue.matches++
	for _, g := range m.groups {
		if g.room != nil {
			r.roomPlays(g.room, m)
		}
		g.members = nil
		r.unsaved.add(g)
	}
	m.groups = nil
	players := m.seated()
	for seat, p := range players {
		p.group, p.match, p.seat, p.answered, p.noShows = nil, m, seat, false, 0
		r.setNotice(p, nil)
		r.watch(p)
		r.tellMatched(p, false)
	}
	r.unsaved.add(m)
	r.effects = append(r.effects, Effect{Kind: Started, Match: m})
}

func (r *Rules) tellMatched(p *Player, resumed bool) {
	m := p.match
	event := &wire.Matched{
		Match: m.ID, Seat: p.seat, Players: m.Players(), Profiles: m.Profiles(),
		Seed: m.Seed, Resumed: resumed, InputDelay: m.queue.InputDelay,
	}
	if m.server != nil {
		event.Server = &wire.GameServer{Address: m.address}
	}
	r.effects = append(r.effects, Effect{To: p, Event: event, Match: m})
}

// reseat shows a match's players that something about a seat has changed.
func (r *Rules) reseat(m *Match) {
	if m == nil {
		return
	}
	for _, p := range m.seated() {
		r.effects = append(r.effects, Effect{Kind: Reseat, To: p, Match: m})
	}
}

// vacate empties a seat. Play goes on while two are left.
func (r *Rules) vacate(p *Player, reason string) {
	m := p.match
	m.Seats[p.seat].Left, p.match = reason, nil
	r.unsaved.add(m)
	r.notify(p, &Notice{Place: wire.PlaceMatch, Match: m.ID, Seat: p.seat, Reason: reason})
	switch {
	case len(m.seated()) >= 2:
		for i := range m.Seats {
			m.Seats[i].Played = nil
		}
		r.reseat(m)
		r.reviewRematch(m)
	case reason == wire.ReasonLeft:
		r.end(m, wire.ReasonOpponentLeft)
	default:
		r.end(m, wire.ReasonOpponentOffline)
	}
}

func (r *Rules) end(m *Match, reason string) {
	sent := make([]Sent, len(m.Seats))
	for i := range m.Seats {
		sent[i] = m.Seats[i].Sent
	}
	for _, p := range m.seated() {
		p.match = nil
		r.notify(p, &Notice{Place: wire.PlaceMatch, Match: m.ID, Seat: p.seat, Reason: reason, Sent: sent})
		r.watch(p)
	}
	m.state, m.Reason = over, reason
	m.queue.matches--
	m.queue.lengths.add(r.now - m.startedAt)
	r.unplace(m)
	r.alarms.set(&m.alarm, m, r.now+linger)
	r.unsaved.add(m)
	r.unsettled.add(m.queue)
	r.effects = append(r.effects, Effect{Kind: Ended, Match: m})
}

func (m *Match) ring(r *Rules) {
	if m.state == placing {
		r.askAgain(m)
	} else {
		r.deleteMatch(m)
	}
}

func (r *Rules) deleteMatch(m *Match) {
	g := m.queue.game
	delete(g.matches, m.ID)
	r.Store.Delete(g.name, handshakeName(m.ID))
	r.Store.DeleteAll(g.name, cloudvar.MatchPrefix(m.ID))
	for _, room := range m.rooms {
		r.deleteRoom(room)
	}
	r.unsaved.add(m)
	r.prune(g)
}
