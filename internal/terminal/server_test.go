package terminal

import (
	"encoding/pem"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/duovartest"
)

func TestAPrivateCAForWebSockets(t *testing.T) {
	plain := duovartest.Start(t)
	target, err := url.Parse(plain.HTTPURL)
	check(t, err)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(target))
	defer proxy.Close()
	secure, ca := strings.Replace(proxy.URL, "https", "wss", 1), filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}), 0o600))
	for _, c := range []struct{ url, ca, fault string }{
		{secure, ca, ""},
		{secure, "", "certificate"},
		{secure, plain.WatchKey, "holds no certificate"},
		{plain.URL, ca, "--ca is for TLS"},
	} {
		var s Server
		s.URL, s.CA = c.url, c.ca
		err := s.With(t.Context(), "g", func(*duovar.Client) error { return nil })
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
