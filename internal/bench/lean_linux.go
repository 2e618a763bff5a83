package bench

import (
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// leanStream makes the fewest and cheapest system calls that a TCP socket allows.
type leanStream struct {
	*net.TCPConn
	raw syscall.RawConn
	// unsent and trySend are kept here so that a write allocates nothing.
	unsent  []byte
	trySend func(fd uintptr)
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func lean(conn net.Conn) stream {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return plainStream{conn}
	}
	s := &leanStream{TCPConn: tcp}
	s.raw, _ = tcp.SyscallConn() // which fails only for a nil connection
	s.trySend = func(fd uintptr) {
		if n, errno := transfer(unix.SYS_SENDTO, fd, s.unsent); errno == 0 {
			s.unsent = s.unsent[n:]
		}
	}
	return s
}

// transfer never blocks, so the scheduler need not hear of it.
func transfer(call, fd uintptr, data []byte) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(call, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), unix.MSG_NOSIGNAL, 0, 0)
	return int(n), errno
}

// Write leaves waiting, and the reporting of errors, to the ordinary one.
func (s *leanStream) Write(data []byte) (int, error) {
	s.unsent = data
	if err := s.raw.Control(s.trySend); err != nil || len(s.unsent) == 0 {
		return len(data) - len(s.unsent), err
	}
	n, err := s.TCPConn.Write(s.unsent)
	return len(data) - len(s.unsent) + n, err
}

// readAll takes a short read to mean that the socket is empty. Conn.Read would try a second one before each wait.
func (s *leanStream) readAll(feed func([]byte) error) error {
	var failure error
	err := s.raw.Read(func(fd uintptr) (done bool) {
		buffer := buffers.Get().(*[32 << 10]byte)
		defer buffers.Put(buffer)
		for failure == nil {
			switch n, errno := transfer(unix.SYS_RECVFROM, fd, buffer[:]); {
			case errno == unix.EINTR:
			case errno == unix.EAGAIN:
				return false
			case errno != 0:
				failure = errno
			case n == 0:
				failure = io.EOF
			default:
				if failure = feed(buffer[:n]); failure == nil && n < len(buffer) {
					return false
				}
			}
		}
		return true
	})
	return errors.Join(failure, err)
}
