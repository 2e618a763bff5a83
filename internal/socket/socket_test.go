package socket

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gobwas/ws"

	"github.com/duovar/duovar/clients/wire"
)

func TestMessagesOfEverySizeComeBack(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		c := r.connect(t)
		for _, size := range []int{0, 1, 125, 126, 32<<10 - 8, 65535, 65536, maxFrame} {
			payload := strings.Repeat("x", size)
			c.send(text(payload), frame(ws.OpBinary, true, payload))
			c.expect(ws.OpText, payload)
			c.expect(ws.OpBinary, payload)
		}
	})
}

func TestBytesSentWithTheUpgradeAreNotLost(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		second := text("second")
		c := r.connect(t, append(text("first"), second[:3]...)...)
		c.expect(ws.OpText, "first")
		c.send(second[3:])
		c.expect(ws.OpText, "second")
	})
}

func TestFragmentsMaySplitACharacterAroundAPing(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		c := r.connect(t)
		c.send(frame(ws.OpText, false, "☁"[:1]), frame(ws.OpPing, true, "p"), frame(ws.OpContinuation, true, "☁"[1:]))
		c.expect(ws.OpPong, "p")
		c.expect(ws.OpText, "☁")
	})
}

func TestTheHandlerSeesPongs(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		c := r.connect(t)
		c.server.Ping()
		c.server.Flush()
		c.expect(ws.OpPing, "")
		c.send(frame(ws.OpPong, true, ""))
		<-c.server.pongs
	})
}

func TestBadFramesCloseWithTheirCode(t *testing.T) {
	reserved := text("x")
	reserved[0] |= 0x40
	for name, test := range map[string]struct {
		frames []byte
		code   int
	}{
		"unmasked":           {ws.MustCompileFrame(ws.NewTextFrame([]byte("x"))), 1002},
		"reserved bit":       {reserved, 1002},
		"unknown opcode":     {frame(3, true, ""), 1002},
		"stray continuation": {frame(ws.OpContinuation, true, "x"), 1002},
		"nested message":     {append(frame(ws.OpText, false, "x"), text("y")...), 1002},
		"long ping":          {frame(ws.OpPing, true, strings.Repeat("x", 126)), 1002},
		"negative length":    {[]byte("\x81\xff\x80\x00\x00\x00\x00\x00\x00\x00mask"), 1002},
		"half a close code":  {frame(ws.OpClose, true, "x"), 1002},
		"unsendable code":    {closeFrame(1006), 1002},
		"not UTF-8":          {text("\xff"), 1007},
		"pong flood":         {bytes.Repeat(frame(ws.OpPong, true, ""), 3*MaxChatter), 4429},
		"endless fragments":  {append(frame(ws.OpText, false, ""), bytes.Repeat(frame(ws.OpContinuation, false, ""), 3*MaxChatter)...), 4429},
	} {
		t.Run(name, func(t *testing.T) {
			onEachTransport(t, func(t *testing.T, r *rig) {
				c := r.connect(t)
				c.send(text("before"), test.frames, text("after"))
				c.expect(ws.OpText, "before")
				c.expectClose(test.code)
			})
		})
	}
}

func TestAnOversizedMessageIsRefused(t *testing.T) {
	half := strings.Repeat("x", maxFrame/2+1)
	huge := text(strings.Repeat("x", 8<<20))
	onEachTransport(t, func(t *testing.T, r *rig) {
		for _, frames := range [][]byte{
			huge[:ws.MaxHeaderSize],
			huge,
			append(frame(ws.OpText, false, half), frame(ws.OpContinuation, true, half)...),
		} {
			c := r.connect(t)
			c.send(frames)
			c.expect(ws.OpText, "too large")
			c.expectClose(wire.CloseTooLarge)
		}
	})
}

