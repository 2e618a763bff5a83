//go:build !linux

package socket

import (
	"net"
	"syscall"
)

// pollers adopts nothing on this system, so every connection is a stream.
type pollers struct{}

func (*pollers) adopt(*Conn, net.Conn) transport { return nil }

func (*pollers) close() {}

func tuneListener(_, _ string, _ syscall.RawConn) error { return nil }
