package owner

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

// forOperator reports whether a call is one for serveOperator.
func forOperator(call *link.Call, op string) bool {
	return call.Admin && (call.Game == noGame ||
		op == wire.OpRemove || op == wire.OpBan || op == wire.OpUnban || op == wire.OpErase || op == wire.OpSurvey)
}

// serveOperator serves the requests of the dashboard and of `duovar admin`.
func (o *Owner) serveOperator(call *link.Call, id wire.Raw) (wire.Event, *wire.Error) {
	var r wire.AdminRequest
	if err := wire.Unmarshal(call.Request, &r); err != nil {
		return nil, wire.Errorf(wire.CodeBadRequest, "%.200s", err.Error())
	}
	if err := wire.CheckGame(call.Game); err != nil && call.Game != noGame {
		return nil, err
	}
	var ok wire.AdminOK
	var err *wire.Error
	switch {
	case r.Op == wire.OpSurvey:
		ok, err = o.survey(call.Game, &r)
	case call.Game != noGame:
		ok, err = o.moderate(call.Game, &r)
	case r.Op == wire.OpCensus:
		ok.Census = wire.Marshal(o.takeCensus(r.Since))
	case r.Op == wire.OpToken:
		ok, err = o.operatorToken(&r)
	case r.Op == wire.OpRevoke:
		o.revokeOperators()
	case r.Op == wire.OpRotateKeys || r.Op == wire.OpRetireKeys:
		ok, err = o.changeKeys(&r)
	default:
		err = wire.Errorf(wire.CodeUnknownOp, "there is no op %.40q without a game; try census, survey, token, revoke, rotate_keys or retire_keys", r.Op)
	}
	ok.ID = id
	return &ok, err
}
