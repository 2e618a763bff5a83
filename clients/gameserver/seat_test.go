package gameserver_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/gameserver"
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/internal/natstest"
)

// The test answers in duovar's place, so that it can sign tokens that are old or for other rooms.
func TestOnlyAFreshTokenForAnOpenRoomAdmits(t *testing.T) {
	t.Parallel()
	keys, r := identity.Keys{[]byte("newer"), []byte("older")}, &rig{t: t, ctx: t.Context()}
	conn, err := nats.Connect(natstest.Start(t, "").ClientURL())
	r.check(err)
	defer conn.Close()
	accepted := make(chan struct{}, 100)
	_, err = conn.Subscribe(wire.Subject(wire.PrivateRoot, game, "request"), func(m *nats.Msg) {
		var request wire.ServerRequest
		_, _ = wire.Unmarshal(m.Data, &request), m.Respond(wire.Encode(&wire.Lease{LeaseMS: 5000, Keys: keys.SeatKeys()}))
		if request.Capacity > 0 {
			_ = conn.Publish(wire.ServerSubject(game, request.Server), []byte(`{"ev":"allocate","match":"M"}`))
		} else if request.Op == wire.OpAccept {
			accepted <- struct{}{}
		}
	})
	r.check(err)
	server, err := gameserver.Register(r.ctx, conn, gameserver.Config{Game: game, Address: "a", Capacity: 1, Open: func(*gameserver.Room) error { return nil }})
	r.check(err)
	t.Cleanup(func() { server.Shutdown(t.Context()) })
	next(r, accepted)

	now := time.Now()
	good, other := keys.SeatToken(game, "M", "p", 0, now), keys.SeatToken(game, "M", "p", 1, now)
	claims := jwt.MapClaims{"game": game, "match": "M", "exp": now.Add(time.Minute).Unix()}
	unsigned, _ := jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)
	symmetric, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(keys.SeatKeys()[0])
	for name, test := range map[string]struct {
		token string
		want  error
	}{
		"good":            {good, nil},
		"older key":       {keys[1:].SeatToken(game, "M", "p", 0, now), nil},
		"empty":           {"", gameserver.ErrBadToken},
		"expired":         {keys.SeatToken(game, "M", "p", 0, now.Add(-3*time.Minute)), gameserver.ErrBadToken},
		"another duovar":  {identity.Keys{[]byte("foreign")}.SeatToken(game, "M", "p", 0, now), gameserver.ErrBadToken},
		"changed seat":    {other[:strings.LastIndex(other, ".")] + good[strings.LastIndex(good, "."):], gameserver.ErrBadToken},
		"unsigned":        {unsigned, gameserver.ErrBadToken},
		"wrong algorithm": {symmetric, gameserver.ErrBadToken},
		"another game":    {keys.SeatToken("chess", "M", "p", 0, now), gameserver.ErrNoRoom},
		"another match":   {keys.SeatToken(game, "N", "p", 0, now), gameserver.ErrNoRoom},
	} {
		if _, err := server.Admit(test.token); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}
