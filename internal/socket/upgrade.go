package socket

import (
	"bytes"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gobwas/ws"
	"golang.org/x/net/http/httpguts"
)

// Open is given a new connection, and may already write to it or close it. One that it has closed needs no Handler.
type Open func(*Conn) Handler

// Accept upgrades a request, or answers it with an error.
func (e *Engine) Accept(w http.ResponseWriter, r *http.Request, options Options, open Open) {
	c := &Conn{engine: e, options: options}
	if !e.enter() {
		http.Error(w, "The server is stopping. Try again.", http.StatusServiceUnavailable)
		c.done()
		return
	}
	upgrader := ws.HTTPUpgrader{Timeout: CloseTimeout}
	if chosen := chooseProtocol(r.Header.Get("Sec-WebSocket-Protocol")); chosen != "" {
		upgrader.Header = http.Header{"Sec-WebSocket-Protocol": {chosen}}
	}
	conn, buffered, _, err := upgrader.Upgrade(r, w)
	if err != nil {
		if conn != nil {
			_ = conn.Close()
		}
		c.done()
		e.running.Done()
		return
	}
	if c.transport = e.pollers.adopt(c, conn); c.transport == nil {
		c.transport = &stream{c: c, conn: conn}
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	c.begin(open, early)
}

// chooseProtocol takes the first subprotocol. None has a meaning here, but a browser hangs up unless one is chosen.
func chooseProtocol(offered string) string {
	first, _, _ := strings.Cut(offered, ",")
	return strings.TrimSpace(first)
}

// begin runs an upgraded connection, starting with the bytes that came behind the request.
func (c *Conn) begin(open Open, early []byte) {
	c.handler = open(c)
	if !c.engine.add(c) {
		c.abort()
	}
	c.Flush()
	c.receive(early)
	c.transport.start()
}

// Arrival is an upgrade request that came by the shortcut, and has not been answered.
type Arrival struct {
	Peer netip.Addr
	// Request has only a URL, a Host, and the headers that are not part of the handshake.
	Request http.Request

	engine *Engine
	size   int
	answer *bytes.Buffer
	adopt  func(*Conn) transport
}

// readArrival returns nil unless data starts with a whole, valid and plain upgrade request.
func readArrival(data []byte) *Arrival {
	const end = "\r\n\r\n"
	size := bytes.Index(data, []byte(end)) + len(end)
	if size < len(end) || !plain(string(data[:size-len(end)])) {
		return nil
	}
	a := &Arrival{Request: http.Request{Header: http.Header{}}, size: size, answer: newBuffer()}
	r := &a.Request
	upgrader := ws.Upgrader{
		OnRequest:      func(uri []byte) (err error) { r.URL, err = url.ParseRequestURI(string(uri)); return err },
		OnHost:         func(host []byte) error { r.Host = string(host); return nil },
		OnHeader:       func(name, value []byte) error { r.Header.Add(string(name), string(value)); return nil },
		ProtocolCustom: func(offered []byte) (string, bool) { return chooseProtocol(string(offered)), true },
	}
	if _, err := upgrader.Upgrade(struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(data[:size]), a.answer}); err != nil {
		release(&a.answer)
		return nil
	}
	return a
}

// plain reports whether a head is a GET of a path on one host, with headers that no two parsers could read differently.
func plain(head string) bool {
	first, fields, _ := strings.Cut(head, "\r\n")
	hosts := 0
	for field := range strings.SplitSeq(fields, "\r\n") {
		name, value, _ := strings.Cut(field, ":")
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return false
		}
		if strings.EqualFold(name, "Host") {
			if hosts, value = hosts+1, strings.Trim(value, " \t"); value == "" || !httpguts.ValidHostHeader(value) {
				return false
			}
		}
	}
	return hosts == 1 && strings.HasPrefix(first, "GET /") && httpguts.ValidHeaderFieldValue(first)
}

// Accept upgrades the request. The shortcut must be closed before its engine is shut down.
func (a *Arrival) Accept(options Options, open Open) {
	c := &Conn{engine: a.engine, options: options, out: a.answer}
	a.engine.running.Add(1)
	c.transport = a.adopt(c)
	c.begin(open, nil)
}
