package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// ledger is the simulator's own reading of the log, so that no check leans on the rules' indexes.
type ledger struct {
	tickets map[string]*ticket
	rooms   map[string]*room
	// matches keeps those that were deleted too.
	matches map[string]*match
	open    []*match // offered or playing
	notices map[string]notice

	places      map[string]place
	movedAt     map[string]time.Duration
	lineMovedAt time.Duration

	revisions map[uint64]cloudvar.Var
	latest    map[string]change
}

type change struct {
	cloudvar.Var
	at time.Duration
}

// These are the parts of the stored format that the checks need.
type (
	pool struct {
		Queue string `json:"queue"`
		Value string `json:"value"`
		Size  int    `json:"size"`
	}
	member struct {
		Player string `json:"player"`
		Left   string `json:"left"`
	}
	ticket struct {
		pool
		Ticket  uint64   `json:"ticket"`
		Members []member `json:"members"`
		Rating  float64  `json:"rating"`
		Closed  bool     `json:"closed"`
	}
	room struct {
		Code    string   `json:"code"`
		Members []member `json:"members"`
		Begun   bool     `json:"begun"`
	}
	matchRecord struct {
		pool
		State    string   `json:"state"`
		Server   string   `json:"server"`
		Tickets  []uint64 `json:"tickets"`
		Answered []string `json:"answered"`
		Seats    []member `json:"seats"`
		Seed     uint32   `json:"seed"`
	}
	notice struct {
		Place  string `json:"place"`
		Reason string `json:"reason"`
		Match  string `json:"match"`
	}
)

type match struct {
	matchRecord
	id                   string
	createdAt, changedAt time.Duration
	// players and seed are as they were at the start.
	players []string
	seed    uint32
	ended   bool
}

// place is where the log has a player.
type place struct {
	ticket       *ticket
	room         *room
	offer, match string
	answered     bool
}

func newLedger() ledger {
	return ledger{
		tickets: map[string]*ticket{}, rooms: map[string]*room{}, matches: map[string]*match{}, notices: map[string]notice{},
		movedAt: map[string]time.Duration{}, revisions: map[uint64]cloudvar.Var{}, latest: map[string]change{},
	}
}

func ids(members []member) []string {
	list := make([]string, len(members))
	for i, m := range members {
		list[i] = m.Player
	}
	return list
}

func (l *ledger) sat(player, match string) bool {
	m := l.matches[match]
	return m != nil && slices.Contains(m.players, player)
}

func (l *ledger) ticketsOf(m *match) (table []*ticket) {
	for _, number := range m.Tickets {
		if t := l.tickets[fmt.Sprint(m.Queue, ".", number)]; t != nil {
			table = append(table, t)
		}
	}
	return table
}

func (l *ledger) inLine(t *ticket) bool { return l.places[t.Members[0].Player].offer == "" }

// around counts the players in line before and after a ticket.
func (l *ledger) around(t *ticket) (ahead, behind int) {
	for _, other := range l.tickets {
		switch {
		case other == t || other.Queue != t.Queue || !l.inLine(other):
		case other.Ticket < t.Ticket:
			ahead += len(other.Members)
		default:
			behind += len(other.Members)
		}
	}
	return ahead, behind
}

func sorted[T any](records map[string]T) []T {
	list := make([]T, 0, len(records))
	for _, name := range slices.Sorted(maps.Keys(records)) {
		list = append(list, records[name])
	}
	return list
}

func decode[T any](v cloudvar.Var) *T {
	record := new(T)
	if !v.Deleted() {
		if err := wire.Unmarshal([]byte(v.Value), record); err != nil {
			panic(fmt.Errorf("record %s: %w", v.Name, err))
		}
	}
	return record
}

func keep[T any](records map[string]*T, id string, v cloudvar.Var) {
	if records[id] = decode[T](v); v.Deleted() {
		delete(records, id)
	}
}

// committed reads a record of the log, and checks the step that it makes.
func (s *sim) committed(changes []cloudvar.Var) {
	l := &s.ledger
	var moved bool
	var offers []*match
	var noticed []string
	for _, v := range changes {
		if s.tracing {
			s.trace("log", "%s = %s", v.Name, v.Value)
		}
		s.checkChange(v)
		l.revisions[v.Rev], l.latest[v.Name] = v, change{v, s.Now()}
		switch kind, id, _ := strings.Cut(v.Name, "."); kind {
		case "_ticket":
			old := l.tickets[id]
			// A player who leaves the line may take the only table along, between two looks at it.
			if keep(l.tickets, id, v); old != nil && (v.Deleted() || len(l.tickets[id].Members) < len(old.Members)) {
				delete(s.blocked, old.Queue)
			}
		case "room":
			keep(l.rooms, id, v)
		case "_match":
			if m, isNew := s.matchChanged(id, v); isNew {
				offers = append(offers, m)
			}
		case "_player":
			n := decode[struct {
				Notice notice `json:"notice"`
			}](v).Notice
			if n != l.notices[id] {
				l.notices[id], noticed = n, append(noticed, id)
			}
		default:
			continue
		}
		moved = true
	}
	if !moved {
		return
	}
	before := l.places
	l.places, l.lineMovedAt = s.locate(), s.Now()
	for _, a := range s.actors {
		if before[a.ID] != l.places[a.ID] {
			l.movedAt[a.ID] = s.Now()
		}
		s.checkMove(a, before[a.ID], slices.Contains(noticed, a.ID))
	}
	s.checkTables()
	for _, m := range offers {
		s.checkOrder(m, before)
	}
}

func (s *sim) matchChanged(id string, v cloudvar.Var) (m *match, isNew bool) {
	l := &s.ledger
	if m = l.matches[id]; m == nil {
		m, isNew = &match{id: id, createdAt: s.Now()}, true
		l.matches[id], l.open = m, append(l.open, m)
		s.labels = append(s.labels, id, fmt.Sprint("M", len(l.matches)))
	}
	record := decode[matchRecord](v)
	if isNew || record.State != m.State || v.Deleted() {
		delete(s.blocked, m.Queue)
		delete(s.blocked, record.Queue)
	}
	if m.matchRecord, m.changedAt = *record, s.Now(); m.players == nil && m.State == "playing" {
		m.players, m.seed = ids(m.Seats), m.Seed
		s.outcome.Matches++
	}
	if m.ended = m.ended || m.State == "over"; m.ended || v.Deleted() {
		l.open = slices.DeleteFunc(l.open, func(other *match) bool { return other == m })
	}
	return m, isNew
}
