// Package mailbox is the gateway.Conn of adapters for other protocols. The gateway writes under its
// lock, where an adapter can do nothing, so frames wait here until the adapter takes them.
package mailbox

import (
	"bytes"
	"sync"
)

// Frame is one WebSocket message.
type Frame struct {
	Binary bool
	Data   []byte
}

// Mail is what has gathered. A Code other than 0 says that the connection ends after Frames.
type Mail struct {
	Frames []Frame
	Code   int
	Reason string
}

// Box holds the frames of one connection.
type Box struct {
	notify func()

	mu     sync.Mutex
	mail   Mail
	size   int
	closed bool
}

// New returns a Box that calls notify, outside the gateway's lock, when there may be mail.
func New(notify func()) *Box { return &Box{notify: notify} }

// Write implements gateway.Conn.
func (b *Box) Write(binary bool, frame []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.mail.Frames = append(b.mail.Frames, Frame{Binary: binary, Data: bytes.Clone(frame)})
		b.size += len(frame)
	}
}

// Close implements gateway.Conn.
func (b *Box) Close(code int, reason string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.closed, b.mail.Code, b.mail.Reason = true, code, reason
	}
}

// Backlog implements gateway.Conn.
func (b *Box) Backlog() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size
}

// Flush implements gateway.Conn.
func (b *Box) Flush() { b.notify() }

// Take empties the box.
func (b *Box) Take() Mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	mail := b.mail
	b.mail, b.size = Mail{}, 0
	return mail
}
