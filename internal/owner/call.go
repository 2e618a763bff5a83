package owner

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/vars"
)

// positionedOK lets a subscriber line up a snapshot with the changes that it follows.
type positionedOK struct {
	wire.OK
	position
	PrivatePos *uint64 `json:"private_pos,omitzero"`
}

// call serves a back end's request.
func (o *Owner) call(packet link.Packet) {
	var call link.Call
	if link.Decode(packet.Data, &call) != nil {
		return
	}
	var request wire.Request
	event, refusal := o.serve(&call, &request)
	if refusal != nil {
		refusal.ID = request.ID
		event = refusal
	}
	o.settle()
	if packet.Reply != "" {
		o.send(packet.Reply, wire.Encode(event))
	}
}

func (o *Owner) serve(call *link.Call, request *wire.Request) (wire.Event, *wire.Error) {
	if len(call.Request) > wire.MaxFrame {
		return nil, wire.Errorf(wire.CodeTooLarge, "a request may be at most %d bytes", wire.MaxFrame)
	}
	if err := request.Parse(call.Request); err != nil {
		return nil, err
	}
	if forOperator(call, request.Op) {
		return o.serveOperator(call, request.ID)
	}
	if err := wire.CheckGame(call.Game); err != nil {
		return nil, err
	}
	switch op := request.Op; {
	case !call.Admin && !request.ReadsOnly():
		return nil, wire.Errorf(wire.CodeForbidden, "only get, list and rooms are open to all; %.40q needs admin rights", op)
	case op == wire.OpRegister || op == wire.OpAccept || op == wire.OpFinish:
		return o.serveGameServer(call)
	case !vars.Handles(op) && op != wire.OpRooms:
		return nil, wire.Errorf(wire.CodeUnknownOp, "there is no op %.40q here; try get, set, delete, add, max, txn, list or rooms", op)
	}
	ok, refusal := o.lookUp(call.Game, cloudvar.Viewer{Admin: call.Admin}, request)
	o.announceChanges()
	ok.ID = request.ID
	var at feed
	if f := o.feeds.byGame[call.Game]; f != nil {
		at = *f
	}
	positioned := &positionedOK{OK: ok, position: position{o.Epoch, at.public}}
	if call.Admin {
		positioned.PrivatePos = &at.private
	}
	return positioned, refusal
}
