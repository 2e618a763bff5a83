package socket

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// acceptsPerTurn is how many arrivals in a row may keep the players who are connected waiting.
const acceptsPerTurn = 32

// shortcut accepts sockets itself, so that Go's poller and net/http never see those that take upgrades.
type shortcut struct {
	net.Listener
	engine *Engine
	take   func(*Arrival) bool
	// file is a copy of the listener, since Go lets only a file be waited on.
	file *os.File
	raw  syscall.RawConn
	head [4 << 10]byte
}

// Shortcut offers take each socket that comes with a whole, valid upgrade request. take must not block,
// and reports whether it has called Accept. The result accepts all other sockets, with nothing read.
func (e *Engine) Shortcut(listener net.Listener, take func(*Arrival) bool) net.Listener {
	tcp, ok := listener.(*net.TCPListener)
	if !ok || !e.pollers.ready() {
		return listener
	}
	file, err := tcp.File()
	if err != nil {
		return listener
	}
	raw, _ := file.SyscallConn() // which fails only for a nil file
	_ = raw.Control(func(fd uintptr) {
		// Accepted sockets inherit the first. The second holds one back until it has data, for up to a second.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1)
	})
	return &shortcut{Listener: listener, engine: e, take: take, file: file, raw: raw}
}

func (l *shortcut) Accept() (net.Conn, error) {
	for count := 1; ; count++ {
		fd, peer, err := l.next()
		if err == nil && !l.offer(fd, peer) {
			var conn net.Conn
			if conn, err = ordinary(fd); err == nil {
				return conn, nil
			}
		}
		if err != nil && !errors.Is(err, unix.ECONNABORTED) {
			return nil, &net.OpError{Op: "accept", Net: "tcp", Addr: l.Addr(), Err: err}
		}
		if count%acceptsPerTurn == 0 {
			runtime.Gosched()
		}
	}
}

func (l *shortcut) next() (fd int, peer netip.Addr, err error) {
	var from syscall.Sockaddr
	closed := l.raw.Read(func(port uintptr) (done bool) {
		fd, from, err = syscall.Accept4(int(port), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN)
	})
	switch from := from.(type) {
	case *syscall.SockaddrInet4:
		peer = netip.AddrFrom4(from.Addr)
	case *syscall.SockaddrInet6:
		peer = netip.AddrFrom16(from.Addr).Unmap()
	}
	if closed != nil {
		err = net.ErrClosed
	}
	return fd, peer, err
}

func (l *shortcut) offer(fd int, peer netip.Addr) bool {
	n, _ := transfer(unix.SYS_RECVFROM, fd, l.head[:], unix.MSG_PEEK)
	a := readArrival(l.head[:n])
	if a == nil {
		return false
	}
	a.Peer, a.engine = peer, l.engine
	a.adopt = func(c *Conn) transport {
		_, _ = transfer(unix.SYS_RECVFROM, fd, l.head[:a.size], 0)
		return l.engine.pollers.assign(c, fd)
	}
	return l.take(a)
}

// ordinary hands a socket to Go's poller.
func ordinary(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	switch {
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENFILE):
		return nil, unix.EMFILE // net/http logs this and waits. Most other errors would close the port.
	case err != nil:
		return nil, unix.ECONNABORTED
	case conn.RemoteAddr() == nil: // it was reset meanwhile
		_ = conn.Close()
		return nil, unix.ECONNABORTED
	}
	return conn, nil
}

func (l *shortcut) Close() error { return errors.Join(l.file.Close(), l.Listener.Close()) }
