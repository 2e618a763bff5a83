package broker

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/duovar/duovar/internal/natstest"
)

func write(t *testing.T, text []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPassword(t *testing.T) {
	address := natstest.Start(t, `authorization {user: duovar, password: hunter2}`).Addr().String()
	if b := open(t, Config{Remote: Remote{URL: "nats://duovar:hunter2@" + address}}); strings.Contains(b.URL, "hunter2") {
		t.Errorf("the URL to print is %s", b.URL)
	}
	wantRefusal(t, Config{Remote: Remote{URL: "nats://duovar:wrong@" + address}}, "Authorization Violation")
	if _, err := (Remote{URL: "nats://duovar:hunter2@" + address + "x"}).Connect(); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a mistyped URL gave %v", err)
	}
}

func TestNKey(t *testing.T) {
	user := must(nkeys.CreateUser())
	url := natstest.Start(t, fmt.Sprintf(`authorization {users: [{nkey: %s}]}`, must(user.PublicKey()))).ClientURL()
	open(t, Config{Remote: Remote{URL: url, NKey: write(t, must(user.Seed()))}})
	wantRefusal(t, Config{Remote: Remote{URL: url}}, "Authorization Violation")
	wantRefusal(t, Config{Remote: Remote{URL: url, NKey: write(t, []byte("nonsense"))}}, "nkey seed")
}

func TestCreds(t *testing.T) {
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	url := natstest.Start(t, fmt.Sprintf("operator: %q\nresolver: MEMORY\nresolver_preload {%s: %q}",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator)))).ClientURL()
	creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed())))
	open(t, Config{Remote: Remote{URL: url, Creds: write(t, creds)}})
	wantRefusal(t, Config{Remote: Remote{URL: url}}, "Authorization Violation")
}

func TestMutualTLS(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	cert := write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))}))
	key := write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
	url := natstest.Start(t, fmt.Sprintf(`tls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true}`, cert, key)).ClientURL()

	open(t, Config{Remote: Remote{URL: url, CA: cert, Cert: cert, Key: key}})
	wantRefusal(t, Config{Remote: Remote{URL: url, Cert: cert, Key: key}}, "certificate")
	wantRefusal(t, Config{Remote: Remote{URL: url, CA: cert}}, "TLS files")
	wantRefusal(t, Config{Remote: Remote{URL: url, CA: cert, Cert: cert}}, "both or neither")
}

func TestUnsuitableServers(t *testing.T) {
	url := natstest.Start(t, "max_payload: 64KB").ClientURL()
	wantRefusal(t, Config{Remote: Remote{URL: url}}, "max_payload")
	wantRefusal(t, Config{Remote: Remote{URL: url}, Replicas: 6}, "1 to 5")
	for version, want := range map[string]bool{"1.14.0": false, "2.10.29": false, "": false, "2.11.0-RC.1": true, "3.0.0": true} {
		if err := suitable(version, minPayload); (err == nil) != want {
			t.Errorf("version %q: %v", version, err)
		}
	}
}
