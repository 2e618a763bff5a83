package socket

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// polled is the transport for a socket that a poller reads. Whoever flushes it writes to it directly.
// Only the reader closes the descriptor, so nobody can use its number after the kernel has reused it.
type polled struct {
	c      *Conn
	poller *poller
	fd     int
	// blocked means that the kernel's buffer is full, and the poller will send when there is room. It needs c.mu.
	blocked bool
}

const hungUp = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR

func (s *polled) start() {
	s.c.mu.Lock()
	s.poller.add(s)
	var events uint32
	if s.blocked {
		events = unix.EPOLLOUT
	}
	err := s.poller.watch(unix.EPOLL_CTL_ADD, s.fd, events)
	s.c.mu.Unlock()
	if err != nil {
		s.close()
	}
}

// handle reads at most once, so that a flooder takes turns with everyone else.
func (s *polled) handle(events uint32, buffer []byte) {
	if events&unix.EPOLLOUT != 0 {
		s.c.mu.Lock()
		s.blocked = false
		s.c.mu.Unlock()
		s.c.Flush()
	}
	n, errno := transfer(unix.SYS_RECVFROM, s.fd, buffer, 0)
	switch {
	case errno == unix.EAGAIN:
	case errno != 0 || n == 0:
		s.close()
	default:
		s.c.receive(buffer[:n])
		if s.finished() {
			s.close()
		} else if n == len(buffer) || events&hungUp != 0 {
			s.watchAgain()
		}
	}
}

// finished reports whether there is nothing left to read or write.
func (s *polled) finished() bool {
	if !s.c.closing() {
		return false
	}
	s.c.mu.Lock()
	defer s.c.mu.Unlock()
	return s.c.dead || s.c.answered && s.c.out == nil
}

func (s *polled) send() {
	c := s.c
	if s.blocked {
		return
	}
	var flags uintptr = unix.MSG_NOSIGNAL
	if c.closing() {
		flags |= unix.MSG_MORE // so that one packet carries the close frame and the FIN
	}
	n, errno := transfer(unix.SYS_SENDTO, s.fd, c.out.Bytes(), flags)
	if errno == unix.EAGAIN || errno == 0 && n < c.out.Len() {
		c.out.Next(n)
		s.blocked = true
		s.watchAgain()
		return
	}
	release(&c.out) // after an error too: the poller will see it, after the client's last frames
	if c.closing() {
		_ = unix.Shutdown(s.fd, unix.SHUT_WR)
	}
}

func (s *polled) cut() {
	_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // drop what is unsent
	_ = unix.Shutdown(s.fd, unix.SHUT_RDWR)
}

func (s *polled) close() {
	s.c.mu.Lock()
	s.c.bury()
	s.c.mu.Unlock()
	s.poller.remove(s)
	_ = unix.Close(s.fd)
	s.c.end()
}

func (s *polled) watchAgain() { _ = s.poller.watch(unix.EPOLL_CTL_MOD, s.fd, unix.EPOLLOUT) }

// transfer receives or sends. The socket never blocks, so the scheduler need not hear of the call:
// it would hand the processor to another thread whenever one took a few microseconds too long.
func transfer(call uintptr, fd int, data []byte, flags uintptr) (int, unix.Errno) {
	n, _, errno := syscall.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}
