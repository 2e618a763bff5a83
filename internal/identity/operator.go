package identity

import (
	"time"

	"github.com/golang-jwt/jwt/v5"
)

type operatorClaims struct {
	jwt.RegisteredClaims
	// Generation is the number of revocations before the token was made.
	Generation uint64 `json:"gen,omitempty"`
}

func operatorKey(key []byte) []byte { return derive(key, "operator") }

// OperatorToken returns a credential for the pages of a scope, such as wire.ScopeMetrics.
func (k Keys) OperatorToken(scope string, generation uint64, expires time.Time) string {
	claims := operatorClaims{jwt.RegisteredClaims{Subject: scope, ExpiresAt: jwt.NewNumericDate(expires)}, generation}
	return sign(jwt.SigningMethodHS256, operatorKey(k[0]), claims)
}

// Operator returns the scope of a credential, or "" if it is forged, expired or revoked. Signatures are compared in constant time.
func (k Keys) Operator(token string, generation uint64, now time.Time) (scope string) {
	keys := make([]AccountKey, len(k))
	for i, key := range k {
		keys[i] = AccountKey{jwt.SigningMethodHS256, operatorKey(key)}
	}
	var claims operatorClaims
	_, err := jwt.ParseWithClaims(token, &claims, keysFor(keys), jwt.WithExpirationRequired(), jwt.WithTimeFunc(func() time.Time { return now }))
	if err != nil || claims.Generation < generation {
		return ""
	}
	return claims.Subject
}
