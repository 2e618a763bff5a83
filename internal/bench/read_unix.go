//go:build unix

package bench

import (
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
)

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// readAll passes all that arrives to feed. Conn.Read would try a second, empty read before each wait;
// here a short read is taken to mean that the socket is empty.
func readAll(conn net.Conn, feed func([]byte) error) error {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return readPlainly(conn, feed)
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Read(func(fd uintptr) (done bool) {
		buffer := buffers.Get().(*[32 << 10]byte)
		defer buffers.Put(buffer)
		for failure == nil {
			switch n, err := syscall.Read(int(fd), buffer[:]); {
			case errors.Is(err, syscall.EINTR):
			case errors.Is(err, syscall.EAGAIN):
				return false
			case err != nil:
				failure = err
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
