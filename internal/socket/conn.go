package socket

import (
	"bytes"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"

	"github.com/duovar/duovar/clients/wire"
)

// Conn is one WebSocket connection. Its methods never wait for the client, never call the Handler,
// and may be called from any goroutine.
type Conn struct {
	engine    *Engine
	options   Options
	transport transport
	reader

	// code is the close code, or 0 while the connection is open. It is set under mu.
	code atomic.Int32

	mu       sync.Mutex
	out      *bytes.Buffer // nil when there is nothing to send
	inFlight int           // bytes that a stream has taken from out and is still sending
	deadline *time.Timer   // of a half-sent message, or of the close
	answered bool          // the client has sent its close frame, so nothing more will come
	dead     bool          // the transport is cut or closed
}

// transport moves a Conn's bytes. From start on, it calls receive with what it reads, and then end.
type transport interface {
	start()
	// send begins to send c.out, and hangs up if that was the end. It needs c.mu.
	send()
	// cut makes reading and writing fail, and so leads to end. It needs c.mu.
	cut()
}

// Write adds a message to those that the next Flush sends.
func (c *Conn) Write(binary bool, frame []byte) {
	if binary {
		c.write(ws.OpBinary, frame)
	} else {
		c.write(ws.OpText, frame)
	}
}

// Ping adds a ping to what the next Flush sends.
func (c *Conn) Ping() { c.write(ws.OpPing, nil) }

// Close makes the next Flush end the connection, after the frames written so far.
// From now on the client's messages are dropped.
func (c *Conn) Close(code int, reason string) {
	const room = ws.MaxControlFramePayloadSize - 2
	reason = strings.ToValidUTF8(reason[:min(len(reason), room)], "")
	c.close(code, ws.NewCloseFrameBody(ws.StatusCode(code), reason))
}

// Backlog is the number of bytes written that the operating system has not taken.
func (c *Conn) Backlog() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.backlog()
}

// Flush sends all that has been written, in one system call if the client is keeping up.
func (c *Conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.out != nil {
		c.transport.send()
	}
}

func (c *Conn) closing() bool { return c.code.Load() != 0 }

func (c *Conn) backlog() int {
	if c.out == nil {
		return c.inFlight
	}
	return c.inFlight + c.out.Len()
}

func (c *Conn) write(op ws.OpCode, payload []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closing():
	case c.backlog() > MaxBacklog:
		c.kill()
	default:
		c.append(op, payload)
	}
}

func (c *Conn) close(code int, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.code.CompareAndSwap(0, int32(code)) {
		c.append(ws.OpClose, body)
		c.setDeadline(CloseTimeout)
	}
}

func (c *Conn) append(op ws.OpCode, payload []byte) {
	if c.out == nil {
		c.out = newBuffer()
	}
	_ = ws.WriteHeader(c.out, ws.Header{Fin: true, OpCode: op, Length: int64(len(payload))})
	c.out.Write(payload)
}

// setDeadline cuts the connection after a time, or never if that is 0. It needs c.mu.
func (c *Conn) setDeadline(after time.Duration) {
	if c.deadline != nil {
		c.deadline.Stop()
		c.deadline = nil
	}
	if after > 0 {
		c.deadline = time.AfterFunc(after, c.abort)
	}
}

// abort ends the connection at once, without a word to the client.
func (c *Conn) abort() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kill()
}

func (c *Conn) kill() {
	if !c.dead {
		c.transport.cut()
		c.bury()
	}
}

// bury makes sure that the transport is not used again. It needs c.mu.
func (c *Conn) bury() {
	c.dead = true
	c.code.CompareAndSwap(0, wire.CloseDropped)
	c.setDeadline(0)
	release(&c.out)
}

// end is the transport's last call, once it has buried the connection and closed the socket.
func (c *Conn) end() {
	c.report()
	c.done()
	c.engine.remove(c)
}

func (c *Conn) done() {
	if c.options.Done != nil {
		c.options.Done()
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

// release gives up a buffer, if there is one. Large ones are not reused, lest a few bytes pin one.
func release(buffer **bytes.Buffer) {
	if b := *buffer; b != nil && b.Cap() <= 32<<10 {
		b.Reset()
		buffers.Put(b)
	}
	*buffer = nil
}
