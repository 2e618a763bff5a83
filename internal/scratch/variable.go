package scratch

import (
	"slices"
	"time"
)

const (
	// growth is the most by which a value may outgrow the stored one and still be shown before it is saved.
	growth = 32
	// crossing is how long a value may take to reach a project's blocks, and a write from them to get here.
	crossing = 500 * time.Millisecond
	// quiet is how long a variable must rest before its last writer is put right.
	quiet = 200 * time.Millisecond
	// maxEchoes ends a chain in which each echo might have crossed the next write.
	maxEchoes = 2
)

// variable is a cloud variable as a hub knows it. Values are JSON, and empty if absent or not valid in Scratch.
type variable struct {
	name, lineStart string

	// What clients were last shown: the change's number in the hub, its time, and its writer if that is here.
	value  string
	seq    uint64
	shown  time.Time
	writer *client
	// crossed says that the writer may have been sent an older value after it wrote this one.
	crossed bool
	echoes  int

	// What the store holds.
	stored       string
	rev, created uint64
	unlisted     bool // a listing is under way and has not named it
	// room is the length up to which writes are expected to be taken, since one was.
	room int

	dirty   bool     // value has yet to be sent to the store
	request *request // the newest sent
	held    int      // admitted writes that are not shown yet
	asking  bool     // one of those was put to the store, and later ones wait for it
}

func (v *variable) takes(value string) bool { return len(value) <= v.room && !v.asking }

// busy reports whether a write from this node is still on its way, and so will replace what is stored.
func (v *variable) busy() bool {
	return v.dirty || v.held > 0 || v.request != nil && !v.request.answered
}

// variable returns the one with a name, making it if there is room.
func (h *hub) variable(name string) *variable {
	v := h.variables[name]
	if v == nil && len(h.variables) < MaxVariables {
		v = &variable{name: name, lineStart: lineStart(name)}
		h.variables[name] = v
	}
	return v
}

// note records what the store held at a revision, and reports whether that is news.
func (v *variable) note(value string, rev uint64) bool {
	if rev <= v.rev {
		return false
	}
	if v.stored == "" {
		v.created = rev
	}
	v.stored, v.rev, v.room = value, rev, min(v.room, len(value)+growth)
	if value == "" {
		v.room = 0
	}
	return true
}

// settle lets the stored value prevail once this node has no say left. That is how all nodes end on one value.
func (h *hub) settle(v *variable, now time.Time) {
	switch {
	case v.busy():
	case v.stored == "":
		v.value, v.crossed = "", false
		delete(h.variables, v.name)
	case v.stored != v.value:
		h.show(v, v.stored, nil, now)
	}
}

// knowledge is how much a client had read when it wrote.
type knowledge struct {
	at     time.Time
	seen   uint64 // the change up to which it had surely been sent everything, and has read it
	behind bool   // it owed a pong
	resent uint64 // how many missed values it had been sent
}

// apply shows a client's write to the others.
//
// The protocol never echoes. So if a write and someone else's value pass each other on the wire, the
// writer ends on the older value. Where that may have happened, it is sent its own value later.
func (h *hub) apply(c *client, v *variable, value string, k knowledge) {
	own := v.writer == c
	// What was sent again while this write waited its turn has surely crossed it.
	crossed := own && v.crossed || c.resent != k.resent
	if v.value != "" && (!own || v.echoes > 0 && v.echoes < maxEchoes) {
		recent := k.at.Sub(v.shown) < crossing || k.at.Sub(c.caughtUp) < crossing
		// A browser answers pings before its page has seen what came with them.
		crossed = crossed || recent && c.browser || v.seq > k.seen && (recent || k.behind)
	}
	echoes := v.echoes
	h.show(v, value, c, k.at)
	delete(c.missed, v)
	if v.crossed = crossed; crossed {
		if own {
			v.echoes = echoes
		}
		if !slices.Contains(h.crossed, v) {
			h.crossed = append(h.crossed, v)
		}
	}
}

// repair sends writers their own value where they may have lost it.
func (h *hub) repair(now time.Time) {
	h.crossed = slices.DeleteFunc(h.crossed, func(v *variable) bool {
		if v.crossed && now.Sub(v.shown) >= quiet {
			v.writer.miss(v)
			v.crossed, v.seq = false, h.batch.next()
			v.echoes++
		}
		return !v.crossed
	})
}
