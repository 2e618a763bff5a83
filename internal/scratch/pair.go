package scratch

import (
	"strconv"
	"strings"
	"sync"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/mailbox"
	"github.com/duovar/duovar/internal/socket"
)

// Variables with this prefix are private to a connection, and never stored.
const (
	pairPrefix = "☁ pair."
	pairJoin   = pairPrefix + "join"
	pairSend   = pairPrefix + "send"
)

// The variables that the server writes, in the order in which it does: a project that sees its ticket
// or a new state can rely on those before.
const (
	ahead = iota
	seat
	recv
	state
	ticket
)

var pairLines = [...]string{
	ahead:  lineStart(pairPrefix + "ahead"),
	seat:   lineStart(pairPrefix + "seat"),
	recv:   lineStart(pairPrefix + "recv"),
	state:  lineStart(pairPrefix + "state"),
	ticket: lineStart(pairPrefix + "ticket"),
}

// The values of pair.state.
const (
	idle      = "0"
	queued    = "1"
	offered   = "2"
	playing   = "3"
	gone      = "4"
	displaced = "5"
)

// pairing plays one connection's part in an ordinary session. Requests are only ever made in answer
// to the project's writes, which is what lets the server tell that a project has stopped.
type pairing struct {
	client *client
	conn   *socket.Conn

	mu         sync.Mutex
	box        *mailbox.Box
	session    *gateway.Session // nil until a join, and after the gateway has closed it
	number     string           // the last join, or empty for 0
	values     [len(pairLines)]string
	told       [len(pairLines)]string
	offer      string
	beat       wire.Count
	leaves     int  // how many leaves have been sent
	leaving    bool // events before the answer to the last of them are about an earlier ticket
	nextTicket string
}

func newPairing(c *client) *pairing {
	p := &pairing{client: c, conn: c.conn}
	p.box = mailbox.New(p.read)
	p.reset("0")
	return p
}

func (p *pairing) reset(number string) {
	p.values = [...]string{ahead: "0", seat: "0", recv: "0", state: idle, ticket: number}
	p.offer, p.leaving = "", false
}

// set handles a write. Calls to it, flush and close are serial.
func (p *pairing) set(name string, value wire.Raw) {
	p.mu.Lock()
	requests, session := p.requests(name, value), p.session
	p.mu.Unlock()
	pass(session, requests)
}

// requests returns what a write asks of the session.
func (p *pairing) requests(name string, value wire.Raw) []wire.Request {
	if name == pairJoin {
		number, _ := text(value)
		if strings.Trim(number, "-0.") == "" {
			number = ""
		}
		if number != p.number {
			return p.rejoin(number, value)
		}
	}
	beat := p.beat
	requests := []wire.Request{{Op: wire.OpBeat, V: &beat}}
	switch {
	case p.session == nil || name != pairJoin && name != pairSend:
		return nil
	case p.leaving:
	case name == pairJoin && p.offer != "":
		requests, p.offer = append(requests, wire.Request{Op: wire.OpReady, Match: p.offer}), ""
	case name == pairSend && p.values[state] == playing:
		requests = append(requests, wire.Request{Op: wire.OpSend, Data: value})
	}
	return requests
}

// rejoin leaves wherever the last number led, and queues with a new one unless it is empty.
func (p *pairing) rejoin(number string, value wire.Raw) []wire.Request {
	p.number, p.leaving, p.nextTicket = number, true, string(value)
	p.leaves++
	var requests []wire.Request
	if c := p.client; p.session == nil {
		p.box = mailbox.New(p.read)
		p.session = c.server.gateway.Open(p.box, gateway.Client{Game: c.hub.game, Address: c.address})
		requests = append(requests, wire.Request{Op: wire.OpHello, Profile: wire.Marshal(map[string]string{"name": c.user})})
	}
	requests = append(requests, wire.Request{Op: wire.OpLeave, ID: wire.Marshal(p.leaves)})
	if number == "" {
		return requests
	}
	return append(requests, wire.Request{Op: wire.OpQueue, ID: wire.Marshal(wire.OpQueue)})
}

func (p *pairing) flush() {
	if session := p.current(); session != nil {
		session.Flush()
	}
	p.read()
}

// close leaves at once, since the protocol gives a project no way to resume.
func (p *pairing) close() {
	if session := p.current(); session != nil {
		session.Closed(wire.CloseLeave)
	}
}

func (p *pairing) current() *gateway.Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.session
}

// read turns the gateway's events into variables.
func (p *pairing) read() {
	p.mu.Lock()
	mail, session := p.box.Take(), p.session
	for _, frame := range mail.Frames {
		if !frame.Binary {
			event, _ := wire.Decode(frame.Data)
			p.handle(event)
		}
	}
	if mail.Code != 0 {
		p.lose()
	}
	p.tell()
	p.mu.Unlock()

	p.conn.Flush()
	if mail.Code != 0 {
		session.Closed(mail.Code)
	}
}

// lose ends the ticket when the gateway has closed the session, as it does to one that is long silent.
// The connection stays, since the project may still be using its other variables.
func (p *pairing) lose() {
	if p.session = nil; p.leaving {
		p.reset(p.nextTicket)
	}
	switch {
	case p.values[state] == playing:
		p.values[state] = gone
	case p.values[state] != gone && p.number != "":
		p.values[state] = displaced
	}
}

func (p *pairing) handle(event wire.Event) {
	if e, ok := event.(*wire.Beat); ok {
		p.beat = wire.Count(e.V)
	}
	if p.leaving {
		if answers(event, strconv.Itoa(p.leaves)) {
			p.reset(p.nextTicket)
		}
		return
	}
	switch e := event.(type) {
	case *wire.Queued:
		p.offer, p.values[state], p.values[ahead] = "", queued, strconv.Itoa(e.Ahead)
	case *wire.Offer:
		p.offer, p.values[state], p.values[ahead] = e.Match, offered, "0"
	case *wire.Matched:
		p.offer, p.values[state], p.values[seat] = "", playing, strconv.Itoa(e.Seat+1)
	case *wire.Message:
		if validValue(e.Data) {
			p.values[recv], p.told[recv] = string(e.Data), ""
			p.tell()
		}
	case *wire.Ended:
		p.values[state] = gone
	case *wire.Displaced:
		p.offer, p.values[state] = "", displaced
	case *wire.Error:
		if e.ID.Kind() == '"' { // queue was refused
			p.values[state] = displaced
		}
	}
}

func answers(event wire.Event, id string) bool {
	switch e := event.(type) {
	case *wire.OK:
		return string(e.ID) == id
	case *wire.Error:
		return string(e.ID) == id
	default:
		return false
	}
}

// tell writes the variables that have changed. Each has a frame of its own, since forkphorus drops
// the rest of a frame at a variable that the project lacks.
func (p *pairing) tell() {
	// A new ticket waits for its first state.
	if p.leaving || p.number != "" && p.values[state] == idle || p.conn.Backlog() > slowBacklog {
		return
	}
	for i, value := range p.values {
		if value != p.told[i] {
			line := appendLine(nil, pairLines[i], value)
			p.conn.Write(false, line[:len(line)-1])
		}
	}
	p.told = p.values
}
