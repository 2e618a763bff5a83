package owner

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/pairing"
)

const maxAddress = 1024

func (o *Owner) serveGameServer(call *link.Call) (wire.Event, *wire.Error) {
	var r wire.ServerRequest
	switch err := wire.Unmarshal(call.Request, &r); {
	case err != nil:
		return nil, wire.Errorf(wire.CodeBadRequest, "%.200s", err.Error())
	case r.Server == "" || len(r.Server) > wire.MaxLabel || len(r.Address) > maxAddress:
		return nil, wire.Errorf(wire.CodeBadRequest, "server must have 1 to %d bytes, and address at most %d", wire.MaxLabel, maxAddress)
	case r.Op == wire.OpFinish:
		o.rules.Finish(call.Game, r.Server, r.Match)
		return &wire.OK{}, nil
	case r.Op == wire.OpAccept:
		if !o.rules.Accept(call.Game, r.Server, r.Match, r.Address) {
			return nil, wire.Errorf(wire.CodeNotFound, "that match is not yours to run: drop its room")
		}
		return &wire.OK{}, nil
	case r.Address == "" || r.Capacity < 0 || r.Capacity > wire.MaxCapacity || r.Idle < 0:
		return nil, wire.Errorf(wire.CodeBadRequest, "register needs an address, and a capacity from 0 to %d", wire.MaxCapacity)
	}
	release := o.rules.Register(call.Game, r.Registration, r.Matches)
	return &wire.Lease{LeaseMS: pairing.ServerLease.Milliseconds(), Keys: o.keys.SeatKeys(), Release: release}, nil
}

func (o *Owner) tellServer(name string, e pairing.Effect) {
	m := e.Match
	event := matchEvent(name, m)
	if name == wire.MatchAllocate {
		event.Value, event.Profiles, event.Seed = m.Value(), m.Profiles(), &m.Seed
	}
	o.send(wire.ServerSubject(m.Game(), e.Server), wire.Marshal(event))
}
