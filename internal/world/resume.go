package world

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/duovar/duovar/clients/wire"
)

// page is what a reload forgets.
type page struct {
	run      string
	attempt  wire.Count
	welcomes wire.Count
	numbered wire.Count
	open     []request
	watches  []string
	seat     seat
}

type request struct {
	wire.Request
	sent bool
}

// seat is the player's side of a match.
type seat struct {
	match  string
	seen   []wire.Count
	acked  wire.Count // the number before tail's first
	tail   []frame
	turn   wire.Count // the next one needed
	inputs []*wire.Request
	left   []int
}

// Match is the match that the page believes it is in, or "".
func (p *Player) Match() string { return p.page.seat.match }

// Unanswered is the number of open requests.
func (p *Player) Unanswered() int { return len(p.page.open) }

// Open reports whether a request still awaits its answer. It does not once the server has forgotten the run.
func (p *Player) Open(id string) bool {
	return slices.ContainsFunc(p.page.open, func(r request) bool { return string(r.ID) == id })
}

// Unacknowledged is the number of messages that the player still keeps.
func (p *Player) Unacknowledged() int { return len(p.page.seat.tail) }

// Ask sends a request, now or once connected, and returns the id that its answer will have.
func (p *Player) Ask(r wire.Request) (id string) {
	p.lastID++
	id = strconv.Itoa(p.lastID)
	r.ID = wire.Raw(id)
	switch r.Op {
	case wire.OpPing, wire.OpRooms, wire.OpGet, wire.OpList, wire.OpWatch:
	case wire.OpUnwatch:
		p.page.watches = slices.DeleteFunc(p.page.watches, func(prefix string) bool { return prefix == r.Prefix })
	default:
		p.page.numbered++
		r.N = p.page.numbered
	}
	p.page.open = append(p.page.open, request{Request: r})
	if p.conn != nil && p.conn.ready {
		p.transmit(&p.page.open[len(p.page.open)-1])
	}
	return id
}

// Send sends JSON to one seat, or if to is nil to all others.
func (p *Player) Send(data wire.Raw, to *wire.Count) {
	p.post(frame{data: wire.Marshal(&wire.Request{Op: wire.OpSend, Data: data, To: to})})
}

// SendBinary sends bytes to the other seats.
func (p *Player) SendBinary(data []byte) { p.post(frame{binary: true, data: data}) }

// Input submits a lockstep turn.
func (p *Player) Input(turn wire.Count, data wire.Raw, hash string) {
	r := &wire.Request{Op: wire.OpInput, Turn: &turn, Data: data, Hash: hash}
	if s := &p.page.seat; s.match != "" {
		s.inputs = append(s.inputs, r)
	}
	if p.speaking() {
		p.write(r)
	}
}

// Raw sends a text frame as it is, once, with none of a library's care.
func (p *Player) Raw(text []byte) { p.writeFrame(false, text) }

func (p *Player) post(f frame) {
	if s := &p.page.seat; s.match != "" {
		s.tail = append(s.tail, f)
	}
	if p.speaking() {
		p.writeFrame(f.binary, f.data)
	}
}

// speaking lets messages outside a match through too, so that their refusal can be tested.
func (p *Player) speaking() bool { return p.conn != nil && (p.conn.seated || p.Match() == "") }

func (p *Player) hello() *wire.Request {
	p.page.attempt++
	r := &wire.Request{Op: wire.OpHello, Token: p.Token, Profile: p.Profile, Run: p.page.run, Attempt: p.page.attempt}
	if p.away {
		r.Away = &p.away
	}
	if s := &p.page.seat; s.match != "" {
		r.Match, r.Seen, r.Sent, r.Turn = s.match, s.seen, &s.acked, &s.turn
	}
	return r
}

func (p *Player) transmit(r *request) {
	r.sent = true
	if r.N != 0 {
		oldest := slices.IndexFunc(p.page.open, func(open request) bool { return open.N != 0 })
		r.Ack = p.page.open[oldest].N - 1
	}
	p.write(&r.Request)
}

