package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"
)

// Socket is a WebSocket client that costs one read and one write a message, which is as little
// as the server can spend.
type Socket struct {
	conn     stream
	onFrame  func(binary bool, frame []byte)
	frozen   atomic.Bool
	closing  atomic.Bool
	finished chan struct{}

	// Only the reader uses these.
	partial   []byte
	fragments []byte
	binary    bool
	header    bytes.Reader

	mu  sync.Mutex
	out bytes.Buffer
}

const closeWait = 500 * time.Millisecond

var (
	dialer = ws.Dialer{
		NetDial: (&net.Dialer{KeepAlive: -1}).DialContext,
		Header:  ws.HandshakeHeaderHTTP(http.Header{"User-Agent": {"duovar-bench"}}),
	}
	// A mask of zeros would let some servers skip work that real clients cause.
	mask = [4]byte{0x37, 0xfa, 0x21, 0x3d}
)

// Dial opens a socket. Call Listen next.
func Dial(ctx context.Context, url string) (*Socket, error) {
	if !strings.HasPrefix(url, "ws://") && !strings.HasPrefix(url, "wss://") || strings.Count(url, "://") > 1 {
		return nil, fmt.Errorf("give one server's address, like ws://127.0.0.1:7420, not %q", url)
	}
	conn, early, _, err := dialer.Dial(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", url, err)
	}
	s := &Socket{conn: lean(conn), finished: make(chan struct{})}
	if early != nil {
		sent, _ := early.Peek(early.Buffered())
		s.partial = bytes.Clone(sent)
		ws.PutReader(early)
	}
	return s, nil
}

// Listen passes each frame to onFrame, and the socket's end to onFailure unless Close or Freeze caused it.
func (s *Socket) Listen(onFrame func(binary bool, frame []byte), onFailure func(error)) {
	s.onFrame = onFrame
	go func() {
		err := s.feed(nil)
		if err == nil {
			err = s.conn.readAll(s.feed)
		}
		if !s.closing.Load() && !s.frozen.Load() {
			onFailure(fmt.Errorf("the server dropped a player: %w", err))
		}
		// The side that closes TCP first holds its port for a minute, so leave that to the server.
		_ = s.conn.SetReadDeadline(time.Now().Add(closeWait))
		_, _ = io.Copy(io.Discard, s.conn)
		close(s.finished)
	}()
}

type stream interface {
	net.Conn
	// readAll passes all that arrives to feed, until either fails.
	readAll(feed func([]byte) error) error
}

type plainStream struct{ net.Conn }

func (s plainStream) readAll(feed func([]byte) error) error {
	buffer := make([]byte, 4<<10)
	for {
		n, err := s.Read(buffer)
		if err = errors.Join(feed(buffer[:n]), err); err != nil {
			return err
		}
	}
}

func (s *Socket) feed(data []byte) error {
	if s.frozen.Load() {
		return nil
	}
	if len(s.partial) > 0 {
		s.partial = append(s.partial, data...)
		data = s.partial
	}
	for len(data) > 0 {
		s.header.Reset(data)
		head, err := ws.ReadHeader(&s.header)
		rest := data[len(data)-s.header.Len():]
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && head.Length > int64(len(rest)) {
			break
		}
		if err == nil {
			err = s.frame(head, rest[:head.Length])
		}
		if err != nil {
			return err
		}
		data = rest[head.Length:]
	}
	s.partial = append(s.partial[:0], data...)
	return nil
}

func (s *Socket) frame(head ws.Header, payload []byte) error {
	switch head.OpCode {
	case ws.OpClose:
		code, reason := ws.ParseCloseFrameData(payload)
		return fmt.Errorf("close code %d %s", code, reason)
	case ws.OpPing:
		s.add(ws.OpPong, payload)
		s.Flush()
	case ws.OpPong:
	default:
		if head.OpCode != ws.OpContinuation {
			s.binary = head.OpCode == ws.OpBinary
		}
		if !head.Fin || len(s.fragments) > 0 {
			s.fragments = append(s.fragments, payload...)
			payload = s.fragments
		}
		if head.Fin {
			s.fragments = nil
			s.onFrame(s.binary, payload)
		}
	}
	return nil
}

// Text adds a text frame, made of parts, to the next Flush.
func (s *Socket) Text(parts ...[]byte) *Socket { return s.add(ws.OpText, parts...) }

// Binary adds a binary frame, made of parts, to the next Flush.
func (s *Socket) Binary(parts ...[]byte) *Socket { return s.add(ws.OpBinary, parts...) }

func (s *Socket) add(op ws.OpCode, parts ...[]byte) *Socket {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = ws.WriteHeader(&s.out, ws.Header{Fin: true, OpCode: op, Masked: true, Mask: mask, Length: int64(length)})
	for _, part := range parts {
		s.out.Write(part)
	}
	ws.Cipher(s.out.Bytes()[s.out.Len()-length:], mask, 0)
	return s
}

// Flush sends the added frames in one write. The reader reports a broken socket.
func (s *Socket) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out.Len() > 0 {
		_, _ = s.conn.Write(s.out.Bytes())
		s.out.Reset()
	}
}

// Freeze ignores all that arrives from now on, pings included.
func (s *Socket) Freeze() { s.frozen.Store(true) }

// Close sends close code 1000 and waits briefly for the server to hang up.
func (s *Socket) Close() {
	s.closing.Store(true)
	wait := closeWait
	if s.frozen.Load() {
		wait = 0
	}
	_ = s.conn.SetDeadline(time.Now().Add(wait))
	s.add(ws.OpClose, ws.NewCloseFrameBody(ws.StatusNormalClosure, "")).Flush()
	<-s.finished
	_ = s.conn.Close()
}
