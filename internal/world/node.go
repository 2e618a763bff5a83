package world

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/link"
)

// Node is a machine that runs duovar.
type Node struct {
	world        *World
	index        int
	runs         int
	process      *process // nil while down
	lanes        []lane   // to each node
	cutOff       bool
	cuts         int
	cloggedUntil time.Duration
}

// process is one run of duovar on a node.
type process struct {
	node     *Node
	gateway  *gateway.Gateway
	owner    *reign
	subject  string
	followed []string
	sockets  []*socket
	woken    bool
	stopping bool
	paused   bool
	held     []func()
}

func (n *Node) String() string { return fmt.Sprint("node ", n.index+1) }

// Up reports whether the node has a process, paused or not.
func (n *Node) Up() bool { return n.process != nil }

// Gateway returns the gateway of a node that is up.
func (n *Node) Gateway() *gateway.Gateway { return n.process.gateway }

// Following is the number of subjects that the gateway of a node that is up has asked to follow.
func (n *Node) Following() int { return len(n.process.followed) }

func (n *Node) healthy() bool {
	return n.Up() && !n.cutOff && !n.process.paused && !n.process.stopping
}

// Start starts a node that is down.
func (n *Node) Start() {
	if n.Up() {
		return
	}
	w := n.world
	n.runs++
	id := fmt.Sprintf("node%d-%d", n.index+1, n.runs)
	p := &process{node: n, subject: link.GatewaySubject(id)}
	p.gateway = gateway.New(gateway.Config{
		ID: id, Settings: w.settings, Now: w.Time, Seed: w.seed(),
		Wake: func() { p.woken = true }, Follow: p.follow,
	})
	n.process = p
	if len(w.Nodes) == 1 || w.log.epoch == 0 {
		n.TakeOver()
	}
	var tick func()
	tick = func() {
		if n.process == p {
			if !p.paused {
				p.tick()
			}
			w.After(w.tick, tick)
		}
	}
	w.After(w.delay(), tick)
}

// Crash is kill -9.
func (n *Node) Crash() {
	if p := n.process; p != nil {
		n.process = nil
		for _, s := range p.sockets {
			s.hangUp(wire.CloseDropped)
		}
	}
}

// StopTime is the longest that Stop takes.
const StopTime = time.Second

// Stop is SIGTERM: clients are told, what is pending is saved, and another node takes over.
func (n *Node) Stop() {
	p, w := n.process, n.world
	if p == nil || p.stopping {
		return
	}
	p.stopping = true
	p.do(func() { p.gateway.Dismiss("the server is stopping") })
	deadline := w.now + StopTime
	var finish func()
	finish = func() {
		switch {
		case n.process != p:
		case w.now < deadline && !p.gateway.Idle():
			w.After(heartbeat.Tick, finish)
		default:
			n.Crash()
			if p.owner != nil {
				w.elect()
			}
		}
	}
	w.After(heartbeat.Tick, finish)
}

// Pause is SIGSTOP: packets and frames wait for Resume.
func (n *Node) Pause() {
	if n.Up() {
		n.process.paused = true
	}
}

// Resume undoes Pause.
func (n *Node) Resume() {
	if p := n.process; p != nil && p.paused {
		held := p.held
		p.paused, p.held = false, nil
		p.tick() // the worst order: deadlines are looked at before what arrived meanwhile
		for _, f := range held {
			p.do(f)
		}
	}
}

// CutOff parts a node from NATS, though not from its players, until Reconnect.
func (n *Node) CutOff() {
	n.cutOff = true
	n.cuts++
	cut := n.cuts
	n.world.After(link.Lease, func() {
		if p := n.process; p != nil && n.cutOff && n.cuts == cut {
			p.do(func() { p.gateway.Dismiss("cut off from NATS") })
		}
	})
}

// Reconnect undoes CutOff.
func (n *Node) Reconnect() { n.cutOff = false }

// Clog makes all the node's clients look, for a while, as if they had stopped reading.
func (n *Node) Clog(d time.Duration) { n.cloggedUntil = max(n.cloggedUntil, n.world.now+d) }

// do runs f in the process: never if it has ended, later if it is paused.
func (p *process) do(f func()) {
	switch {
	case p.node.process != p:
	case p.paused:
		p.held = append(p.held, f)
	default:
		f()
		p.sendOutbox()
	}
}

func (p *process) tick() {
	p.gateway.Tick()
	p.sendOutbox()
	if p.owner != nil {
		p.owner.tick()
	}
	p.node.world.watchOwner()
}

// hears reports whether the gateway is subscribed to a subject. In what it follows, * stands for one token.
func (p *process) hears(subject string) bool {
	return subject == p.subject || subject == link.EveryGatewaySubject || slices.ContainsFunc(p.followed, func(pattern string) bool {
		before, after, _ := strings.Cut(pattern, "*")
		token, starts := strings.CutPrefix(subject, before)
		token, ends := strings.CutSuffix(token, after)
		return starts && ends && !strings.Contains(token, ".")
	})
}

func (p *process) sendOutbox() {
	for p.woken {
		p.woken = false
		for _, packet := range p.gateway.Outbox() {
			p.node.world.publish(p, false, packet)
		}
	}
}

func (p *process) follow(subject string) (stop func()) {
	p.followed = append(p.followed, subject)
	return func() {
		i := slices.Index(p.followed, subject)
		p.followed = slices.Delete(p.followed, i, i+1)
	}
}

func (p *process) forget(s *socket) {
	p.sockets = slices.DeleteFunc(p.sockets, func(other *socket) bool { return other == s })
}
