package scratch

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/duovar/duovar/internal/socket"
)

const (
	handshakeTimeout = 30 * time.Second
	// frameCost is what a frame counts for at least against the limit on bytes, so that empty ones are not free.
	frameCost = 64
)

// client is one connection, and its socket.Handler.
type client struct {
	server  *Server
	conn    *socket.Conn
	address string
	browser bool

	// These belong to whoever reads the socket.
	bytes    *rate.Limiter
	deadline *time.Timer // of the handshake
	user     string
	hub      *hub     // nil before the handshake
	pair     *pairing // nil until a pair variable is used

	// These are guarded by the hub's lock.
	writes
	feed
}

func newClient(s *Server, conn *socket.Conn, address string, browser bool) *client {
	limits := s.settings.Limits
	c := &client{server: s, conn: conn, address: address, browser: browser}
	c.bytes = limiter(limits.BytesPerSecond, max(limits.BytesPerSecond, MaxFrame))
	c.allowance = limiter(limits.MessagesPerSecond, limits.MessagesPerSecond)
	c.deadline = time.AfterFunc(handshakeTimeout, func() {
		conn.Close(closeBadMessage, "no handshake came")
		conn.Flush()
	})
	return c
}

func limiter(perSecond, burst int) *rate.Limiter {
	if perSecond == 0 {
		return rate.NewLimiter(rate.Inf, 1)
	}
	return rate.NewLimiter(rate.Limit(perSecond), burst)
}

// Receive implements socket.Handler.
func (c *client) Receive(binary bool, frame []byte) {
	now := time.Now()
	switch {
	case !c.bytes.AllowN(now, max(len(frame), frameCost)):
		c.conn.Close(closeOverloaded, fmt.Sprintf("over %d bytes a second; write less often", c.server.settings.Limits.BytesPerSecond))
	case binary:
	case !parse(frame, func(m *message) bool { return c.handle(m, now) }):
		c.conn.Close(closeBadMessage, "each line must be a JSON object")
	}
}

// handle carries out a message, and reports whether the connection is still open.
func (c *client) handle(m *message, now time.Time) bool {
	switch m.Method {
	case "handshake":
		return c.handshake(m)
	case "set", "create":
		return c.set(m, now)
	case "rename", "delete": //nolint:usestdlibvars // not an HTTP method
		return true
	default:
		return c.refuse(closeBadMessage, "method must be handshake, set, create, rename or delete; duovar's own protocol is at /v1/GAME")
	}
}

func (c *client) handshake(m *message) bool {
	if c.hub != nil {
		return c.refuse(closeBadMessage, "a connection has one handshake")
	}
	game, _ := text(m.Project)
	if err := c.server.settings.Admits(game); err != nil {
		return c.refuse(closeBadProject, "project_id: "+err.Message)
	}
	if c.user, _ = text(m.User); m.User.Kind() != '"' || !validUser.MatchString(c.user) {
		return c.refuse(closeBadUser, "user must be 1 to 20 letters, digits, - and _")
	}
	c.deadline.Stop()
	c.hub = c.server.join(c, game)
	return c.hub != nil
}

func (c *client) set(m *message, now time.Time) bool {
	switch {
	case c.hub == nil:
		return c.refuse(closeBadMessage, "send the handshake first")
	case !validValue(m.Value):
		return true
	case strings.HasPrefix(m.Name, pairPrefix):
		if c.pair == nil {
			c.pair = newPairing(c)
		}
		c.pair.set(m.Name, m.Value)
		return true
	}
	if err := checkName(m.Name); err != nil {
		return c.refuse(closeBadMessage, err.Message)
	}
	return c.hub.submit(c, m.Name, string(m.Value), now) || c.refuse(closeOverloaded, "too many writes are waiting; write less often")
}

func (c *client) refuse(code int, reason string) bool {
	c.conn.Close(code, reason)
	return false
}

// Flush implements socket.Handler.
func (c *client) Flush() {
	if c.pair != nil {
		c.pair.flush()
	}
}

// Pong is told by the socket of each pong.
func (c *client) Pong() {
	if c.hub != nil {
		c.hub.mu.Lock()
		defer c.hub.mu.Unlock()
		c.ponged()
	}
}

// Closed implements socket.Handler.
func (c *client) Closed(int) {
	c.deadline.Stop()
	if c.pair != nil {
		c.pair.close()
	}
	if c.hub != nil {
		c.hub.remove(c)
	}
}
