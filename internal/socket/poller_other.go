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

// Shortcut returns the listener: there is none on this system.
func (*Engine) Shortcut(listener net.Listener, _ func(*Arrival) bool) net.Listener { return listener }

func tuneListener(_, _ string, _ syscall.RawConn) error { return nil }
