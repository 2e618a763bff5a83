package pairing

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/duovar/duovar/clients/wire"
	"github.com/tidwall/btree"
)

// DefaultQueue is the queue of a player who names none.
const DefaultQueue = "default"

// Wish is what a player asks of a queue or a new room.
type Wish struct {
	// Queue is DefaultQueue if empty.
	Queue string
	Value string
	// Size is the queue's own if nil.
	Size   *int
	Rating float64
}

// pool is what groups of one queue must have in common to share a table.
type pool struct {
	// hash tells most pools apart without fetching their values from memory.
	hash  uint64
	value string
	size  int
}

func newPool(value string, size int) pool { return pool{xxhash.Sum64String(value), value, size} }

func (a pool) compare(b pool) int {
	switch {
	case a.hash != b.hash:
		return cmp.Compare(a.hash, b.hash)
	case a.value != b.value:
		return cmp.Compare(a.value, b.value)
	}
	return a.size - b.size
}

type queue struct {
	Settings
	game *game
	name string

	nextTicket uint64
	// line has one entry for each waiting player, so that an index is a number of people ahead.
	line *btree.BTreeG[spot]
	// last is the group that was told it is last.
	last *group

	// waiting has the groups in line that are connected. willing has those that can take a seat
	// from a no-show: the present ones in line, and those held up in a stalled offer.
	waiting, willing *shelf
	stalled          *btree.BTreeG[*Match]
	// offers and matches count against MaxMatches.
	offers, matches int
	rooms           int

	progress
}

type spot struct {
	ticket uint64
	member int
	group  *group
}

// group holds one ticket: a solo player, a room that has begun, or the players of a rematch.
type group struct {
	queue *queue
	pool
	ticket  uint64
	members []*Player
	rating  float64
	// closed groups play by themselves.
	closed bool
	room   *room
	since  time.Duration

	inLine bool
	// shelves has the bit of each shelf that the group is on.
	shelves uint8
	offer   *Match
	told    standing
	alarm   alarm
}

func byTicket(a, b *group) bool { return a.ticket < b.ticket }

// Queue gives a player a ticket, or repeats the one that they have.
func (r *Rules) Queue(p *Player, wish Wish) *wire.Error {
	if p.match != nil {
		r.tellMatched(p, false)
		return nil
	}
	if p.room != nil && p.group == nil {
		return wire.Errorf(wire.CodeInRoom, "you are in a room: its host can begin, or you can leave it first")
	}
	q, pool, err := r.grant(p, wish)
	if err != nil {
		return err
	}
	r.setNotice(p, nil)
	if g := p.group; g != nil && (g.room != nil || g.closed || g.queue == q && g.pool == pool) {
		r.remind(p)
		if g.offer != nil {
			r.tellOffer(p)
		}
		return nil
	}
	r.leaveLine(p)
	p.rating = wish.Rating
	r.draw(&group{queue: q, pool: pool, members: []*Player{p}})
	return nil
}

// grant checks a wish, and returns its queue and pool.
func (r *Rules) grant(p *Player, wish Wish) (*queue, pool, *wire.Error) {
	name := cmp.Or(wish.Queue, DefaultQueue)
	if err := wire.CheckQueue(name); err != nil {
		return nil, pool{}, err
	}
	if len(wish.Value) > wire.MaxLabel {
		return nil, pool{}, wire.Errorf(wire.CodeTooLarge, "value may be at most %d bytes", wire.MaxLabel)
	}
	if wait := p.barredUntil - r.now; wait > 0 {
		err := wire.Errorf(wire.CodeRateLimited, "you missed %d offers in a row: ask again in %s", p.noShows, wait.Round(time.Second))
		err.RetryMS = wait.Milliseconds()
		return nil, pool{}, err
	}
	settings := r.Settings(p.game.name, name)
	size := settings.Size
	if wish.Size != nil {
		if size = *wish.Size; size < 2 || size > settings.MaxSize {
			return nil, pool{}, wire.Errorf(wire.CodeBadSize, "size must be from 2 to %d in this queue", settings.MaxSize)
		}
	}
	q := p.game.queues[name]
	if q == nil {
		_, known := r.Store.Get(p.game.name, counterName(name))
		if !known {
			if err := r.Admit(p.game.name, name); err != nil {
				return nil, pool{}, err
			}
		}
		if q = r.queue(p.game, name); !known {
			r.publishCounter(q)
		}
	}
	return q, newPool(wish.Value, size), nil
}

