package identity

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"

	"github.com/golang-jwt/jwt/v5"
)

const (
	minSecret  = 32
	minRSABits = 2048
)

// AccountKey checks a back end's tokens, by the one algorithm that goes with its kind.
type AccountKey struct {
	method jwt.SigningMethod
	key    jwt.VerificationKey
}

// printable leaves out what would let the back end's bytes differ unseen from ours.
var printable = regexp.MustCompile(`^[ -~]*$`)

// SecretKey makes a key of a shared secret, less the space around it.
func SecretKey(text []byte) (AccountKey, error) {
	switch secret := trim(text); {
	case bytes.Contains(secret, []byte("-----BEGIN")):
		return AccountKey{}, errors.New("holds a PEM key, not a secret; give the public half as public_key_file")
	case !printable.Match(secret):
		return AccountKey{}, errors.New("must hold one line of ASCII text (not UTF-16); make one with: openssl rand -hex 32")
	case len(secret) < minSecret:
		return AccountKey{}, fmt.Errorf("holds %d characters, and a secret needs %d; make one with: openssl rand -hex 32", len(secret), minSecret)
	default:
		return AccountKey{jwt.SigningMethodHS256, secret}, nil
	}
}

// PublicKey makes a key of one PEM block.
func PublicKey(text []byte) (AccountKey, error) {
	block, rest := pem.Decode(trim(text))
	if block == nil || block.Type != "PUBLIC KEY" || bytes.Contains(rest, []byte("-----BEGIN")) {
		return AccountKey{}, errors.New("must hold one PEM PUBLIC KEY, in ASCII; make it with: openssl pkey -in PRIVATE.pem -pubout")
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return AccountKey{}, errors.New("holds a damaged key; copy it again")
	}
	switch key := parsed.(type) {
	case ed25519.PublicKey:
		return AccountKey{jwt.SigningMethodEdDSA, key}, nil
	case *ecdsa.PublicKey:
		if key.Curve == elliptic.P256() {
			return AccountKey{jwt.SigningMethodES256, key}, nil
		}
	case *rsa.PublicKey:
		if key.N.BitLen() >= minRSABits {
			return AccountKey{jwt.SigningMethodRS256, key}, nil
		}
	}
	return AccountKey{}, fmt.Errorf("must hold an Ed25519 key, a P-256 key, or an RSA key of at least %d bits", minRSABits)
}

func trim(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))) }
