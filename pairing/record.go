package pairing

import (
	"slices"
	"strconv"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// The rules' own variables. They are part of the stored format: fields may be added, never changed.
// Presence and deadlines are left out, so after a restart every wait starts afresh.
const (
	playerPrefix = cloudvar.InternalPrefix + "player."
	ticketPrefix = cloudvar.InternalPrefix + "ticket."
	matchPrefix  = cloudvar.InternalPrefix + "match."
	serverPrefix = cloudvar.InternalPrefix + "server."
	roomPrefix   = cloudvar.AdminPrefix
)

type playerRecord struct {
	Profile wire.Raw `json:"profile,omitzero"`
	Notice  *Notice  `json:"notice,omitzero"`
}

// poolRecord says in which part of which queue a ticket, room or match is.
type poolRecord struct {
	Queue string `json:"queue"`
	Value string `json:"value,omitzero"`
	Size  int    `json:"size"`
}

func (a pool) recordIn(q *queue) poolRecord { return poolRecord{q.name, a.value, a.size} }

func (p poolRecord) pool() pool { return newPool(p.Value, p.Size) }

type member struct {
	Player string  `json:"player"`
	Rating float64 `json:"rating,omitzero"`
}

type ticketRecord struct {
	poolRecord
	Ticket  uint64   `json:"ticket"`
	Members []member `json:"members"`
	Rating  float64  `json:"rating,omitzero"`
	Closed  bool     `json:"closed,omitzero"`
}

type roomRecord struct {
	poolRecord
	Number  uint64   `json:"order"`
	Code    string   `json:"code"`
	Private bool     `json:"private"`
	Members []member `json:"members"`
	Kicked  []string `json:"kicked,omitzero"`
	Begun   bool     `json:"begun,omitzero"`
	Match   string   `json:"match,omitzero"`
}

type matchRecord struct {
	poolRecord
	State    state    `json:"state,omitzero"`
	Tickets  []uint64 `json:"tickets,omitzero"`
	Answered []string `json:"answered,omitzero"`
	Seats    []Seat   `json:"seats,omitzero"`
	Seed     uint32   `json:"seed,omitzero"`
	Reason   string   `json:"reason,omitzero"`
	Server   string   `json:"server,omitzero"`
	Address  string   `json:"address,omitzero"`
}

// saver is anything that has a record. It is written once for each commit, however many steps changed it.
type saver interface {
	// record returns the variable's game and name, and its value or nil if it should not exist.
	record() (g *game, name string, value any)
}

// Save brings all variables up to date. Call it before taking the store's changes.
func (r *Rules) Save() {
	r.Publish()
	for _, changed := range r.unsaved.take() {
		if g, name, value := changed.record(); value == nil {
			r.Store.Delete(g.name, name)
		} else {
			r.Store.Set(g.name, name, wire.MarshalString(value))
		}
		// Once its end is told, a lingering match needs no seats, and the collector would go over them again and again.
		if m, ok := changed.(*Match); ok && m.state == over && len(r.effects) == 0 {
			m.Seats = nil
		}
	}
}

func (p *Player) record() (*game, string, any) {
	if p.game.players[p.ID] != p || p.profile == nil && p.notice == nil {
		return p.game, playerPrefix + p.ID, nil
	}
	return p.game, playerPrefix + p.ID, &playerRecord{p.profile, p.notice}
}

func members(players []*Player) []member {
	list := make([]member, len(players))
	for i, p := range players {
		list[i] = member{p.ID, p.rating}
	}
	return list
}

func ticketName(queue string, ticket uint64) string {
	return ticketPrefix + queue + "." + strconv.FormatUint(ticket, 10)
}

func (g *group) record() (*game, string, any) {
	q := g.queue
	if len(g.members) == 0 {
		return q.game, ticketName(q.name, g.ticket), nil
	}
	return q.game, ticketName(q.name, g.ticket), &ticketRecord{
		g.recordIn(q), g.ticket, members(g.members), g.rating, g.closed,
	}
}

func (room *room) record() (*game, string, any) {
	q, name := room.queue, roomPrefix+strconv.FormatUint(room.number, 10)
	if room.deleted() {
		return q.game, name, nil
	}
	record := &roomRecord{
		poolRecord: room.recordIn(q), Number: room.number, Code: room.code,
		Private: room.private, Members: members(room.members), Kicked: room.kicked, Begun: room.begun,
	}
	if room.match != nil {
		record.Match = room.match.ID
	}
	return q.game, name, record
}

func (m *Match) record() (*game, string, any) {
	q := m.queue
	if q.game.matches[m.ID] != m {
		return q.game, matchPrefix + m.ID, nil
	}
	record := &matchRecord{poolRecord: m.recordIn(q), State: m.state, Reason: m.Reason}
	if m.state != over {
		record.Seats, record.Seed, record.Address = m.Seats, m.Seed, m.address
	}
	if m.server != nil {
		record.Server = m.server.Server
	}
	for _, g := range m.groups {
		record.Tickets = append(record.Tickets, g.ticket)
		for _, p := range g.members {
			if p.answered {
				record.Answered = append(record.Answered, p.ID)
			}
		}
	}
	return q.game, matchPrefix + m.ID, record
}

func (s *server) record() (*game, string, any) {
	if !slices.Contains(s.game.servers, s) {
		return s.game, serverPrefix + s.Server, nil
	}
	return s.game, serverPrefix + s.Server, &s.Registration
}
