package identity

import (
	"crypto/hmac"
	"encoding/base64"
	"io"
	"strings"

	"github.com/google/uuid"
)

// NewGuest makes a guest's id.
func NewGuest(random io.Reader) string { return uuid.Must(uuid.NewRandomFromReader(random)).String() }

// IsGuest reports whether a player's id is a guest's.
func IsGuest(player string) bool {
	return len(player) == len(uuid.Nil)*2+4 && uuid.Validate(player) == nil
}

// GuestToken returns the token that brings a guest back.
func (k Keys) GuestToken(player string) string { return guestToken(k[0], player) }

// Guest returns the guest to whom a token was given, if it is genuine.
func (k Keys) Guest(token string) (player string, ok bool) {
	player, _, _ = strings.Cut(token, ".")
	for _, key := range k {
		if hmac.Equal([]byte(token), []byte(guestToken(key, player))) {
			return player, true
		}
	}
	return "", false
}

func guestToken(key []byte, player string) string {
	return player + "." + base64.RawURLEncoding.EncodeToString(derive(key, "guest "+player)[:24])
}
