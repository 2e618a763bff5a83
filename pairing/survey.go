package pairing

import "github.com/duovar/duovar/clients/wire"

// Survey is a list with a row for some of a game's variables under Prefix. Row takes the rest of the name, and may return nil.
type Survey struct {
	Prefix string
	Row    func(r *Rules, game, key string) any
}

// Surveys are the lists, by name. Call Save before reading them.
var Surveys = map[string]Survey{
	"queues":  {QueuePrefix, (*Rules).queueRow},
	"rooms":   {roomPrefix, (*Rules).roomRow},
	"matches": {matchPrefix, (*Rules).matchRow},
}

// PlayerRow is a player as a survey shows them.
type PlayerRow struct {
	Player  string   `json:"player"`
	Profile wire.Raw `json:"profile,omitzero"`
	// State is the player's presence, or why their seat is empty.
	State string `json:"state"`
	Place string `json:"place,omitzero"`
}

// Row shows the player to an operator.
func (p *Player) Row() PlayerRow { return PlayerRow{p.ID, p.profile, p.presence.String(), p.Place()} }

func rows(players []*Player) (list []PlayerRow) {
	for _, p := range players {
		list = append(list, p.Row())
	}
	return list
}

// Crowd counts a game's connected players and its rooms.
func (r *Rules) Crowd(game string) (online, rooms int) {
	if g := r.games[game]; g != nil {
		return g.online, len(g.rooms)
	}
	return 0, 0
}

// EachPlaying visits every running match, in no order.
func (r *Rules) EachPlaying(visit func(*Match)) {
	for _, g := range r.games {
		for _, m := range g.matches {
			if m.state == playing {
				visit(m)
			}
		}
	}
}

func (r *Rules) queueRow(game, key string) any {
	queue, ok := CounterOf(QueuePrefix + key)
	if !ok {
		return nil
	}
	settings := r.Settings(game, queue)
	row := struct {
		Queue      string `json:"queue"`
		Size       int    `json:"size"`
		MaxMatches int    `json:"max_matches"`
		Tickets    uint64 `json:"tickets"`
		Waiting    int    `json:"waiting"`
		LongestMS  int64  `json:"longest_ms"`
		Offers     int    `json:"offers"`
		Matches    int    `json:"matches"`
	}{Queue: queue, Size: settings.Size, MaxMatches: settings.MaxMatches, Tickets: r.savedCounter(game, queue)}
	if g := r.games[game]; g != nil && g.queues[queue] != nil {
		q := g.queues[queue]
		row.Waiting, row.Offers, row.Matches = q.line.Len(), q.offers, q.matches
		if first, ok := q.line.Min(); ok {
			row.LongestMS = (r.now - first.group.since).Milliseconds()
		}
	}
	return row
}

func (r *Rules) roomRow(game, number string) any {
	var record roomRecord
	saved, _ := r.Store.Get(game, roomPrefix+number)
	if wire.Unmarshal([]byte(saved.Value), &record) != nil || r.games[game] == nil || r.games[game].rooms[record.Code] == nil {
		return nil
	}
	room := r.games[game].rooms[record.Code]
	return struct {
		poolRecord
		Code    string      `json:"code"`
		Private bool        `json:"private"`
		Begun   bool        `json:"begun"`
		Players []PlayerRow `json:"players"`
	}{record.poolRecord, room.code, room.private, room.begun, rows(room.members)}
}

func (r *Rules) matchRow(game, id string) any {
	m := r.findMatch(game, id)
	if m == nil {
		return nil
	}
	row := struct {
		Match   string      `json:"match"`
		Queue   string      `json:"queue"`
		State   state       `json:"state"`
		Reason  string      `json:"reason,omitzero"`
		AgeMS   int64       `json:"age_ms,omitzero"`
		Players []PlayerRow `json:"players"`
	}{Match: id, Queue: m.queue.name, State: m.state, Reason: m.Reason}
	for _, g := range m.groups {
		row.Players = append(row.Players, rows(g.members)...)
	}
	switch m.state {
	case offered:
		row.State = "offered"
	case playing:
		row.AgeMS = (r.now - m.startedAt).Milliseconds()
		for _, seat := range m.Seats {
			seated := PlayerRow{Player: seat.Player, Profile: seat.Profile, State: seat.Left}
			if seat.Left == "" {
				seated.State = m.queue.game.players[seat.Player].presence.String()
			}
			row.Players = append(row.Players, seated)
		}
	default: // one that is over has dropped its seats
	}
	return row
}
