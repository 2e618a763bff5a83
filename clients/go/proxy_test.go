package duovar_test

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// proxy is a network that can fail.
type proxy struct {
	URL string
	// down refuses connections. deaf loses what the server sends, and mute what the client sends.
	down, deaf, mute atomic.Bool
	accepted         atomic.Int32

	mu    sync.Mutex
	conns []net.Conn
}

func (r *rig) proxy(to string) *proxy {
	scheme, address, _ := strings.Cut(to, "://")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.ok(err)
	p := &proxy{URL: scheme + "://" + listener.Addr().String()}
	r.Cleanup(func() { _ = listener.Close(); p.cut() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.serve(client, address)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	server, err := net.Dial("tcp", address)
	if err != nil {
		_ = client.Close()
		return
	}
	go carry(server, client, &p.mute)
	go carry(client, server, &p.deaf)
	if p.down.Load() {
		_ = client.Close()
		return
	}
	p.accepted.Add(1)
	p.conns = append(p.conns, client, server)
}

func carry(to, from net.Conn, lose *atomic.Bool) {
	defer to.Close()
	// A stream with a hole in it can carry nothing more.
	for buffer, broken := make([]byte, 32<<10), false; ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if broken = broken || lose.Load(); !broken {
			_, _ = to.Write(buffer[:n])
		}
	}
}

// cut drops every connection. New ones work unless the proxy is down.
func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
	p.deaf.Store(false)
	p.mute.Store(false)
}

func (p *proxy) takeDown() {
	p.down.Store(true)
	p.cut()
}
