package scratch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

const (
	// fullFrame is the size at which a frame is sent without waiting for more lines.
	fullFrame = 64 << 10
	// slowBacklog is how far a client may fall behind before it gets only the latest values.
	slowBacklog = 512 << 10
	// A ping goes with each frame while they are few, so that its pong tells what the client has read.
	pingBurst, pingsPerSecond = 16, 1
)

// batch holds the lines that have been shown but not sent.
type batch struct {
	seq     uint64 // of the newest change
	lines   []byte
	changes []change
	spare   []byte
}

type change struct {
	seq      uint64
	variable *variable
	writer   *client
	from, to int // in lines
}

func (b *batch) next() uint64 {
	b.seq++
	return b.seq
}

// feed is what a client has been sent.
type feed struct {
	greeted  bool
	sent     uint64             // the change up to which it has been sent or has missed everything
	missed   map[*variable]bool // whose current values it is owed
	caughtUp time.Time          // when it was last sent one of those
	resent   uint64             // how many of those

	pings    *rate.Limiter
	unponged []uint64 // what the pong to each open ping will prove
	seen     uint64
}

// show gives a variable a value, and queues it for all clients but the writer.
func (h *hub) show(v *variable, value string, writer *client, now time.Time) {
	b := &h.batch
	v.value, v.seq, v.shown, v.writer, v.crossed, v.echoes = value, b.next(), now, writer, false, 0
	if !h.store.loaded {
		return
	}
	from := len(b.lines)
	b.lines = appendLine(b.lines, v.lineStart, value)
	b.changes = append(b.changes, change{seq: v.seq, variable: v, writer: writer, from: from, to: len(b.lines)})
	if len(b.lines) >= fullFrame {
		h.fanOut(now)
	}
}

// greet sends a new client all variables.
func (h *hub) greet(c *client, now time.Time) {
	c.greeted, c.sent, c.pings = true, h.batch.seq, rate.NewLimiter(pingsPerSecond, pingBurst)
	for _, v := range h.variables {
		c.miss(v)
	}
	h.catchUp(c, now)
}

// fanOut writes the batch to each client as one frame, and reports whether any is still owed values.
func (h *hub) fanOut(now time.Time) (behind bool) {
	b := &h.batch
	for _, c := range h.clients {
		if !c.greeted {
			continue
		}
		slow := len(b.changes) > 0 && c.conn.Backlog() > slowBacklog
		lines := b.spare[:0]
		for _, change := range b.changes {
			switch {
			case change.seq <= c.sent || change.writer == c:
			case slow || c.missed[change.variable]:
				c.miss(change.variable)
			default:
				lines = append(lines, b.lines[change.from:change.to]...)
			}
		}
		b.spare, c.sent = lines, b.seq
		c.send(lines, now)
		h.catchUp(c, now)
		behind = behind || len(c.missed) > 0
	}
	clear(b.changes)
	b.lines, b.changes = b.lines[:0], b.changes[:0]
	return behind
}

// catchUp sends the values that a client missed, oldest variable first, for as long as it keeps up.
func (h *hub) catchUp(c *client, now time.Time) {
	if len(c.missed) == 0 || c.conn.Backlog() > slowBacklog {
		return
	}
	var lines []byte
	for _, v := range slices.SortedFunc(maps.Keys(c.missed), func(a, b *variable) int { return cmp.Compare(a.created, b.created) }) {
		if delete(c.missed, v); v.value != "" {
			lines, c.caughtUp = appendLine(lines, v.lineStart, v.value), now
			c.resent++
		}
		if len(lines) >= fullFrame || len(c.missed) == 0 {
			c.send(lines, now)
			if lines = lines[:0]; c.conn.Backlog() > slowBacklog {
				return
			}
		}
	}
}

func (c *client) miss(v *variable) {
	if c.missed == nil {
		c.missed = map[*variable]bool{}
	}
	c.missed[v] = true
}

func (c *client) send(lines []byte, now time.Time) {
	if len(lines) == 0 {
		return
	}
	// The ping goes first, so that the pong comes ahead of any answer to these lines.
	if len(c.missed) == 0 && c.pings.AllowN(now, 1) {
		c.ping(c.sent)
	}
	c.conn.Write(false, lines[:len(lines)-1])
}

func (c *client) ping(proves uint64) {
	if len(c.unponged) < pingBurst {
		c.unponged = append(c.unponged, proves)
		c.conn.Ping()
	}
}

func (c *client) ponged() {
	if len(c.unponged) > 0 {
		c.seen, c.unponged = c.unponged[0], c.unponged[1:]
	}
}

func (c *client) knows(now time.Time) knowledge {
	return knowledge{at: now, seen: c.seen, behind: len(c.unponged) > 0, resent: c.resent}
}