func TestTheClientsCloseFollowsItsMessages(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		for _, code := range []int{wire.CloseLeave, wire.CloseRestart, 4000} {
			c := r.connect(t)
			c.send(text("last"), closeFrame(code))
			c.expect(ws.OpText, "last")
			c.expect(ws.OpClose, string(ws.NewCloseFrameBody(ws.StatusCode(code), "")))
			if _, err := c.in.ReadByte(); err != io.EOF {
				t.Fatalf("the server did not hang up: %v", err)
			}
			c.expectReported(code)
		}
		c := r.connect(t)
		c.send(frame(ws.OpClose, true, ""))
		c.expect(ws.OpClose, "")
		c.expectReported(int(ws.StatusNoStatusRcvd))
	})
}

func TestACloseFrameIsHeardFromAClientThatHangsUpAtOnce(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		c := r.connect(t)
		c.send(bytes.Repeat(frame(ws.OpPong, true, strings.Repeat("x", 125)), 400), closeFrame(wire.CloseLeave))
		_ = c.Close()
		c.expectReported(wire.CloseLeave)

		c = r.connect(t)
		_ = c.Close()
		c.expectReported(wire.CloseDropped)
	})
}

func TestTheServersCloseFollowsItsBacklog(t *testing.T) {
	payload := func(i int) string { return fmt.Sprintf("%10000d", i) }
	onEachTransport(t, func(t *testing.T, r *rig) {
		c := r.connect(t)
		const messages = 300
		for i := range messages {
			c.server.Write(false, []byte(payload(i)))
			c.server.Flush()
		}
		c.server.Close(wire.CloseReplaced, strings.Repeat("é", 100))
		c.server.Flush()
		c.send(closeFrame(wire.CloseLeave)) // a reply of 1000 must not be taken for a wish to leave
		for i := range messages {
			c.expect(ws.OpText, payload(i))
		}
		c.expectClose(wire.CloseReplaced)
	})
}

func TestAClientThatNeverReadsIsCut(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		c, other := r.connect(t), r.connect(t)
		payload := make([]byte, maxFrame)
		for range 8 * MaxBacklog / maxFrame {
			c.server.Write(true, payload)
			c.server.Flush()
			if backlog := c.server.Backlog(); backlog > MaxBacklog+2*maxFrame {
				t.Fatalf("the backlog grew to %d", backlog)
			}
		}
		c.expectReported(wire.CloseDropped)
		other.send(text("fine"))
		other.expect(ws.OpText, "fine")
	})
}

func TestDeadlines(t *testing.T) {
	message := text("slow")
	for name, test := range map[string]struct {
		stall func(*client)
		after time.Duration
		code  int
	}{
		"half a frame":   {func(c *client) { c.send(message[:3]) }, MessageTimeout, wire.CloseDropped},
		"half a message": {func(c *client) { c.send(frame(ws.OpText, false, "x")) }, MessageTimeout, wire.CloseDropped},
		"an unread close": {func(c *client) {
			c.server.Close(wire.CloseRestart, "")
			c.server.Flush()
		}, CloseTimeout, wire.CloseRestart},
		"each message has its own": {func(c *client) {
			c.send(message[:3])
			time.Sleep(MessageTimeout / 2)
			c.send(message[3:], message[:3])
		}, MessageTimeout, wire.CloseDropped},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newRig(t, "pipe").connect(t)
				synctest.Wait()
				test.stall(c)
				start := time.Now()
				c.expectReported(test.code)
				if took := time.Since(start); took != test.after {
					t.Errorf("cut after %v, want %v", took, test.after)
				}
			})
		})
	}
}

func TestShutdownTellsClientsAndCutsTheSlow(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		prompt, slow := r.connect(t), r.connect(t)
		ctx, cancel := context.WithCancel(t.Context())
		var stopping sync.WaitGroup
		stopping.Go(func() { r.Shutdown(ctx) })
		prompt.expectClose(wire.CloseRestart)
		cancel()
		stopping.Wait()
		if len(slow.server.closed) == 0 {
			t.Error("Shutdown returned before a handler was told")
		}
	})
}

