package script

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/world"
)

// liveSlack is what a real network and a busy machine may add to a deadline.
const liveSlack = 2 * time.Second

// live is a stage in real time, on a real server. Sockets have goroutines; players are called only from Step.
type live struct {
	timers   world.Schedule
	ctx      context.Context
	base     string
	began    time.Time
	arrivals chan func()
}

// dialLive tries the address once, since players would retry a wrong one in silence.
func dialLive(ctx context.Context, base, game string) (*live, error) {
	l := &live{ctx: ctx, base: strings.TrimSuffix(base, "/"), began: time.Now(), arrivals: make(chan func(), 1024)}
	conn, err := l.open(game)
	if err != nil {
		return nil, fmt.Errorf(`cannot reach the server; give the WebSocket address that "duovar serve" prints: %w`, err)
	}
	return l, conn.CloseNow()
}

func (l *live) open(game string) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(l.ctx, 5*time.Second)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, l.base+"/v1/"+url.PathEscape(game), nil)
	return conn, err
}

func (l *live) Now() time.Duration { return time.Since(l.began) }

func (l *live) After(d time.Duration, f func()) { l.timers.After(l.Now()-l.timers.Now()+d, f) }

func (l *live) Step(limit time.Duration) bool {
	const resolution = 5 * time.Millisecond
	for l.Now() < limit {
		// Arrivals go first, or a stall of this process would look like the server's silence.
		if len(l.arrivals) == 0 && l.timers.Step(l.Now()) {
			return true
		}
		select {
		case arrival := <-l.arrivals:
			arrival()
			return true
		case <-l.ctx.Done():
			return false
		case <-time.After(resolution):
		}
	}
	return false
}

// liveSocket writes from the players' goroutine. Its conn is nil if it never opened.
type liveSocket struct {
	ctx  context.Context
	conn *websocket.Conn
}

func (l *live) Dial(_ int, game string, client world.Listener) world.Socket {
	conn, err := l.open(game)
	if err != nil {
		l.After(0, func() { client.Closed(wire.CloseDropped) })
	} else {
		conn.SetReadLimit(-1)
		go l.read(conn, client)
	}
	return liveSocket{l.ctx, conn}
}

// Send and Close ignore errors: the reader reports a socket's end.
func (s liveSocket) Send(binary bool, frame []byte) {
	kind := websocket.MessageText
	if binary {
		kind = websocket.MessageBinary
	}
	if s.conn != nil {
		_ = s.conn.Write(s.ctx, kind, frame)
	}
}

func (s liveSocket) Close(code int) {
	switch {
	case s.conn == nil:
	case code == wire.CloseDropped:
		_ = s.conn.CloseNow()
	default:
		_ = s.conn.Close(websocket.StatusCode(code), "")
	}
}

func (l *live) read(conn *websocket.Conn, client world.Listener) {
	for {
		kind, frame, err := conn.Read(l.ctx)
		if err != nil {
			code := int(websocket.CloseStatus(err))
			if code < 0 {
				code = wire.CloseDropped
			}
			l.post(func() { client.Closed(code) })
			return
		}
		l.post(func() { client.Frame(kind == websocket.MessageBinary, frame) })
	}
}

func (l *live) post(arrival func()) {
	select {
	case l.arrivals <- arrival:
	case <-l.ctx.Done():
	}
}
