package socket

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gobwas/ws"
)

const (
	maxFrame = 100_000
	request  = "GET / HTTP/1.1\r\nHost: h\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n" +
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: bearer!a/b=, other\r\n\r\n"
)

// echo sends back what it receives.
type echo struct {
	*Conn
	pongs  chan struct{}
	closed chan int
}

func newEcho(c *Conn) *echo { return &echo{c, make(chan struct{}, 1), make(chan int, 1)} }

func (e *echo) Receive(binary bool, frame []byte) { e.Write(binary, frame) }
func (e *echo) Closed(code int)                   { e.closed <- code }
func (e *echo) Pong() {
	select {
	case e.pongs <- struct{}{}:
	default:
	}
}

// rig is an Engine behind an HTTP server.
type rig struct {
	Engine
	dial     func() (net.Conn, error)
	opened   chan *echo
	wrap     atomic.Pointer[func(*echo) Handler]
	done     sync.WaitGroup
	overHTTP atomic.Int32
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.overHTTP.Add(1)
	r.Accept(w, req, r.options(), r.open)
}

func (r *rig) options() Options {
	r.done.Add(1)
	return Options{MaxFrame: maxFrame, TooLarge: []byte("too large"), Done: r.done.Done}
}

func (r *rig) open(c *Conn) Handler {
	e := newEcho(c)
	r.opened <- e
	if wrap := r.wrap.Load(); wrap != nil {
		return (*wrap)(e)
	}
	return e
}

// pipes is a listener in memory.
type pipes struct {
	conns chan net.Conn
	once  sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p *pipes) Close() error   { p.once.Do(func() { close(p.conns) }); return nil }
func (p *pipes) Addr() net.Addr { return &net.UnixAddr{} }

func newRig(t *testing.T, kind string) *rig {
	r := &rig{opened: make(chan *echo, 1)}
	server := &httptest.Server{Config: &http.Server{Handler: r}}
	if kind == "pipe" {
		listener := &pipes{conns: make(chan net.Conn)}
		server.Listener = listener
		r.dial = func() (net.Conn, error) {
			near, far := net.Pipe()
			listener.conns <- far
			return near, nil
		}
	} else {
		var err error
		if server.Listener, err = Listen(t.Context(), "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
		r.dial = func() (net.Conn, error) { return net.Dial("tcp", server.Listener.Addr().String()) }
	}
	if kind == "shortcut" {
		server.Listener = r.Shortcut(server.Listener, func(a *Arrival) bool { a.Accept(r.options(), r.open); return true })
	}
	if kind == "tls" {
		server.StartTLS()
		trust := server.Client().Transport.(*http.Transport).TLSClientConfig
		r.dial = func() (net.Conn, error) { return tls.Dial("tcp", server.Listener.Addr().String(), trust) }
	} else {
		server.Start()
	}
	t.Cleanup(func() {
		server.Close()
		r.Shutdown(t.Context())
		r.done.Wait()
	})
	return r
}

func onEachTransport(t *testing.T, test func(*testing.T, *rig)) {
	for _, kind := range []string{"shortcut", "tcp", "tls", "pipe"} {
		t.Run(kind, func(t *testing.T) { test(t, newRig(t, kind)) })
	}
}

// client speaks raw frames.
type client struct {
	net.Conn
	t      *testing.T
	in     *bufio.Reader
	server *echo
}

func (r *rig) connect(t *testing.T, early ...byte) *client {
	t.Helper()
	conn, err := r.dial()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(2 * MessageTimeout))
	c := &client{Conn: conn, t: t, in: bufio.NewReader(conn)}
	c.send(append([]byte(request), early...))
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols || response.Header.Get("Sec-WebSocket-Protocol") != "bearer!a/b=" {
		t.Fatalf("the upgrade was answered with %+v", response)
	}
	c.server = <-r.opened
	return c
}

func frame(op ws.OpCode, fin bool, payload string) []byte {
	return ws.MustCompileFrame(ws.MaskFrame(ws.NewFrame(op, fin, []byte(payload))))
}

func text(payload string) []byte { return frame(ws.OpText, true, payload) }

func closeFrame(code int) []byte {
	return frame(ws.OpClose, true, string(ws.NewCloseFrameBody(ws.StatusCode(code), "")))
}

func (c *client) send(frames ...[]byte) {
	c.t.Helper()
	if _, err := c.Write(bytes.Join(frames, nil)); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) read() (f ws.Frame, err error) {
	if f.Header, err = ws.ReadHeader(c.in); err == nil {
		f.Payload = make([]byte, f.Header.Length)
		_, err = io.ReadFull(c.in, f.Payload)
	}
	return f, err
}

func (c *client) expect(op ws.OpCode, payload string) {
	c.t.Helper()
	if f, err := c.read(); err != nil || f.Header.OpCode != op || string(f.Payload) != payload {
		c.t.Fatalf("got frame %v %.40q (%v), want %v %.40q", f.Header.OpCode, f.Payload, err, op, payload)
	}
}

// expectClose checks the close frame, hangs up, and checks what the handler heard.
func (c *client) expectClose(code int) {
	c.t.Helper()
	f, err := c.read()
	if got, reason := ws.ParseCloseFrameData(f.Payload); err != nil || f.Header.OpCode != ws.OpClose || int(got) != code {
		c.t.Fatalf("got frame %v %d %.40q (%v), want close %d", f.Header.OpCode, got, reason, err, code)
	}
	_ = c.Close()
	c.expectReported(code)
}

func (c *client) expectReported(code int) {
	c.t.Helper()
	if got := <-c.server.closed; got != code {
		c.t.Fatalf("the handler heard code %d, want %d", got, code)
	}
}
