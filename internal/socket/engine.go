// Package socket is the server's end of WebSocket connections.
//
// On Linux a plain TCP connection is read by a shared poller, so that while idle it holds no
// goroutine and no buffer. Any other connection has a goroutine. Both run the same frame code.
package socket

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// What one connection may cost.
const (
	// MaxBacklog is how many bytes may wait for a client before its connection is cut.
	MaxBacklog = 4 << 20
	// MaxChatter is how many pings, pongs and tiny fragments a client may send in a second.
	MaxChatter = 512
	// MessageTimeout is how long a client may take over sending one message.
	MessageTimeout = 30 * time.Second
	// CloseTimeout is how long a client has to take the last frames and hang up.
	CloseTimeout = 5 * time.Second
)

// Handler takes what a client sends. Calls are serial, and must not block: they may run on a poller.
// A Handler that also has the method Pong() is told of pongs.
type Handler interface {
	// Receive takes one whole message, which is only valid during the call.
	Receive(binary bool, frame []byte)
	// Flush follows the messages of one read.
	Flush()
	// Closed is the last call. The code is that of the side that closed first, or wire.CloseDropped.
	Closed(code int)
}

// Options are the terms of a connection.
type Options struct {
	// MaxFrame is the size of the largest message.
	MaxFrame int
	// TooLarge, if set, is a text frame that precedes the close after a larger message.
	TooLarge []byte
	// Done, if set, is called once the socket has been closed, or the upgrade has failed.
	Done func()
}

// Engine runs connections. Its zero value is ready for use.
type Engine struct {
	pollers pollers
	running sync.WaitGroup

	mu      sync.Mutex
	conns   map[*Conn]struct{}
	stopped bool
}

// Shutdown closes every connection with wire.CloseRestart, cuts those that are left when ctx ends,
// and returns once every Handler has been told.
func (e *Engine) Shutdown(ctx context.Context) {
	for _, c := range e.stop() {
		c.Close(wire.CloseRestart, "the server is stopping")
		c.Flush()
	}
	defer context.AfterFunc(ctx, func() {
		for _, c := range e.stop() {
			c.abort()
		}
	})()
	e.running.Wait()
	e.pollers.close()
}

func (e *Engine) enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.stopped {
		e.running.Add(1)
	}
	return !e.stopped
}

func (e *Engine) add(c *Conn) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conns == nil {
		e.conns = map[*Conn]struct{}{}
	}
	e.conns[c] = struct{}{}
	return !e.stopped
}

func (e *Engine) remove(c *Conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.conns, c)
	e.running.Done()
}

// stop refuses new connections and returns the present ones.
func (e *Engine) stop() []*Conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopped = true
	return slices.Collect(maps.Keys(e.conns))
}
