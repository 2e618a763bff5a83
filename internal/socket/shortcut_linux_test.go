package socket

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
)

func TestOnlyWholePlainUpgradesTakeTheShortcut(t *testing.T) {
	with := func(line string) string { return strings.TrimSuffix(request, "\r\n") + line + "\r\n\r\n" }
	for name, test := range map[string]struct {
		head     string
		status   int
		overHTTP int32
	}{
		"plain":             {request, 101, 0},
		"large cookie":      {with("Cookie: " + strings.Repeat("x", 8<<10)), 101, 1},
		"folded line":       {with("X-A: b\r\n c: d"), 101, 1},
		"bare newlines":     {strings.ReplaceAll(request, "\r", ""), 101, 1},
		"control character": {with("X-A: b\x00"), 400, 0},
		"two hosts":         {with("Host: other"), 400, 0},
		"malformed host":    {strings.Replace(request, "Host: h", "Host: a b/c", 1), 400, 0},
		"no upgrade":        {"GET / HTTP/1.1\r\nHost: h\r\n\r\n", 400, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "shortcut")
			conn, err := r.dial()
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			_, _ = io.WriteString(conn, test.head)
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err != nil || response.StatusCode != test.status || r.overHTTP.Load() != test.overHTTP {
				t.Errorf("got %+v (%v), after %d calls of the handler", response, err, r.overHTTP.Load())
			}
		})
	}
}

// FuzzArrival checks that whatever decides who may connect reads the same by either way in.
func FuzzArrival(f *testing.F) {
	f.Add("/v1/a%2Fb?c", "origin: https://game.test\r\nX-Forwarded-For: 192.0.2.1\r\nx-forwarded-for:192.0.2.2 ")
	f.Add("/", "Origin : a\r\n b: c")
	f.Add("http://other/v1/g", "Cookie: a")
	f.Fuzz(func(t *testing.T, target, headers string) {
		_, rest, _ := strings.Cut(request, "\r\n")
		head := []byte("GET " + target + " HTTP/1.1\r\n" + headers + "\r\n" + rest)
		a := readArrival(head)
		if a == nil {
			return
		}
		want, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(head)))
		if err != nil && strings.Contains(strings.ToLower(headers), "content-length") || strings.Contains(strings.ToLower(headers), "transfer-encoding") {
			return // an upgrade has no body, so only net/http reads these
		} else if err != nil {
			t.Fatalf("the shortcut took what net/http refuses: %v", err)
		}
		got := &a.Request
		for _, name := range []string{"Origin", "X-Forwarded-For", "Cookie", "User-Agent"} {
			if !reflect.DeepEqual(got.Header[name], want.Header[name]) {
				t.Errorf("%s is %q, want %q", name, got.Header[name], want.Header[name])
			}
		}
		if got.Host != want.Host || got.URL.EscapedPath() != want.URL.EscapedPath() {
			t.Errorf("got %s %s, want %s %s", got.Host, got.URL, want.Host, want.URL)
		}
	})
}
