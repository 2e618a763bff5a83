//go:build unix

package web

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/socket"
)

// TestBehindNginx runs the site that the deployment page recommends.
func TestBehindNginx(t *testing.T) {
	if _, err := exec.LookPath("nginx"); err != nil && os.Getenv("CI") == "" {
		t.Skip("SKIPPED: nginx is not installed")
	}
	s := start(t, "{trusted_proxies: 127.0.0.1, origins: https://game.test}", nil)
	dir := t.TempDir()
	root := selfSign(t, filepath.Join(dir, "fullchain.pem"), filepath.Join(dir, "privkey.pem"))

	// nginx cannot choose a port, but it inherits the sockets that the variable NGINX names.
	listener := must(socket.Listen(t.Context(), "127.0.0.1:0"))
	defer listener.Close()
	inherited := must(listener.(*net.TCPListener).File())
	defer inherited.Close()
	site := strings.NewReplacer("listen 443", "listen "+listener.Addr().String(), "/etc/ssl/play", dir, "127.0.0.1:7420", s.address).
		Replace(string(must(os.ReadFile("../../deploy/nginx.conf"))))
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		site += kind + "_temp_path temp;\n"
	}
	write(t, filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil,
		"daemon off; pid pid; error_log stderr; events {} http { access_log off;\n%s}", site))
	nginx := exec.CommandContext(t.Context(), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Env, nginx.ExtraFiles, nginx.Stderr = []string{"NGINX=3;"}, []*os.File{inherited}, t.Output()
	nginx.Cancel = func() error { return nginx.Process.Signal(syscall.SIGTERM) } // so that it stops its worker
	if err := nginx.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = nginx.Wait() })
	s.address = listener.Addr().String()
	s.trust(root).client.Timeout = 20 * time.Second

	if response, _ := s.get("/"); response.StatusCode != http.StatusOK {
		t.Errorf("the demo's status is %d", response.StatusCode)
	}
	s.visit("/v1/a%2Fb", "Origin", s.url).admitted("a/b 127.0.0.1")

	v := s.visit("/v1/g").admitted("g 127.0.0.1")
	_ = v.Write(t.Context(), websocket.MessageText, []byte("through"))
	v.first, v.err = v.next()
	v.admitted("through")
	_ = v.Write(t.Context(), websocket.MessageBinary, make([]byte, wire.MaxFrame+1))
	v.first, v.err = v.next()
	v.refused(wire.CloseTooLarge, wire.CodeTooLarge, "bytes")

	if runtime.GOOS == "linux" { // where all of 127/8 is loopback
		s.client.Transport.(*http.Transport).DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).DialContext
		s.visit("/v1/g", "X-Forwarded-For", "192.0.2.1").admitted("g 127.0.0.2")
	}
}
