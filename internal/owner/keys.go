package owner

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// The signing keys live in the store, so that every node and every backup has them.
const (
	noGame   = ""
	keysName = cloudvar.InternalPrefix + "keys"
)

func (o *Owner) recoverKeys() error {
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
