package duovar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/duovar/duovar/clients/wire"
)

// call is a request that is sent on each connection until it is answered.
type call struct {
	id   uint64
	op   string
	body []byte
	// n numbers a change, from when it is first written.
	n    uint64
	over bool
	// then gets the answer, under the client's lock.
	then func(*wire.OK, error)
}

func (call *call) changesSomething() bool {
	switch call.op {
	case wire.OpGet, wire.OpList, wire.OpRooms, wire.OpWatch, wire.OpUnwatch, wire.OpAway:
		return false
	}
	return true
}

// goesAgain reports whether a refusal for going too fast comes with a closed socket, after which
// the request is repeated. These two have limits of their own.
func (call *call) goesAgain() bool {
	return call.op != wire.OpQueue && call.op != wire.OpJoin
}

// calls holds the open requests, oldest first.
type calls struct {
	open          []*call
	lastID, lastN uint64
}

// ack is the number up to which all have been answered.
func (cs *calls) ack() uint64 {
	for _, call := range cs.open[:min(len(cs.open), wire.MaxUnanswered)] {
		if call.n != 0 {
			return call.n - 1
		}
	}
	return cs.lastN
}

func (cs *calls) hasRoomFor(call *call) bool {
	return slices.Contains(cs.open[:min(len(cs.open), wire.MaxUnanswered)], call) &&
		(call.n != 0 || cs.lastN-cs.ack() < wire.MaxUnanswered)
}

func (cs *calls) frame(call *call) []byte {
	frame := fmt.Appendf(make([]byte, 0, len(call.body)+numberingRoom), `{"id":%d,`, call.id)
	if call.changesSomething() {
		ack := cs.ack()
		if call.n == 0 {
			cs.lastN++
			call.n = cs.lastN
		}
		frame = fmt.Appendf(frame, `"n":%d,"ack":%d,`, call.n, ack)
	}
	return append(frame, call.body[1:]...)
}

func (cs *calls) end(call *call, ok *wire.OK, err error) {
	if call.over {
		return
	}
	call.over = true
	// Answers come in order, so this is nearly always the first, and nothing has to move.
	i := slices.Index(cs.open, call)
	copy(cs.open[1:], cs.open[:i])
	cs.open[0], cs.open = nil, cs.open[1:]
	if call.then != nil {
		call.then(ok, err)
	}
}

// forget deals with a server that does not remember the run. Changes that it may have applied
// are not risked twice, unless twice is the same as once.
func (cs *calls) forget() {
	for _, call := range slices.Clone(cs.open) {
		switch {
		case call.n == 0:
		case call.op == wire.OpQueue || call.op == wire.OpReady || call.op == wire.OpLeave || call.op == wire.OpRematch:
			call.n = 0
		default:
			cs.end(call, nil, ErrUnknownOutcome)
		}
	}
	cs.lastN = 0
}

func (cs *calls) has(op string) bool {
	return slices.ContainsFunc(cs.open, func(call *call) bool { return call.op == op })
}

// begin opens a call whose frame is body.
func (c *Client) begin(op string, body []byte, then func(*wire.OK, error)) *call {
	c.calls.lastID++
	call := &call{id: c.calls.lastID, op: op, body: body, then: then}
	c.calls.open = append(c.calls.open, call)
	if c.conn != nil && c.conn.calling {
		c.conn.send(outgoing{call: call})
	}
	return call
}

// post makes a request of the client's own, whose answer does not matter.
func (c *Client) post(r *wire.Request) { c.begin(r.Op, wire.Marshal(r), nil) }

func (c *Client) resendCalls() {
	if c.conn != nil && c.conn.welcomed && !c.conn.calling {
		c.conn.calling = true
		for _, call := range c.calls.open {
			c.conn.send(outgoing{call: call})
		}
	}
}

// request makes a request and waits for its answer. If ctx ends first, a change may still be applied.
func (c *Client) request(ctx context.Context, r *wire.Request, earlier error) (answer *wire.OK, err error) {
	body, err := encode(r, earlier)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	answered := make(chan struct{})
	c.mu.Lock()
	call := c.begin(r.Op, body, func(ok *wire.OK, refusal error) {
		answer, err = ok, refusal
		close(answered)
	})
	c.mu.Unlock()

	var why error
	select {
	case <-answered:
		return answer, err
	case <-ctx.Done():
		why = ctx.Err()
	case <-c.done:
		why = c.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls.end(call, nil, why)
	if c.conn != nil {
		c.conn.wakeWriter()
	}
	return answer, err
}

func (c *Client) onAnswer(id wire.Raw, ok *wire.OK, err error) {
	if string(id) == settleID {
		c.settle()
		return
	}
	number, _ := strconv.ParseUint(string(id), 10, 64)
	i := slices.IndexFunc(c.calls.open, func(call *call) bool { return call.id == number })
	if i >= 0 && (!errors.Is(err, ErrRateLimited) || !c.calls.open[i].goesAgain()) {
		c.calls.end(c.calls.open[i], ok, err)
		c.conn.wakeWriter()
	}
}

func (c *Client) onError(e *wire.Error) {
	id := e.ID
	e.ID = nil
	switch {
	case !c.conn.welcomed && e.Code != wire.CodeRateLimited && e.Code != wire.CodeUnavailable && e.Code != wire.CodeTooMany:
		// The hello was refused, and would be again.
		c.conn.lose(e)
	case id != nil:
		c.onAnswer(id, nil, e)
	}
}
