package identity

import (
	"crypto/ed25519"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// seatLife is how long a seat token is good for. A player who reconnects gets a new one.
const seatLife = 2 * time.Minute

func seatKey(key []byte) ed25519.PrivateKey { return ed25519.NewKeyFromSeed(derive(key, "seat")) }

// SeatKeys returns the public keys with which game servers check seat tokens.
func (k Keys) SeatKeys() [][]byte {
	public := make([][]byte, len(k))
	for i, key := range k {
		public[i] = seatKey(key).Public().(ed25519.PublicKey)
	}
	return public
}

// SeatToken returns a JWT that admits a player to a seat on a game server.
func (k Keys) SeatToken(game, match, player string, seat int, now time.Time) string {
	return sign(jwt.SigningMethodEdDSA, seatKey(k[0]), jwt.MapClaims{
		"sub": player, "game": game, "match": match, "seat": seat, "exp": now.Add(seatLife).Unix(),
	})
}
