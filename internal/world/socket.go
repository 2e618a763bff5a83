package world

import (
	"bytes"
	"math"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/gateway"
)

// Network is what a Player needs of its surroundings: a World, or a live server.
// It calls the player from one goroutine.
type Network interface {
	Now() time.Duration
	After(d time.Duration, f func())
	// Dial connects to a node, counting round and round. A refusal is a close.
	Dial(node int, game string, client Listener) Socket
}

// Listener takes what arrives on a Socket.
type Listener interface {
	Frame(binary bool, frame []byte)
	Closed(code int)
}

// Socket is a client's end of a WebSocket. It may be used before it is open.
type Socket interface {
	Send(binary bool, frame []byte)
	// Close with wire.CloseDropped sends no close frame, and may lose what is on its way.
	Close(code int)
}

// socket is both ends of a connection to a node.
type socket struct {
	world    *World
	process  *process
	session  *gateway.Session
	client   Listener
	up, down lane
	broken   bool // frames on their way up are lost

	unflushed []frame
	closing   int
	hungUp    bool
}

type frame struct {
	binary bool
	data   []byte
}

// Dial implements Network.
func (w *World) Dial(node int, game string, client Listener) Socket {
	n := w.Nodes[node%len(w.Nodes)]
	s := &socket{world: w, process: n.process, client: client}
	if !n.Up() {
		s.hangUp(wire.CloseDropped)
		return s
	}
	s.process.sockets = append(s.process.sockets, s)
	s.toServer(func() {
		if s.process.stopping || n.cutOff {
			s.hangUp(wire.CloseDropped)
			s.process.forget(s)
			return
		}
		s.session = s.process.gateway.Open(serverEnd{s}, gateway.Client{Game: game})
	})
	return s
}

func (s *socket) Send(binary bool, data []byte) {
	s.toServer(func() {
		if s.session != nil && !s.broken {
			session := s.session
			session.Receive(binary, data)
			session.Flush()
		}
	})
}

func (s *socket) Close(code int) {
	s.broken = code == wire.CloseDropped && s.world.Weather.Delay > 0 && s.world.chance(0.5)
	s.end(code)
}

func (s *socket) end(code int) {
	s.toServer(func() {
		s.process.forget(s)
		if session := s.session; session != nil {
			s.session = nil
			session.Closed(code)
		}
	})
}

func (s *socket) toServer(f func()) {
	if s.process != nil {
		s.up.carry(&s.world.Schedule, s.world.delay(), func() { s.process.do(f) })
	}
}

func (s *socket) hangUp(code int) {
	if !s.hungUp {
		s.hungUp = true
		s.down.carry(&s.world.Schedule, s.world.delay(), func() { s.client.Closed(code) })
	}
}

// serverEnd is the gateway.Conn of a socket. Like a real one, it sends nothing until it is flushed.
type serverEnd struct{ *socket }

func (s serverEnd) Write(binary bool, data []byte) {
	if s.closing == 0 {
		s.unflushed = append(s.unflushed, frame{binary, bytes.Clone(data)})
	}
}

func (s serverEnd) Close(code int, _ string) {
	if s.closing == 0 {
		s.closing = code
	}
}

func (s serverEnd) Backlog() int {
	if s.world.now < s.process.node.cloggedUntil {
		return math.MaxInt32
	}
	return 0
}

func (s serverEnd) Flush() {
	if s.hungUp {
		return
	}
	if frames := s.unflushed; len(frames) > 0 {
		s.unflushed = nil
		s.down.carry(&s.world.Schedule, s.world.delay(), func() {
			for _, f := range frames {
				s.client.Frame(f.binary, f.data)
			}
		})
	}
	if s.closing != 0 {
		s.hangUp(s.closing)
		s.end(wire.CloseDropped)
	}
}
