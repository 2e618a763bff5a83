package gateway

import (
	"slices"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// request is a frame from the client, parsed. One that could not be has err, and waits its turn like any other.
type request struct {
	wire.Request
	frame  []byte
	binary bool
	err    *wire.Error
	at     time.Duration
	// credentials come with the first hello.
	credentials *credentials
}

var requests = sync.Pool{New: func() any { return new(request) }}

// size allows for the parsed copy.
func (r *request) size() int { return 512 + 2*len(r.frame) }

func (r *request) parse() {
	switch {
	case len(r.frame) > wire.MaxFrame:
		r.err = wire.Errorf(wire.CodeTooLarge, "a frame may be at most %d bytes", wire.MaxFrame)
	case r.binary:
		r.Op = wire.OpSend
	default:
		if r.err = r.Parse(r.frame); r.err == nil {
			r.err = check(&r.Request)
		}
		// A request that is held must not be much larger than its frame. Only the owner needs Ops.
		r.Ops, r.Seen = nil, r.Seen[:min(len(r.Seen), wire.MaxSeats)]
		if cap(r.Seen) > 2*wire.MaxSeats {
			r.Seen = slices.Clone(r.Seen)
		}
	}
}

// check refuses requests that the gateway serves itself if they lack something.
func check(r *wire.Request) *wire.Error {
	var missing string
	switch {
	case r.Op == "":
		return wire.Errorf(wire.CodeBadRequest, `a request needs an op, as in {"op":"queue"}`)
	case r.Op == wire.OpHello:
		return checkHello(r)
	case len(r.Prefix) > wire.MaxName || len(r.Hash) > wire.MaxLabel:
		return wire.Errorf(wire.CodeTooLarge, "prefix may be at most %d bytes, and hash %d", wire.MaxName, wire.MaxLabel)
	case r.Op == wire.OpBeat && r.V == nil:
		missing = "v"
	case r.Op == wire.OpBeat && *r.V > 3:
		return wire.Errorf(wire.CodeBadRequest, "v must repeat the beat's own, from 0 to 3")
	case r.Op == wire.OpAway && r.Away == nil:
		missing = "away"
	case (r.Op == wire.OpSend || r.Op == wire.OpInput) && r.Data == nil:
		missing = "data"
	case r.Op == wire.OpInput && r.Turn == nil:
		missing = "turn"
	default:
		return nil
	}
	return wire.Errorf(wire.CodeBadRequest, "%s needs the field %q", r.Op, missing)
}
