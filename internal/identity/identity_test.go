package identity_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/identity"
)

var (
	now    = time.Unix(2e9, 0)
	secret = []byte(strings.Repeat("s", 32))
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// sign makes a good token, but for the changes. A nil value leaves its claim out.
func sign(method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"sub": "ada", "game": "chess", "name": "Ada", "rating": 1500, "exp": now.Unix() + 60}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, v any) bool { return v == nil })
	return must(jwt.NewWithClaims(method, claims).SignedString(key))
}

func publicPEM(key crypto.Signer) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public()))})
}

// fault returns why a token is not good, or "".
func fault(token string, keys ...identity.AccountKey) string {
	account, err := identity.ReadAccount(token, "chess", keys, now)
	if err != nil {
		return err.Message
	}
	return account.Lapse
}

func TestEachKindOfKeyTakesItsOneAlgorithm(t *testing.T) {
	edwards := ed25519.NewKeyFromSeed(secret)
	p256, big := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(rsa.GenerateKey(rand.Reader, 2048))
	keys := []identity.AccountKey{must(identity.SecretKey([]byte(strings.Repeat("x", 32)))), must(identity.SecretKey(secret))}
	for _, key := range []crypto.Signer{edwards, p256, big} {
		keys = append(keys, must(identity.PublicKey(publicPEM(key))))
	}
	for method, key := range map[jwt.SigningMethod]any{
		jwt.SigningMethodHS256: secret, jwt.SigningMethodEdDSA: edwards, jwt.SigningMethodES256: p256, jwt.SigningMethodRS256: big,
	} {
		a, err := identity.ReadAccount(sign(method, key, nil), "chess", keys, now)
		if err != nil || a.Lapse != "" || a.Player != "@ada" || a.Name != "Ada" || *a.Rating != 1500 {
			t.Errorf("%s: %+v, %v", method.Alg(), a, err)
		}
	}
	for name, token := range map[string]string{
		"no signature":           sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil),
		"another secret":         sign(jwt.SigningMethodHS256, []byte(strings.Repeat("t", 32)), nil),
		"another hash":           sign(jwt.SigningMethodHS512, secret, nil),
		"another padding":        sign(jwt.SigningMethodPS256, big, nil),
		"a public key as secret": sign(jwt.SigningMethodHS256, publicPEM(big), nil),
	} {
		if got := fault(token, keys...); !strings.Contains(got, "none of this game's keys") {
			t.Errorf("%s: %q", name, got)
		}
	}
	if got := fault(sign(jwt.SigningMethodHS256, []byte{}, nil), keys[2:]...); got == "" {
		t.Error("a game with only public keys took an HS256 token")
	}
}

func TestClaimsAreChecked(t *testing.T) {
	for _, test := range []struct {
		claims jwt.MapClaims
		want   string
	}{
		{jwt.MapClaims{"name": nil, "rating": nil, "nbf": now.Unix() + 5, "aud": "anyone"}, ""},
		{jwt.MapClaims{"exp": nil}, "needs an exp"},
		{jwt.MapClaims{"exp": now.UnixMilli()}, "in seconds"},
		{jwt.MapClaims{"exp": now.Unix()}, "has expired"},
		{jwt.MapClaims{"nbf": now.Unix() + 600}, "nbf"},
		{jwt.MapClaims{"game": "go"}, `must be "chess"`},
		{jwt.MapClaims{"game": nil}, `must be "chess"`},
		{jwt.MapClaims{"sub": nil}, "sub claim"},
		{jwt.MapClaims{"sub": 7}, "are strings"},
		{jwt.MapClaims{"sub": strings.Repeat("a", 128)}, "sub claim"},
		{jwt.MapClaims{"name": strings.Repeat("a", 129)}, "name claim"},
		{jwt.MapClaims{"rating": 1e10}, "rating claim"},
		{jwt.MapClaims{"more": strings.Repeat("a", 9000)}, "at most 8192"},
	} {
		got := fault(sign(jwt.SigningMethodHS256, secret, test.claims), must(identity.SecretKey(secret)))
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%.60v: got %q, want %q", test.claims, got, test.want)
		}
	}
}

