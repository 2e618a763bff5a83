package socket

import (
	"crypto/tls"
	"net"
)

// stream is the transport for any net.Conn: one goroutine reads, and another runs while there is something to write.
type stream struct {
	c       *Conn
	conn    net.Conn
	writing bool
}

func (s *stream) start() { go s.read() }

func (s *stream) read() {
	buffer := make([]byte, 2<<10)
	for {
		n, err := s.conn.Read(buffer)
		s.c.receive(buffer[:n])
		if err != nil {
			break
		}
	}
	s.c.abort()
	s.c.end()
}

func (s *stream) send() {
	if !s.writing {
		s.writing = true
		go s.write()
	}
}

func (s *stream) write() {
	c := s.c
	c.mu.Lock()
	for c.out != nil {
		out := c.out
		c.out, c.inFlight = nil, out.Len()
		c.mu.Unlock()
		_, _ = s.conn.Write(out.Bytes()) // the reader will fail too, after the client's last frames
		release(&out)
		c.mu.Lock()
		c.inFlight = 0
	}
	s.writing = false
	closing, answered := c.closing(), c.answered
	c.mu.Unlock()

	if half, ok := s.conn.(interface{ CloseWrite() error }); ok && closing {
		_ = half.CloseWrite()
	}
	if closing && answered {
		c.abort()
	}
}

func (s *stream) cut() {
	conn := s.conn
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // closing a tls.Conn writes, and so may block
	}
	_ = conn.Close()
}