func TestManyWritersAndReadersKeepOrder(t *testing.T) {
	onEachTransport(t, func(t *testing.T, r *rig) {
		var all sync.WaitGroup
		for range 20 {
			c := r.connect(t)
			all.Go(func() {
				for range 200 {
					c.server.Write(true, nil)
					c.server.Flush()
				}
			})
			all.Go(func() {
				for i := range 200 {
					_, _ = c.Write(text(fmt.Sprint(i)))
					f, err := c.read()
					for err == nil && f.Header.OpCode == ws.OpBinary {
						f, err = c.read()
					}
					if string(f.Payload) != fmt.Sprint(i) {
						t.Errorf("message %d came back as %q (%v)", i, f.Payload, err)
						return
					}
				}
			})
		}
		all.Wait()
	})
}

func TestAnIdleSocketHoldsNoGoroutineOrBuffer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a poller")
	}
	r := newRig(t, "tcp")
	r.connect(t)
	before := runtime.NumGoroutine()
	const clients = 200
	for range clients {
		c := r.connect(t)
		c.send(text("hello"))
		c.expect(ws.OpText, "hello")
		c.server.mu.Lock()
		if c.server.out != nil {
			t.Error("an idle connection has a buffer")
		}
		c.server.mu.Unlock()
	}
	if grown := runtime.NumGoroutine() - before; grown > clients/10 {
		t.Errorf("%d connections hold %d goroutines", clients, grown)
	}
}

// tape is a transport that records what is sent.
type tape struct {
	c     *Conn
	sends [][]byte
}

func (*tape) start() {}
func (*tape) cut()   {}
func (p *tape) send() {
	p.sends = append(p.sends, bytes.Clone(p.c.out.Bytes()))
	release(&p.c.out)
}

// play gives a connection data in reads of a size, and returns its writes.
func play(data []byte, size int) [][]byte {
	c := &Conn{options: Options{MaxFrame: 300}}
	recorder := &tape{c: c}
	c.transport, c.handler = recorder, newEcho(c)
	for read := range slices.Chunk(bytes.Clone(data), size) {
		c.receive(read)
	}
	c.abort()
	return recorder.sends
}

func TestOneReadCausesOneWrite(t *testing.T) {
	if writes := play(slices.Concat(text("a"), frame(ws.OpPing, true, ""), text("b")), 1000); len(writes) != 1 {
		t.Errorf("got %q", writes)
	}
}

// FuzzReads checks that the answer to a stream of bytes does not depend on how it is cut into reads.
func FuzzReads(f *testing.F) {
	f.Add(slices.Concat(text("a"), frame(ws.OpBinary, false, strings.Repeat("b", 200)), frame(ws.OpPing, true, "p"),
		frame(ws.OpContinuation, true, "c"), closeFrame(1000)), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		data = data[:min(len(data), 6*MaxChatter)] // too short for the clock to matter
		whole, pieces := slices.Concat(play(data, len(data)+1)...), slices.Concat(play(data, int(size)+1)...)
		if !bytes.Equal(whole, pieces) {
			t.Errorf("whole: %q, in pieces: %q", whole, pieces)
		}
	})
}

// stray sends a frame from the client at the last moment before its socket is closed.
type stray struct {
	*echo
	client net.Conn
}

func (s stray) Closed(code int) {
	_, _ = s.client.Write(frame(ws.OpPong, true, ""))
	s.echo.Closed(code)
}

func TestAFrameBehindTheClientsCloseDoesNotCostItTheLastOnes(t *testing.T) {
	r, client := newRig(t, "shortcut"), make(chan net.Conn, 1)
	r.wrap.Store(new(func(e *echo) Handler { return stray{e, <-client} }))
	dial := r.dial
	r.dial = func() (net.Conn, error) {
		conn, err := dial()
		client <- conn
		return conn, err
	}
	c := r.connect(t)
	c.send(text("last"), closeFrame(wire.CloseLeave))
	c.expectReported(wire.CloseLeave)
	r.done.Wait()
	c.expect(ws.OpText, "last")
}
