package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/js"
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/socket"
)

// greeter tells a client how it was understood, and then echoes.
type greeter struct{ *socket.Conn }

func greet(conn *socket.Conn, words ...string) socket.Handler {
	conn.Write(false, []byte(strings.Join(words, " ")))
	return greeter{conn}
}

func (g greeter) Receive(binary bool, frame []byte) { g.Write(binary, frame) }
func (greeter) Closed(int)                          {}

// site is a running Server and a way to visit it.
type site struct {
	t       *testing.T
	address string
	url     string
	client  *http.Client
	ready   atomic.Bool
}

func quiet(t *testing.T) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

func start(t *testing.T, yaml string, secure *tls.Config) *site {
	t.Helper()
	parsed, err := settings.Parse("test", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := socket.Listen(t.Context(), "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &site{t: t, address: listener.Addr().String(), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	s.url = "http://" + s.address
	server := Serve(listener, Config{Settings: parsed, Log: quiet(t), TLS: secure})
	server.Open(Backend{
		Ready: s.ready.Load,
		Play:  func(conn *socket.Conn, game, address string) socket.Handler { return greet(conn, game, address) },
		Scratch: &Endpoint{
			MaxFrame: 1 << 20,
			Open:     func(conn *socket.Conn, _ *http.Request, _ string) socket.Handler { return greet(conn, "scratch") },
			Refuse:   func(conn *socket.Conn, why *wire.Error) { conn.Close(4003, why.Message) },
		},
	})
	t.Cleanup(func() { server.Shutdown(t.Context()) })
	return s
}

func (s *site) get(path string) (*http.Response, []byte) {
	s.t.Helper()
	response, err := s.client.Get(s.url + path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response, body
}

// visit is a WebSocket connection and the first thing that it heard.
type visit struct {
	*websocket.Conn
	t     *testing.T
	first string
	err   error
}

func (s *site) visit(path string, header ...string) *visit {
	options := &websocket.DialOptions{HTTPClient: s.client, HTTPHeader: http.Header{}}
	if len(header) > 0 {
		options.HTTPHeader.Set(header[0], header[1])
	}
	v := &visit{t: s.t}
	if v.Conn, _, v.err = websocket.Dial(s.t.Context(), s.url+path, options); v.err == nil {
		s.t.Cleanup(func() { _ = v.CloseNow() })
		v.first, v.err = v.next()
	}
	return v
}

func (v *visit) next() (string, error) {
	ctx, cancel := context.WithTimeout(v.t.Context(), 20*time.Second)
	defer cancel()
	_, frame, err := v.Read(ctx)
	return string(frame), err
}

func (v *visit) admitted(want string) *visit {
	v.t.Helper()
	if v.first != want {
		v.t.Fatalf("heard %q (%v), want %q", v.first, v.err, want)
	}
	return v
}

func (v *visit) refused(closeCode websocket.StatusCode, code, words string) {
	v.t.Helper()
	event, _ := wire.Decode([]byte(v.first))
	if refusal, ok := event.(*wire.Error); !ok || refusal.Code != code || !strings.Contains(refusal.Message, words) {
		v.t.Fatalf("heard %q (%v), want the error %s with %q", v.first, v.err, code, words)
	}
	if _, err := v.next(); websocket.CloseStatus(err) != closeCode {
		v.t.Fatalf("ended with %v, want close %d", err, closeCode)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.After(20 * time.Second)
	for tick := time.Tick(5 * time.Millisecond); !done(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("never saw that %s", what)
		}
	}
}

// admits waits for a place to be free.
func (s *site) admits(want string) {
	s.t.Helper()
	eventually(s.t, "a place is free", func() bool {
		v := s.visit("/v1/g")
		if v.Conn != nil {
			_ = v.CloseNow()
		}
		return v.first == want
	})
}

func TestPages(t *testing.T) {
	s := start(t, "", nil)
	for path, want := range map[string]int{"/": 200, "/livez": 200, "/healthz": 503, "/v1/g": 426, "/embed.go": 404} {
		if response, _ := s.get(path); response.StatusCode != want {
			t.Errorf("%s: status %d, want %d", path, response.StatusCode, want)
		}
	}
	s.ready.Store(true)
	if response, _ := s.get("/healthz"); response.StatusCode != http.StatusOK {
		t.Errorf("ready, yet /healthz is %d", response.StatusCode)
	}
	response, body := s.get("/duovar.js")
	if !bytes.Equal(body, js.Source) || response.Header.Get("Access-Control-Allow-Origin") != "*" ||
		!strings.HasPrefix(response.Header.Get("Content-Type"), "text/javascript") {
		t.Errorf("another site could not import /duovar.js: %v", response.Header)
	}
}

func TestAStartingServerIsAliveButNotReady(t *testing.T) {
	listener := must(socket.Listen(t.Context(), "127.0.0.1:0"))
	server := Serve(listener, Config{Settings: settings.Default(), Log: quiet(t)})
	t.Cleanup(func() { server.Shutdown(t.Context()) })
	s := &site{t: t, url: "http://" + listener.Addr().String(), client: &http.Client{}}
	early := make(chan *visit)
	go func() { early <- s.visit("/v1/g") }()
	for path, want := range map[string]int{"/livez": 200, "/healthz": 503} {
		if response, _ := s.get(path); response.StatusCode != want {
			t.Errorf("%s: status %d, want %d", path, response.StatusCode, want)
		}
	}
	server.Open(Backend{Play: func(conn *socket.Conn, game, _ string) socket.Handler { return greet(conn, game) }})
	(<-early).admitted("g")
}

func TestGameNames(t *testing.T) {
	s := start(t, "", nil)
	for _, game := range []string{"chess", "a//b", "..", "100% ☁?#", strings.Repeat("g", wire.MaxGame)} {
		s.visit("/v1/" + url.PathEscape(game) + "?ignored=/").admitted(game + " 127.0.0.1")
	}
	for _, path := range []string{"/v1", "/v1/", "/v1/chess/", "/v1/a%0Ab", "/v1/%FF", "/v1/" + strings.Repeat("g", wire.MaxGame+1)} {
		s.visit(path).refused(wire.CloseForbidden, wire.CodeBadName, "name")
	}
	for _, path := range []string{"", "/v10", "/healthz"} {
		s.visit(path).admitted("scratch")
	}
}

func TestUnlistedGamesCanBeRefused(t *testing.T) {
	s := start(t, "{listed_games_only: true, games: {chess: }}", nil)
	s.visit("/v1/chess").admitted("chess 127.0.0.1")
	s.visit("/v1/chest").refused(wire.CloseForbidden, wire.CodeForbidden, "settings")
}

func TestOriginsCanBeRestricted(t *testing.T) {
	start(t, "", nil).visit("/v1/g", "Origin", "https://any.test").admitted("g 127.0.0.1")

	s := start(t, "origins: [https://game.test, 'https://*.pages.test', 'http://[::1]:80']", nil)
	s.visit("/v1/g").admitted("g 127.0.0.1")
	for _, origin := range []string{"https://Game.test", "https://a.b.pages.test", "http://[::1]:80", s.url} {
		s.visit("/v1/g", "Origin", origin).admitted("g 127.0.0.1")
	}
	for _, origin := range []string{"http://game.test", "https://game.test.other.test", "https://xpages.test", "null"} {
		s.visit("/v1/g", "Origin", origin).refused(wire.CloseForbidden, wire.CodeForbidden, origin)
	}
}

func TestAnOversizedFrameIsExplained(t *testing.T) {
	v := start(t, "", nil).visit("/v1/g").admitted("g 127.0.0.1")
	if err := v.Write(t.Context(), websocket.MessageBinary, make([]byte, wire.MaxFrame+1)); err != nil {
		t.Fatal(err)
	}
	v.first, v.err = v.next()
	v.refused(wire.CloseTooLarge, wire.CodeTooLarge, "131072 bytes")
}

func TestConnectionLimits(t *testing.T) {
	for _, limit := range []string{"connections", "connections_per_address"} {
		t.Run(limit, func(t *testing.T) {
			s := start(t, "limits: {"+limit+": 2}", nil)
			first := s.visit("/v1/g").admitted("g 127.0.0.1")
			s.visit("/").admitted("scratch")
			s.visit("/v1/g").refused(wire.CloseOverLimit, wire.CodeTooMany, "limits."+limit+" is 2")
			if v := s.visit("/"); websocket.CloseStatus(v.err) != 4003 {
				t.Errorf("the other protocol heard %q (%v)", v.first, v.err)
			}
			if response, _ := s.get("/livez"); response.StatusCode != http.StatusOK {
				t.Errorf("a full server's /livez is %d", response.StatusCode)
			}
			_ = first.CloseNow()
			s.admits("g 127.0.0.1")
		})
	}
}

func (s *site) halfOpen() net.Conn {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	return conn
}

func TestUnfinishedUpgradesCount(t *testing.T) {
	s := start(t, "limits: {connections_per_address: 1, upgrade_timeout: 0}", nil)
	var held []net.Conn
	for range 1 + spare {
		held = append(held, s.halfOpen())
		_, _ = io.WriteString(held[len(held)-1], "GET") // a silent socket is accepted late
	}
	if answer, _ := io.ReadAll(s.halfOpen()); !bytes.HasPrefix(answer, []byte("HTTP/1.1 429")) || !bytes.Contains(answer, []byte("connections_per_address")) {
		t.Errorf("a socket far past the limit heard %q", answer)
	}
	for _, conn := range held {
		_ = conn.Close()
	}
	s.admits("g 127.0.0.1")
}

func TestUnfinishedUpgradesTimeOutAndFinishedOnesDoNot(t *testing.T) {
	s := start(t, "limits: {upgrade_timeout: 500ms}", nil)
	v := s.visit("/v1/g").admitted("g 127.0.0.1")
	for _, sent := range []string{"", "GET /v1/g HTTP/1.1\r\nHost:", "GET /livez HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n"} {
		conn := s.halfOpen()
		_, _ = io.WriteString(conn, sent)
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("still connected after sending only %q", sent)
		}
	}
	_ = v.Write(t.Context(), websocket.MessageText, []byte("still here"))
	v.first, v.err = v.next()
	v.admitted("still here")
}

func TestAFailedUpgradeGivesUpItsPlace(t *testing.T) {
	s := start(t, "limits: {connections: 1}", nil)
	conn := s.halfOpen()
	_, _ = io.WriteString(conn, "GET /v1/g HTTP/1.1\r\nHost: h\r\nUpgrade: websocket\r\n\r\n")
	if answer, _ := io.ReadAll(conn); !bytes.HasPrefix(answer, []byte("HTTP/1.1 400")) {
		t.Errorf("heard %q", answer)
	}
	s.admits("g 127.0.0.1")
}

func TestForwardedForIsBelievedOnlyFromListedProxies(t *testing.T) {
	const header = "X-Forwarded-For"
	start(t, "", nil).visit("/v1/g", header, "192.0.2.1").admitted("g 127.0.0.1")

	s := start(t, "{trusted_proxies: 127.0.0.1, limits: {connections_per_address: 1}}", nil)
	s.visit("/v1/g", header, "192.0.2.1").admitted("g 192.0.2.1")
	s.visit("/v1/g", header, "2001:db8::1").admitted("g 2001:db8::")
	s.visit("/v1/g", header, "2001:db8:0:1::1").admitted("g 2001:db8:0:1::")
	s.visit("/v1/g", header, "2001:db8::2").refused(wire.CloseOverLimit, wire.CodeTooMany, "address")
	s.visit("/v1/g", header, "192.0.2.9, 192.0.2.1").refused(wire.CloseOverLimit, wire.CodeTooMany, "address")
}

var proxies = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}

func TestForwardedClient(t *testing.T) {
	for header, want := range map[string]string{
		"":                              "10.0.0.1",
		"unknown":                       "10.0.0.1",
		"192.0.2.1:4000":                "192.0.2.1",
		"::ffff:192.0.2.1":              "192.0.2.1",
		"[2001:db8::1]:80":              "2001:db8::1",
		"192.0.2.9,192.0.2.1, 10.0.0.2": "192.0.2.1",
		"10.0.0.3\n192.0.2.1":           "192.0.2.1",
		"192.0.2.9, junk, 10.0.0.2":     "10.0.0.2",
	} {
		if got := forwardedClient(netip.MustParseAddr("10.0.0.1"), strings.Split(header, "\n"), proxies); got.String() != want {
			t.Errorf("%q gave %v, want %s", header, got, want)
		}
	}
}

// FuzzForwardedClient checks that nothing a client puts in the header changes who it is.
func FuzzForwardedClient(f *testing.F) {
	f.Add("10.0.0.2, 192.0.2.9")
	f.Fuzz(func(t *testing.T, invented string) {
		if got := forwardedClient(netip.MustParseAddr("10.0.0.1"), []string{invented + ", 192.0.2.1"}, proxies); got.String() != "192.0.2.1" {
			t.Errorf("got %v", got)
		}
	})
}