func TestWeakAndMisplacedKeysAreRefused(t *testing.T) {
	good := publicPEM(ed25519.NewKeyFromSeed(secret))
	for _, text := range []string{"", string(secret[1:]) + "\n", string(good), "\xff\xfe" + strings.Repeat("a\x00", 32), string(secret) + "\nmore"} {
		if _, err := identity.SecretKey([]byte(text)); err == nil {
			t.Errorf("%q is a secret", text)
		}
	}
	for _, text := range [][]byte{
		secret, append(good, good...), publicPEM(must(rsa.GenerateKey(rand.Reader, 1024))),
		publicPEM(must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(secret)))}),
	} {
		if _, err := identity.PublicKey(text); err == nil {
			t.Errorf("%q is a public key", text)
		}
	}
}

func TestKeyFilesMayBeSavedByAnyEditor(t *testing.T) {
	saved := func(text []byte) []byte {
		return []byte("\ufeff" + strings.ReplaceAll(string(text)+"\n", "\n", "\r\n"))
	}
	private := ed25519.NewKeyFromSeed(secret)
	got := fault(sign(jwt.SigningMethodHS256, secret, nil), must(identity.SecretKey(saved(secret)))) +
		fault(sign(jwt.SigningMethodEdDSA, private, nil), must(identity.PublicKey(saved(publicPEM(private)))))
	if got != "" {
		t.Error(got)
	}
}

func TestAnOperatorsTokenIsGoodOnlyAsGiven(t *testing.T) {
	keys := identity.Keys{secret}
	token := keys.OperatorToken(wire.ScopeMetrics, 1, now.Add(time.Hour))
	if got := (identity.Keys{[]byte("newer"), secret}).Operator(token, 1, now); got != wire.ScopeMetrics {
		t.Errorf("after a rotation the scope is %q", got)
	}
	for name, scope := range map[string]string{
		"expired":        keys.Operator(token, 1, now.Add(time.Hour)),
		"revoked":        keys.Operator(token, 2, now),
		"another server": identity.Keys{[]byte("other")}.Operator(token, 1, now),
		"no keys yet":    identity.Keys{}.Operator(token, 0, now),
		"a guest's":      keys.Operator(keys.GuestToken(wire.ScopeDashboard), 0, now),
		"a seat's":       keys.Operator(keys.SeatToken("chess", "m", wire.ScopeDashboard, 0, now), 0, now),
	} {
		if scope != "" {
			t.Errorf("%s opens %q", name, scope)
		}
	}
}

func FuzzAnAccountsIDIsItsOwnAndSafeInNames(f *testing.F) {
	for _, subject := range []string{"ada", "a.data.b", "ada@example.com", "* >", "%2E", "%", "0b5f3c1e-58b6-4b0e-9c3e-0e1f2a3b4c5d"} {
		f.Add(subject)
	}
	f.Fuzz(func(t *testing.T, subject string) {
		id := identity.PlayerOf(subject)
		if !identity.IsPlayer(id) {
			return
		}
		back, _ := wire.UnescapeToken(id[1:])
		if _, owner := cloudvar.ScopeOf(cloudvar.PlayerPrefix(id) + "x"); owner != id || back != subject || identity.IsGuest(id) || strings.ContainsAny(id, ". *>") {
			t.Errorf("%q has the id %q", subject, id)
		}
	})
}

func FuzzNoProfileForgesAnAccount(f *testing.F) {
	for _, profile := range []string{
		`{"name":"Bo"}`, `"Bo"`, `null`, `{"account":{"name":"Bo"}}`, `{"\u0061ccount":{"name":"Bo"}}`, `{"ACCOUNT":{"name":"Bo"}}`,
		`{"account":1,"account":{"name":"Bo"}}`, `{"a":{"b":1,"b":2}}`,
	} {
		f.Add(profile)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var hello wire.Request
		if hello.Parse([]byte(`{"profile":`+text+`}`)) != nil {
			return
		}
		for want, account := range map[string]*identity.Account{"": nil, "Ada": {Player: "@ada", Name: "Ada"}} {
			profile, refusal := identity.Profile(hello.Profile, account)
			var seen struct{ Account struct{ Name string } }
			if _ = json.Unmarshal(profile, &seen); refusal == nil && seen.Account.Name != want {
				t.Errorf("%s became %s", text, profile)
			}
		}
	})
}

func FuzzOnlyTheKeyMakesAGoodToken(f *testing.F) {
	f.Add(sign(jwt.SigningMethodHS256, []byte("another"), nil))
	f.Add(sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil))
	f.Add("e30.bnVsbA.")
	key := must(identity.SecretKey(secret))
	f.Fuzz(func(t *testing.T, token string) {
		if fault(token, key) == "" {
			t.Errorf("%q is good", token)
		}
	})
}
