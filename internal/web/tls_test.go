package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"
)

const domain = "play.duovar.test"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// selfSign writes a new certificate and its key, and returns the certificate.
func selfSign(t *testing.T, certFile, keyFile string) *x509.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{domain}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	write(t, certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	write(t, keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
	return must(x509.ParseCertificate(der))
}

// trust makes visits use TLS, and accept only this root.
func (s *site) trust(root *x509.Certificate) *site {
	roots := x509.NewCertPool()
	roots.AddCert(root)
	s.url = "https://" + s.address
	s.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots, ServerName: domain}
	return s
}

func TestCertificateFilesAreReloaded(t *testing.T) {
	dir := t.TempDir()
	files := Certificates{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	old := selfSign(t, files.CertFile, files.KeyFile)
	s := start(t, "", must(files.TLS("", quiet(t)))).trust(old)
	s.visit("/v1/g").admitted("g 127.0.0.1")

	write(t, files.KeyFile, []byte("half written"))
	s.visit("/v1/g").admitted("g 127.0.0.1")

	s.trust(selfSign(t, files.CertFile, files.KeyFile)).visit("/v1/g").admitted("g 127.0.0.1")
}

func TestBadCertificateOptions(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing.pem")
	for want, options := range map[string]Certificates{
		"give both":        {CertFile: missing},
		"missing.pem":      {CertFile: missing, KeyFile: missing},
		"leave out":        {CertFile: missing, KeyFile: missing, Domains: []string{domain}},
		"--acme-directory": {Domains: []string{domain}},
		"bare name":        {Domains: []string{"https://" + domain}, Authority: "https://127.0.0.1:1"},
	} {
		if _, err := options.TLS("", quiet(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}

// loopbackDNS runs a name server for which every name is 127.0.0.1.
func loopbackDNS(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		_ = dns.ActivateAndServe(listener, nil, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			reply := new(dns.Msg).SetReply(query)
			if q := query.Question[0]; q.Qtype == dns.TypeA {
				reply.Answer = []dns.RR{must(dns.NewRR(q.Name + " A 127.0.0.1"))}
			}
			_ = w.WriteMsg(reply)
		}))
	}()
	return listener.Addr().String()
}

func TestAutomaticCertificatesFromPebble(t *testing.T) {
	t.Setenv("PEBBLE_VA_NOSLEEP", "1")
	t.Setenv("PEBBLE_WFE_NONCEREJECT", "0")
	authority := httptest.NewUnstartedServer(nil)
	defer authority.Close()
	client := &http.Client{}
	automatic := Certificates{Domains: []string{domain}, Authority: "https://" + authority.Listener.Addr().String() + wfe.DirectoryPath, Client: client}
	cache := t.TempDir()
	s := start(t, "", must(automatic.TLS(cache, quiet(t))))

	logger, store := log.New(io.Discard, "", 0), db.NewMemoryStore()
	port := int(netip.MustParseAddrPort(s.address).Port())
	issuer := ca.New(logger, store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {}})
	validator := va.New(logger, port, port, false, loopbackDNS(t), store)
	front := wfe.New(logger, store, validator, issuer, nil, false, false, 1, 1)
	authority.Config.Handler = front.Handler()
	authority.StartTLS()
	client.Transport = authority.Client().Transport

	root := issuer.GetRootCert(0).Cert
	s.trust(root).visit("/v1/g").admitted("g 127.0.0.1")

	s.client.Transport.(*http.Transport).TLSClientConfig.ServerName = "other.duovar.test"
	if v := s.visit("/v1/g"); v.err == nil {
		t.Error("a name that was not listed got a certificate")
	}

	authority.Close()
	start(t, "", must(automatic.TLS(cache, quiet(t)))).trust(root).visit("/v1/g").admitted("g 127.0.0.1")
}
