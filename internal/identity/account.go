package identity

import (
	"crypto/sha256"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// accountMark starts every named player's id, and no guest's.
	accountMark = "@"
	maxToken    = 8 << 10
	maxID       = 128
	maxName     = 128
	// skew is how far ahead a back end's clock may be.
	skew = time.Minute
	// lastYear is past any real expiry, and before any that was given in milliseconds.
	lastYear = 9999
)

// MaxRating keeps sums and differences of ratings exact enough.
const MaxRating = 1e9

// Account is a player for whom a game's back end vouches.
type Account struct {
	Player, Name string
	Rating       *float64
	Expires      time.Time
	// Digest stands for the very token, without giving it away.
	Digest []byte
	// Lapse, if set, says why the token is not good now. Nothing above can then be believed,
	// unless a token with this Digest was good before.
	Lapse string
}

type claims struct {
	jwt.RegisteredClaims
	Game   string   `json:"game"`
	Name   string   `json:"name"`
	Rating *float64 `json:"rating"`
}

// IsAccountToken reports whether a token has the form of a JWT, which a guest's has not.
func IsAccountToken(token string) bool { return strings.Count(token, ".") == 2 }

// PlayerOf returns the player's id for a back end's own. It is one token of a variable's name or a subject.
func PlayerOf(subject string) string { return accountMark + wire.EscapeToken(subject) }

// IsPlayer reports whether some guest or account could have an id.
func IsPlayer(id string) bool {
	subject, err := wire.UnescapeToken(strings.TrimPrefix(id, accountMark))
	return IsGuest(id) && id == strings.ToLower(id) || err == nil && subject != "" && PlayerOf(subject) == id && len(id) <= maxID && wire.CheckName(id) == nil
}

// ReadAccount checks a back end's token. With public keys that is slow.
func ReadAccount(token, game string, keys []AccountKey, now time.Time) (*Account, *wire.Error) {
	switch {
	case len(keys) == 0:
		return nil, badToken("this game has no accounts: add its back end's key to the settings, or connect without a token")
	case len(token) > maxToken:
		return nil, badToken("a token may have at most %d bytes: leave out some claims", maxToken)
	}
	var c claims
	_, err := jwt.ParseWithClaims(token, &c, keysFor(keys), jwt.WithoutClaimsValidation())
	player := PlayerOf(c.Subject)
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return nil, badToken("the token is not a JWT whose sub, game and name are strings and whose exp and rating are numbers")
	case c.Game != game:
		return nil, badToken("the token's game claim must be %q", game)
	case !IsPlayer(player):
		return nil, badToken("the token's sub claim must be the player's id, as text of under %d bytes", maxID)
	case len(c.Name) > maxName:
		return nil, badToken("the token's name claim may have at most %d bytes", maxName)
	case c.Rating != nil && math.Abs(*c.Rating) > MaxRating:
		return nil, badToken("the token's rating claim must be between -%.0f and %.0f", MaxRating, MaxRating)
	case c.ExpiresAt == nil || c.ExpiresAt.Year() > lastYear:
		return nil, badToken("the token needs an exp claim, in seconds since 1970")
	case c.NotBefore != nil && c.NotBefore.After(now.Add(skew)):
		return nil, badToken("the token's nbf claim is in the future: check the back end's clock")
	}
	digest := sha256.Sum256([]byte(token))
	account := &Account{Player: player, Name: c.Name, Rating: c.Rating, Expires: c.ExpiresAt.Time, Digest: digest[:]}
	if err != nil {
		account.Lapse = "none of this game's keys signed the token: check the key and the algorithm"
	} else if !now.Before(account.Expires) {
		account.Lapse = "the token has expired: get a new one from the game's back end"
	}
	return account, nil
}

// keysFor offers only the keys of the token's algorithm, so a token cannot choose how a key is used.
func keysFor(keys []AccountKey) jwt.Keyfunc {
	return func(token *jwt.Token) (any, error) {
		var set jwt.VerificationKeySet
		for _, key := range keys {
			if key.method == token.Method {
				set.Keys = append(set.Keys, key.key)
			}
		}
		return set, nil // the library refuses an empty set
	}
}

func badToken(format string, args ...any) *wire.Error {
	return wire.Errorf(wire.CodeBadToken, format, args...)
}
