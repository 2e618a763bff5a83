//go:build linux

package faults

import (
	"io"
	"net"
	"sync"
	"testing"
)

// cable carries one node's TCP connections to NATS. While it is cut, nothing passes and nothing
// closes, and what was on its way arrives late.
type cable struct {
	passing sync.RWMutex
}

func (c *cable) cut()  { c.passing.Lock() }
func (c *cable) mend() { c.passing.Unlock() }

// to returns an address that leads to target.
func (c *cable) to(t *testing.T, target string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go c.connect(near, target)
		}
	}()
	return listener.Addr().String()
}

func (c *cable) connect(near net.Conn, target string) {
	far, err := net.Dial("tcp", target)
	if err != nil {
		_ = near.Close()
		return
	}
	go c.carry(near, far)
	c.carry(far, near)
}

func (c *cable) carry(to, from net.Conn) {
	_, _ = io.Copy(cabled{c, to}, from)
	_, _ = cabled{c, to}.Write(nil) // the close waits too
	_ = to.Close()
}

type cabled struct {
	*cable
	conn net.Conn
}

func (c cabled) Write(data []byte) (int, error) {
	c.passing.RLock()
	conn := c.conn
	c.passing.RUnlock()
	return conn.Write(data)
}
