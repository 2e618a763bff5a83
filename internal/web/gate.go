package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/settings"
)

const (
	// spare is how many sockets past a limit are let in to be told so. Any more get only an HTTP status.
	spare = 64
	// reservedFiles are kept from players, so that a crowd cannot stop the store from opening a file.
	reservedFiles = 256
)

// gate counts every socket, from its accept to its close.
type gate struct {
	log               *slog.Logger
	proxies           []netip.Prefix
	inAll, perAddress limit
	warning           rate.Sometimes

	mu        sync.Mutex
	open      int
	byAddress map[netip.Addr]int
}

// limit is the most sockets of some kind, and how to explain that.
type limit struct {
	most          int
	cause, source string
}

func newGate(s *settings.Settings, log *slog.Logger) *gate {
	g := &gate{
		log:        log,
		proxies:    s.TrustedProxies,
		inAll:      limit{cmp.Or(s.Limits.Connections, math.MaxInt32), "the server is full", "limits.connections"},
		perAddress: limit{cmp.Or(s.Limits.ConnectionsPerAddress, math.MaxInt32), "too many connections from this address", "limits.connections_per_address"},
		warning:    rate.Sometimes{Interval: time.Minute},
		byAddress:  map[netip.Addr]int{},
	}
	if room := max(fileLimit()-reservedFiles, spare); room < g.inAll.most {
		g.inAll.most, g.inAll.source = room, "the room under its limit of open files"
	}
	return g
}

// gated is a listener behind a gate.
type gated struct {
	net.Listener
	*gate
}

func (g gated) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		p := g.admit(parseAddress(conn.RemoteAddr().String()))
		if p.excess <= spare {
			return newCounted(conn, p), nil
		}
		_ = conn.SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 5\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s",
			len(p.refusal.Message), p.refusal.Message)
		_ = conn.Close()
		p.release()
	}
}

// pass is one socket's place in the counts.
type pass struct {
	gate *gate
	peer netip.Addr
	// proxied means that the peer is a trusted proxy, so the address is not known until the upgrade.
	proxied bool
	// refusal is set if the socket is past a limit, by excess.
	refusal *wire.Error
	excess  int

	// These need gate.mu.
	address        netip.Addr
	kept, released bool
}

func (g *gate) admit(peer netip.Addr) *pass {
	p := &pass{gate: g, peer: peer, proxied: within(peer, g.proxies)}
	g.mu.Lock()
	g.open++
	open := g.open
	g.mu.Unlock()
	p.check(open, g.inAll)
	if !p.proxied {
		p.assign(peer)
	}
	return p
}

// assign counts the socket against a client's address.
func (p *pass) assign(client netip.Addr) {
	g, open := p.gate, 0
	g.mu.Lock()
	if client.IsValid() && !p.released {
		p.address = household(client)
		g.byAddress[p.address]++
		open = g.byAddress[p.address]
	}
	g.mu.Unlock()
	p.check(open, g.perAddress)
}

func (p *pass) check(open int, l limit) {
	if open-l.most <= p.excess {
		return
	}
	p.excess = open - l.most
	p.refusal = wire.Errorf(wire.CodeTooMany, "%s (%s is %d); try again later", l.cause, l.source, l.most)
	p.refusal.RetryMS = 5000
	p.gate.warning.Do(func() { p.gate.log.Warn("refusing connections", "why", p.refusal.Message, "peer", p.peer) })
}

// name is the address as the gateway counts it, or "" if there is none.
func (p *pass) name() string {
	if !p.address.IsValid() {
		return ""
	}
	return p.address.String()
}

// keep makes the place outlast the net.Conn, which a poller closes when it takes over. The result ends it.
func (p *pass) keep() (release func()) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	p.kept = true
	return p.release
}

func (p *pass) release() { p.leave(true) }

func (p *pass) leave(evenIfKept bool) {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.released || p.kept && !evenIfKept {
		return
	}
	p.released = true
	g.open--
	if g.byAddress[p.address]--; g.byAddress[p.address] <= 0 {
		delete(g.byAddress, p.address)
	}
}

// counted is a connection that gives up its place when it is closed.
type counted struct {
	net.Conn
	pass *pass
}

// countedTCP also shows what the socket layer can use of a TCP connection.
type countedTCP struct {
	counted
	tcp
}

type tcp interface {
	syscall.Conn
	CloseWrite() error
}

func newCounted(conn net.Conn, p *pass) net.Conn {
	if plain, ok := conn.(tcp); ok {
		return &countedTCP{counted{conn, p}, plain}
	}
	return &counted{conn, p}
}

func (c *counted) Close() error {
	c.pass.leave(false)
	return c.Conn.Close()
}

func (c *counted) place() *pass { return c.pass }

type passKey struct{}

func withPass(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, passKey{}, conn.(interface{ place() *pass }).place())
}

func passOf(r *http.Request) *pass { return r.Context().Value(passKey{}).(*pass) }