// ignores reports whether an event is a message from a seat that is known to have left.
func (p *Player) ignores(event wire.Event) bool {
	message, ok := event.(*wire.Message)
	return ok && slices.Contains(p.page.seat.left, message.From)
}

func (p *Player) receive(event wire.Event) {
	s := &p.page.seat
	switch e := event.(type) {
	case *wire.Welcome:
		p.welcome(e)
	case *wire.Matched:
		p.matched(e)
	case *wire.Ended:
		if e.Match == s.match {
			*s, p.conn.seated = seat{}, false
		}
		p.resumeRequests()
	case *wire.Beat:
		p.beat(e)
	case *wire.Message:
		s.see(e.From, e.Seq)
	case *wire.Gap:
		s.see(e.From, e.Seq)
	case *wire.Left:
		s.left = append(s.left, e.Seat)
	case *wire.Turn:
		s.turn = wire.Count(e.Turn) + 1
	case *wire.OK:
		if r, ok := p.answered(e.ID); ok && r.Op == wire.OpWatch && !slices.Contains(p.page.watches, r.Prefix) {
			p.page.watches = append(p.page.watches, r.Prefix)
		}
	case *wire.Error:
		p.answered(e.ID)
	}
}

func (p *Player) welcome(e *wire.Welcome) {
	p.ID, p.Token, p.backoff, p.conn.welcomed = e.Player, e.Token, 0, true
	p.page.welcomes++
	if e.Match != p.Match() {
		p.page.seat = seat{}
	}
	if !e.Resumed {
		p.page.open = slices.DeleteFunc(p.page.open, func(r request) bool { return r.sent && r.N != 0 })
	}
	for _, prefix := range p.page.watches {
		p.write(&wire.Request{Op: wire.OpWatch, Prefix: prefix})
	}
	// In a match, requests wait for the messages that are sent again, or a leave would overtake the last move.
	if p.Match() == "" {
		p.resumeRequests()
	}
}

func (p *Player) resumeRequests() {
	if !p.conn.ready {
		p.conn.ready = true
		for i := range p.page.open {
			p.transmit(&p.page.open[i])
		}
	}
}

func (p *Player) matched(e *wire.Matched) {
	s := &p.page.seat
	switch {
	case e.Match != s.match:
		*s = seat{match: e.Match, seen: make([]wire.Count, len(e.Players)), acked: wire.Count(e.Sent)}
	case p.conn.seated:
		return
	default:
		s.acked = wire.Count(e.Sent)
	}
	p.conn.seated = true
	for _, f := range s.tail {
		p.writeFrame(f.binary, f.data)
	}
	for _, input := range s.inputs {
		p.write(input)
	}
	p.resumeRequests()
}

func (p *Player) beat(e *wire.Beat) {
	echo := &wire.Request{Op: wire.OpBeat, V: new(wire.Count(e.V))}
	if s := &p.page.seat; p.conn.seated {
		for len(s.tail) > 0 && s.acked < wire.Count(e.Acked) {
			s.tail, s.acked = s.tail[1:], s.acked+1
		}
		s.inputs = slices.DeleteFunc(s.inputs, func(r *wire.Request) bool { return *r.Turn < wire.Count(e.Turn) })
		echo.Seen, echo.Turn = s.seen, &s.turn
	}
	p.write(echo)
}

func (p *Player) answered(id wire.Raw) (r request, found bool) {
	i := slices.IndexFunc(p.page.open, func(r request) bool { return bytes.Equal(r.ID, id) })
	if i < 0 {
		return r, false
	}
	r = p.page.open[i]
	p.page.open = slices.Delete(p.page.open, i, i+1)
	return r, true
}

func (s *seat) see(from int, seq uint32) {
	if from >= 0 && from < len(s.seen) {
		s.seen[from] = max(s.seen[from], wire.Count(seq))
	}
}
