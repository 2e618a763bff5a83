package socket

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/gobwas/ws"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// tinyFragment is the size below which a fragment counts as chatter.
	tinyFragment = 128
	// maxIgnored bounds what is read and dropped while closing. Reading on lets a client finish a
	// write and see why it was refused, where a reset could destroy the explanation.
	maxIgnored = 32 << 20
)

// reader is the part of a Conn that only the goroutine that reads it uses.
type reader struct {
	handler   Handler       // nil once it has been told of the close
	partial   *bytes.Buffer // the start of a frame
	fragments *bytes.Buffer // the start of a message
	binary    bool          // the type of that message
	timed     bool          // that message has a deadline
	chatter   int
	second    int64 // in which chatter is being counted
	ignored   int
}

// receive handles the bytes of one read, and may overwrite them.
func (c *Conn) receive(data []byte) {
	if c.closing() {
		if c.ignored += len(data); c.ignored > maxIgnored {
			c.abort()
		}
	} else if len(data) > 0 {
		c.split(data)
		c.handler.Flush()
		c.Flush()
	}
	if c.closing() {
		c.report()
	}
}

// report tells the handler of the close, once.
func (c *Conn) report() {
	release(&c.partial)
	release(&c.fragments)
	if handler := c.handler; handler != nil {
		c.handler = nil
		handler.Closed(int(c.code.Load()))
	}
}

// split handles every frame that data completes, and keeps the rest.
func (c *Conn) split(data []byte) {
	if c.partial != nil {
		c.partial.Write(data)
		data = c.partial.Bytes()
	}
	for len(data) > 0 && !c.closing() {
		size := c.frame(data)
		if size == 0 {
			break
		}
		data = data[size:]
	}
	switch {
	case len(data) == 0:
		release(&c.partial)
	case c.partial == nil:
		c.partial = newBuffer()
		c.partial.Write(data)
	default:
		c.partial.Next(c.partial.Len() - len(data))
	}
	c.timeMessage(c.partial != nil || c.fragments != nil)
}

// timeMessage starts or stops the clock on a half-sent message.
func (c *Conn) timeMessage(on bool) {
	if c.timed == on {
		return
	}
	c.timed = on
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closing():
	case on:
		c.setDeadline(MessageTimeout)
	default:
		c.setDeadline(0)
	}
}

// frame handles the frame at the start of data and returns its size, or 0 if it is incomplete or refused.
func (c *Conn) frame(data []byte) int {
	rest := bytes.NewBuffer(data)
	header, err := ws.ReadHeader(rest)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return 0
	}
	state, room := ws.StateServerSide, c.options.MaxFrame
	if c.fragments != nil {
		state, room = state|ws.StateFragmented, room-c.fragments.Len()
	}
	if err == nil {
		err = ws.CheckHeader(header, state)
	}
	switch {
	case err != nil:
		c.Close(int(ws.StatusProtocolError), err.Error())
		return 0
	case header.OpCode.IsData() && header.Length > int64(room):
		if c.options.TooLarge != nil {
			c.Write(false, c.options.TooLarge)
		}
		c.Close(wire.CloseTooLarge, fmt.Sprintf("a message may have at most %d bytes", c.options.MaxFrame))
		return 0
	case header.Length > int64(rest.Len()):
		return 0
	}

	payload := rest.Next(int(header.Length))
	ws.Cipher(payload, header.Mask, 0)
	switch {
	case header.OpCode == ws.OpClose:
		c.answerClose(payload)
	case (header.OpCode.IsControl() || !header.Fin && len(payload) < tinyFragment) && !c.allowChatter():
		c.Close(wire.CloseOverLimit, fmt.Sprintf("over %d pings, pongs and tiny fragments in a second", MaxChatter))
	case header.OpCode == ws.OpPing:
		c.write(ws.OpPong, payload)
	case header.OpCode == ws.OpPong:
		if listener, ok := c.handler.(interface{ Pong() }); ok {
			listener.Pong()
		}
	default:
		c.assemble(header, payload)
	}
	return len(data) - rest.Len()
}

// assemble takes a data frame, and passes on the message if that completes it.
func (c *Conn) assemble(header ws.Header, payload []byte) {
	if header.OpCode != ws.OpContinuation {
		c.binary = header.OpCode == ws.OpBinary
		if !header.Fin {
			c.fragments = newBuffer()
		}
	}
	if c.fragments != nil {
		c.fragments.Write(payload)
		payload = c.fragments.Bytes()
	}
	if !header.Fin {
		return
	}
	if c.binary || utf8.Valid(payload) {
		c.handler.Receive(c.binary, payload)
	} else {
		c.Close(int(ws.StatusInvalidFramePayloadData), "a text frame must be UTF-8; send bytes in a binary frame")
	}
	release(&c.fragments)
	c.timeMessage(false)
}

func (c *Conn) answerClose(body []byte) {
	c.mu.Lock()
	c.answered = true
	c.mu.Unlock()
	code, reason := ws.ParseCloseFrameData(body)
	// The library's list of codes ends before the three that IANA added later.
	known := code >= wire.CloseRestart && code <= 1014 || ws.CheckCloseFrameData(code, "") == nil
	switch {
	case len(body) == 0:
		c.close(int(ws.StatusNoStatusRcvd), nil)
	case known && utf8.ValidString(reason):
		c.close(int(code), body) // a browser shows its page the reason that comes back
	default:
		c.Close(int(ws.StatusProtocolError), "malformed close frame")
	}
}

func (c *Conn) allowChatter() bool {
	if now := time.Now().Unix(); now != c.second {
		c.second, c.chatter = now, 0
	}
	c.chatter++
	return c.chatter <= MaxChatter
}
