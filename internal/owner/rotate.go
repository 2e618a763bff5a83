package owner

import (
	"slices"
	"strconv"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

const (
	// KeyWait is how long a new key only verifies, so that every gateway and game server has it before it signs.
	KeyWait = 30 * time.Second
	maxKeys = 64
	// waitingName exists while the last of the keys is a new one that waits.
	waitingName     = cloudvar.InternalPrefix + "keys.waiting"
	revocationsName = cloudvar.InternalPrefix + "revocations"
	maxTokenLife    = 20 * 365 * 24 * time.Hour
)

// rotation is the state of the keys, besides the keys themselves.
type rotation struct {
	// promoteAt is when a waiting key starts to sign, or 0. After a restart the wait starts afresh.
	promoteAt time.Duration
	// revocations counts the times that all operators' tokens were revoked.
	revocations uint64
}

func (o *Owner) recoverRotation() error {
	if _, waiting := o.store.Get(noGame, waitingName); waiting {
		o.promoteAt = o.now + KeyWait
	}
	if saved, ok := o.store.Get(noGame, revocationsName); ok {
		return wire.Unmarshal([]byte(saved.Value), &o.revocations)
	}
	return nil
}

// changeKeys adds a key, or drops all but the newest few.
func (o *Owner) changeKeys(r *wire.AdminRequest) (wire.AdminOK, *wire.Error) {
	switch {
	case o.promoteAt != 0:
		return wire.AdminOK{}, wire.Errorf(wire.CodeConflict, "a new key is being handed out: ask again in %s", (o.promoteAt - o.now + time.Second).Truncate(time.Second))
	case r.Op == wire.OpRetireKeys && r.Keep == 0:
		return wire.AdminOK{}, wire.Errorf(wire.CodeBadRequest, "keep must say how many of the newest keys stay: at least 1")
	case r.Op == wire.OpRetireKeys:
		o.keys = o.keys[:min(int(r.Keep), len(o.keys))]
	case len(o.keys) >= maxKeys:
		return wire.AdminOK{}, wire.Errorf(wire.CodeTooMany, "the server has %d keys: retire the oldest first", maxKeys)
	default:
		o.addKey()
		o.promoteAt = o.now + KeyWait
		o.store.Set(noGame, waitingName, "true")
	}
	o.saveKeys()
	return wire.AdminOK{Keys: len(o.keys)}, nil
}

func (o *Owner) promoteKey() {
	if last := len(o.keys) - 1; o.promoteAt != 0 && o.now >= o.promoteAt {
		o.keys, o.promoteAt = slices.Concat(o.keys[last:], o.keys[:last]), 0
		o.store.Delete(noGame, waitingName)
		o.saveKeys()
	}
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

// handOutKeys gives each gateway now what it would get with its next ping.
func (o *Owner) handOutKeys() {
	for _, g := range o.gateways {
		g.pinged, o.batch.Commit = true, true
		o.post(g)
	}
}
