package owner

import (
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// The signing keys live in the store, so that every node and every backup has them.
const (
	keysName = cloudvar.InternalPrefix + "keys"
	// waitingName exists while the last of the keys is a new one that waits.
	waitingName = cloudvar.InternalPrefix + "keys.waiting"
	// KeyWait is how long a new key only verifies, so that every gateway and game server has it before it signs.
	KeyWait = 30 * time.Second
	maxKeys = 64
)

func (o *Owner) recoverKeys() error {
	if _, waiting := o.store.Get(noGame, waitingName); waiting {
		o.promoteAt = o.now + KeyWait
	}
	if saved, ok := o.store.Get(noGame, keysName); ok {
		return wire.Unmarshal([]byte(saved.Value), &o.keys)
	}
	o.addKey()
	o.saveKeys()
	return nil
}

func (o *Owner) addKey() {
	key := make([]byte, 32)
	_, _ = o.random.Read(key) // cannot fail
	o.keys = append(o.keys, key)
}

func (o *Owner) saveKeys() {
	o.store.Set(noGame, keysName, wire.MarshalString(o.keys))
	o.handOutKeys()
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

// handOutKeys gives each gateway now what it would get with its next ping.
func (o *Owner) handOutKeys() {
	for _, g := range o.gateways {
		g.pinged, o.batch.Commit = true, true
		o.post(g)
	}
}