func (r *Rules) queue(g *game, name string) *queue {
	q := g.queues[name]
	if q == nil {
		q = &queue{Settings: r.Settings(g.name, name), game: g, name: name, nextTicket: r.savedCounter(g.name, name)}
		q.line = newTree(func(a, b spot) bool { return a.ticket < b.ticket || a.ticket == b.ticket && a.member < b.member })
		q.waiting, q.willing = newShelf(q, 1<<0), newShelf(q, 1<<1)
		q.stalled = newTree(func(a, b *Match) bool { return cmp.Or(a.compare(b.pool), cmp.Compare(a.oldest, b.oldest)) < 0 })
		g.queues[name] = q
	}
	return q
}

// draw gives a new group the next ticket and puts it at the end of the line.
func (r *Rules) draw(g *group) {
	q := g.queue
	g.ticket, g.since = q.nextTicket, r.now
	q.nextTicket++
	r.publishCounter(q)
	for _, p := range g.members {
		p.group = g
		g.rating += p.rating / float64(len(g.members))
	}
	r.unsaved.add(g)
	r.enterLine(g)
	r.tellQueued(g, g.ahead())
}

// enterLine puts a group where its ticket says.
func (r *Rules) enterLine(g *group) {
	g.inLine, g.offer = true, nil
	for i, p := range g.members {
		g.queue.line.Set(spot{g.ticket, i, g})
		p.answered = false
		r.watch(p)
	}
	r.shelve(g)
	r.lineChanged(g.queue)
}

// exitLine takes a group out of the line and off the shelves. It keeps its ticket.
func (r *Rules) exitLine(g *group) {
	q := g.queue
	q.waiting.remove(g)
	q.willing.remove(g)
	r.alarms.set(&g.alarm, g, never)
	if g.inLine {
		g.inLine = false
		for i := range g.members {
			q.line.Delete(spot{ticket: g.ticket, member: i})
		}
		r.lineChanged(q)
	}
}

// leaveLine takes a player out of their group, if any. The rest of it keeps the ticket.
func (r *Rules) leaveLine(p *Player) {
	g := p.group
	if g == nil {
		return
	}
	if g.offer != nil {
		r.withdraw(g.offer)
	}
	r.exitLine(g)
	r.unsaved.add(g)
	p.group = nil
	g.members = slices.DeleteFunc(g.members, func(member *Player) bool { return member == p })
	if len(g.members) >= 2 || len(g.members) == 1 && !g.closed {
		r.enterLine(g)
		r.returned(g)
		return
	}
	if g.room != nil {
		g.room.begun = false // the rest are told when the player leaves the room
	}
	for _, alone := range g.members {
		alone.group = nil
		if g.room == nil {
			r.notify(alone, &Notice{Place: wire.PlaceLine, Reason: wire.ReasonOpponentLeft})
		}
		r.watch(alone)
	}
	g.members = nil
}

func (r *Rules) lineChanged(q *queue) {
	q.moved = true
	r.unsettled.add(q)
	r.unpublished.add(q)
	r.moving.add(q)
}

// ahead counts the players in line whose tickets are older.
func (g *group) ahead() int { return g.queue.before(g.ticket) }

func (q *queue) before(ticket uint64) int {
	if end, ok := q.line.Max(); ok && end.ticket == ticket {
		return q.line.Len() - 1 - end.member
	}
	return sort.Search(q.line.Len(), func(i int) bool {
		at, _ := q.line.GetAt(i)
		return at.ticket >= ticket
	})
}

// end returns the last group in line, or nil.
func (q *queue) end() *group {
	end, _ := q.line.Max()
	return end.group
}
