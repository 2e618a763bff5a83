package socket

import (
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// fullRound is the most sockets that a poller serves before it lets other goroutines run.
	fullRound = 256
	// After a busyRound, more input is sure to come. Letting it gather costs less than being woken for each piece.
	busyRound = 16
	busyPause = 250 * time.Microsecond
)

// pollers shares connections among one poller for each processor. They start on first use.
type pollers struct {
	once    sync.Once
	all     []*poller
	running sync.WaitGroup
}

// adopt takes a plain socket away from Go's own poller. If it cannot, it returns nil and leaves conn as it was.
func (ps *pollers) adopt(c *Conn, conn net.Conn) transport {
	plain, ok := conn.(syscall.Conn)
	if !ok || !ps.ready() {
		return nil
	}
	raw, err := plain.SyscallConn()
	if err != nil {
		return nil
	}
	var fd int
	if raw.Control(func(old uintptr) { fd, err = unix.FcntlInt(old, unix.F_DUPFD_CLOEXEC, 0) }) != nil || err != nil {
		return nil
	}
	_ = conn.Close()
	return ps.assign(c, fd)
}

func (ps *pollers) ready() bool {
	ps.once.Do(ps.start)
	return len(ps.all) > 0
}

func (ps *pollers) assign(c *Conn, fd int) transport {
	return &polled{c: c, fd: fd, poller: ps.all[fd%len(ps.all)]}
}

func (ps *pollers) start() {
	for range runtime.GOMAXPROCS(0) {
		fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
		if err != nil {
			return
		}
		_ = unix.SetNonblock(fd, true) // which makes NewFile register it with Go's poller
		p := &poller{group: ps, fd: fd, file: os.NewFile(uintptr(fd), "epoll")}
		ps.all = append(ps.all, p)
		ps.running.Go(p.run)
	}
}

func (ps *pollers) close() {
	for _, p := range ps.all {
		_ = p.file.Close()
	}
	ps.running.Wait()
}

// poller reads many sockets on one goroutine.
//
// It never blocks in epoll_wait: that would keep its processor, and the goroutines that it has just
// woken would wait for the runtime to notice. It parks on its epoll descriptor like on any socket.
type poller struct {
	group *pollers
	fd    int
	file  *os.File

	mu sync.Mutex
	// sockets is indexed by slot, and stays dense as the kernel keeps descriptors low.
	sockets []*polled
}

func (p *poller) run() {
	events := make([]unix.EpollEvent, fullRound)
	buffer := make([]byte, 32<<10)
	raw, _ := p.file.SyscallConn()
	_ = raw.Read(func(uintptr) (done bool) {
		for {
			n, _, errno := syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
			if errno != 0 {
				continue // without a timeout, the only possible error is an interruption
			}
			for _, event := range events[:n] {
				p.mu.Lock()
				s := p.sockets[p.slot(int(event.Fd))]
				p.mu.Unlock()
				if s != nil {
					s.handle(event.Events, buffer)
				}
			}
			if n < busyRound {
				return false
			}
			yielded := time.Now()
			runtime.Gosched()
			if n < fullRound {
				pause(busyPause - time.Since(yielded))
				return false // parking lets Go look at its own sockets
			}
		}
	})
}

// pause is shorter than Go's timers can be. It keeps the processor, as handing that over would cost more than it saves.
func pause(d time.Duration) {
	if d > 0 {
		length := unix.NsecToTimespec(d.Nanoseconds())
		_, _, _ = syscall.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&length)), 0, 0)
	}
}

// watch asks for an event at each change of a socket, and for one now if it is ready.
func (p *poller) watch(op, fd int, events uint32) error {
	return unix.EpollCtl(p.fd, op, fd, &unix.EpollEvent{Fd: int32(fd), Events: events | unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET})
}

func (p *poller) slot(fd int) int { return fd / len(p.group.all) }

func (p *poller) add(s *polled) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sockets = append(p.sockets, make([]*polled, max(p.slot(s.fd)+1-len(p.sockets), 0))...)
	p.sockets[p.slot(s.fd)] = s
}

func (p *poller) remove(s *polled) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sockets[p.slot(s.fd)] = nil
}

// tuneListener keeps the kernel from holding megabytes for each client that does not read.
// Accepted sockets inherit the option.
func tuneListener(_, _ string, raw syscall.RawConn) error {
	return raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, 64<<10)
	})
}
