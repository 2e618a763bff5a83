package pairing

import (
	"strconv"
	"strings"
	"time"
)

// The public variables of the protocol.
const (
	// OnlineName counts a game's connected players.
	OnlineName = "online"
	// QueuePrefix starts the names of every queue's variables.
	QueuePrefix = "queue."

	counterSuffix = ".next_ticket"
	lengthSuffix  = ".length"
)

func counterName(queue string) string   { return QueuePrefix + queue + counterSuffix }
func lengthName(queue string) string    { return QueuePrefix + queue + lengthSuffix }
func lastName(queue string) string      { return QueuePrefix + queue + ".last" }
func handshakeName(match string) string { return "match." + match + ".handshake" }
func lobbyName(code string) string      { return "lobby." + code }

// CounterOf reports whether a variable is a queue's ticket counter, and of which.
func CounterOf(name string) (queue string, ok bool) { return queueOf(name, counterSuffix) }

// LengthOf reports whether a variable is the length of a queue's line, and of which.
func LengthOf(name string) (queue string, ok bool) { return queueOf(name, lengthSuffix) }

func queueOf(name, suffix string) (queue string, ok bool) {
	if queue, ok = strings.CutPrefix(name, QueuePrefix); !ok {
		return "", false
	}
	return strings.CutSuffix(queue, suffix)
}

// emptyGameLife is how long an online count of 0 is kept, so that games that strangers invent leave nothing behind.
const emptyGameLife = time.Minute

// publisher keeps public variables that many steps in a row would otherwise each rewrite.
type publisher interface{ publish(*Rules) }

// Publish brings the public variables up to date. Call it before reading them.
func (r *Rules) Publish() {
	for _, changed := range r.unpublished.take() {
		changed.publish(r)
	}
}

func (g *game) publish(r *Rules) {
	if g.online > 0 {
		r.update(g, OnlineName, strconv.Itoa(g.online))
	} else {
		r.Store.SetUntil(g.name, OnlineName, "0", r.Wall().Add(emptyGameLife).UnixMilli())
	}
}

func (q *queue) publish(r *Rules) {
	last := "null"
	if end := q.end(); end != nil {
		last = strconv.FormatUint(end.ticket, 10)
	}
	r.update(q.game, lengthName(q.name), strconv.Itoa(q.line.Len()))
	r.update(q.game, lastName(q.name), last)
}

func (r *Rules) publishCounter(q *queue) {
	r.Store.Set(q.game.name, counterName(q.name), strconv.FormatUint(q.nextTicket, 10))
}

func (r *Rules) savedCounter(game, queue string) uint64 {
	saved, _ := r.Store.Get(game, counterName(queue))
	next, _ := strconv.ParseUint(saved.Value, 10, 64) // absent is 0
	return next
}

// update sets a variable unless it already has the value.
func (r *Rules) update(g *game, name, value string) {
	if old, _ := r.Store.Get(g.name, name); old.Value != value {
		r.Store.Set(g.name, name, value)
	}
}

// Retire deletes a queue's variables, its counter among them, unless it is in use. It reports whether it did.
func (r *Rules) Retire(game, name string) bool {
	if g := r.games[game]; g != nil {
		if q := g.queues[name]; q != nil && q.line.Len()+q.offers+q.matches+q.rooms > 0 {
			return false
		}
		delete(g.queues, name)
	}
	r.Publish()
	r.Store.DeleteAll(game, QueuePrefix+name+".")
	return true
}
