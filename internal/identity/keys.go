// Package identity says who a token belongs to.
package identity

import (
	"crypto/hmac"
	"crypto/sha256"

	"github.com/golang-jwt/jwt/v5"
)

// Keys are the server's secrets, newest first. The newest signs, and all of them verify.
type Keys [][]byte

// derive gives each purpose a secret of its own.
func derive(key []byte, purpose string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

func sign(method jwt.SigningMethod, key any, claims jwt.Claims) string {
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	if err != nil {
		panic(err) // only a key of the wrong type fails
	}
	return token
}
