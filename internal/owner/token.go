package owner

import (
	"strconv"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

const (
	revocationsName = cloudvar.InternalPrefix + "revocations"
	maxTokenLife    = 20 * 365 * 24 * time.Hour
)

func (o *Owner) recoverRevocations() error {
	if saved, ok := o.store.Get(noGame, revocationsName); ok {
		return wire.Unmarshal([]byte(saved.Value), &o.revocations)
	}
	return nil
}

func (o *Owner) operatorToken(r *wire.AdminRequest) (wire.AdminOK, *wire.Error) {
	if r.Scope != wire.ScopeDashboard && r.Scope != wire.ScopeMetrics || r.TTL < 1000 || int64(r.TTL) > maxTokenLife.Milliseconds() {
		return wire.AdminOK{}, wire.Errorf(wire.CodeBadRequest, "a token needs the scope dashboard or metrics, and a life from a second to 20 years")
	}
	return wire.AdminOK{Token: o.keys.OperatorToken(r.Scope, o.revocations, o.Now().Add(time.Duration(r.TTL)*time.Millisecond))}, nil
}

func (o *Owner) revokeOperators() {
	o.revocations++
	o.store.Set(noGame, revocationsName, strconv.FormatUint(o.revocations, 10))
	o.handOutKeys()
}
