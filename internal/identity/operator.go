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

// OperatorToken returns a credential for the pages of a scope, such as wire.ScopeMetrics.
func (k Keys) OperatorToken(scope string, generation uint64, expires time.Time) string {
	claims := operatorClaims{jwt.RegisteredClaims{Subject: scope, ExpiresAt: jwt.NewNumericDate(expires)}, generation}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(derive(k[0], "operator"))
	if err != nil {
		panic(err) // only a key of the wrong type fails
	}
	return token
}

// Operator returns the scope of a credential, or "" if it is forged, expired or revoked. Signatures are compared in constant time.
func (k Keys) Operator(token string, generation uint64, now time.Time) (scope string) {
	keys := make([]AccountKey, len(k))
	for i, key := range k {
		keys[i] = AccountKey{jwt.SigningMethodHS256, derive(key, "operator")}
	}
	var claims operatorClaims
	_, err := jwt.ParseWithClaims(token, &claims, keysFor(keys), jwt.WithExpirationRequired(), jwt.WithTimeFunc(func() time.Time { return now }))
	if err != nil || claims.Generation < generation {
		return ""
	}
	return claims.Subject
}
