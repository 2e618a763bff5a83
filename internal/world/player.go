package world

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// The timing of "Resuming" in docs/websocket.md.
const (
	patience     = 3 * time.Second
	firstBackoff = 100 * time.Millisecond
	lastBackoff  = time.Second
)

// Closed is not an event of the protocol. A Player hears it when it loses its socket without having asked to.
type Closed struct {
	Code int `json:"code"`
}

// Ev implements wire.Event.
func (*Closed) Ev() string { return "closed" }

// Player is a browser tab with a client library that follows docs/websocket.md to the letter. It echoes
// beats, reconnects and resumes. It decides nothing, and hides no duplicate or disorder from Hear.
type Player struct {
	// Hear sees each event after the player has dealt with it.
	Hear func(wire.Event)
	// Node is where the next connection goes.
	Node    int
	Profile wire.Raw
	// ID and Token are the last welcome's.
	ID, Token string

	network Network
	game    string
	random  *rand.Rand

	wanted  bool // whether to reconnect
	conn    *connection
	backoff time.Duration
	away    bool
	muted   bool
	frozen  bool
	held    []func()
	lastID  int
	page    page
}

// connection is the Listener of one socket.
type connection struct {
	player   *Player
	socket   Socket
	heard    time.Duration
	deaf     bool // the network went silent under it
	welcomed bool
	ready    bool // requests may be sent
	seated   bool // messages may be sent
}

// NewPlayer returns a player that has not connected yet.
func NewPlayer(network Network, game string, seed uint64) *Player {
	p := &Player{network: network, game: game, random: rand.New(rand.NewPCG(seed, 1)), Hear: func(wire.Event) {}}
	p.newPage()
	return p
}

// Reachable reports whether the player is connected or trying to be, with a running page and a working network.
func (p *Player) Reachable() bool { return p.wanted && !p.frozen && !p.muted }

// Online reports whether the player has been welcomed, and can speak and hear.
func (p *Player) Online() bool { return p.conn != nil && p.conn.ready && !p.conn.deaf && !p.frozen }

// Greeting reports whether a hello of this page may still be on its way.
func (p *Player) Greeting() bool { return p.page.attempt > p.page.welcomes }

// Frozen reports whether the page is frozen.
func (p *Player) Frozen() bool { return p.frozen }

// Connect connects, and from now on reconnects.
func (p *Player) Connect() {
	p.wanted, p.muted = true, false
	if p.conn == nil {
		p.dial()
	}
}

// Drop loses the socket, and stays offline until Connect.
func (p *Player) Drop() { p.disconnect(wire.CloseDropped) }

// Quit closes the socket in the way that means leaving, and the page with it.
func (p *Player) Quit() {
	p.disconnect(wire.CloseLeave)
	p.newPage()
}

// Unload closes the page as a reload does: all but the token is forgotten.
func (p *Player) Unload() {
	p.disconnect(wire.CloseGoingAway)
	p.newPage()
}

// Mute silences the network under the open socket, and keeps new ones from opening until Connect.
func (p *Player) Mute() {
	p.muted = true
	if p.conn != nil {
		p.conn.deaf = true
	}
}

// SetAway hides or shows the page.
func (p *Player) SetAway(away bool) {
	p.away = away
	p.WhenRunning(func() { p.write(&wire.Request{Op: wire.OpAway, Away: &away}) })
}

// Freeze stops the page with its socket open. What arrives waits for Thaw.
func (p *Player) Freeze() { p.frozen = true }

// Thaw undoes Freeze.
func (p *Player) Thaw() {
	held := p.held
	p.frozen, p.held = false, nil
	if p.conn != nil {
		p.conn.heard = p.network.Now()
	}
	for _, f := range held {
		p.WhenRunning(f)
	}
}

// WhenRunning runs f now or, if the page is frozen, when it thaws.
func (p *Player) WhenRunning(f func()) {
	if p.frozen {
		p.held = append(p.held, f)
	} else {
		f()
	}
}

func (p *Player) newPage() {
	p.page = page{run: fmt.Sprintf("%x", p.random.Uint64())}
	p.frozen, p.held = false, nil
}

func (p *Player) disconnect(code int) {
	p.wanted = false
	p.abandon(code)
}

func (p *Player) abandon(code int) {
	if p.conn != nil && !p.conn.deaf {
		p.conn.socket.Close(code)
	}
	p.conn = nil
}

func (p *Player) dial() {
	if p.muted {
		return
	}
	c := &connection{player: p, heard: p.network.Now()}
	p.conn = c
	c.socket = p.network.Dial(p.Node, p.game, c)
	p.write(p.hello())
	c.watch()
}

func (p *Player) write(r *wire.Request) { p.writeFrame(false, wire.Marshal(r)) }

func (p *Player) writeFrame(binary bool, data []byte) {
	if p.conn != nil && !p.conn.deaf {
		p.conn.socket.Send(binary, data)
	}
}

func (p *Player) lose(code int) {
	hadWelcome := p.conn.welcomed
	p.abandon(wire.CloseDropped)
	switch code {
	case wire.CloseReplaced, wire.CloseBadToken, wire.CloseForbidden:
		p.wanted = false
	default:
		p.Node++
		p.backoff = min(max(2*p.backoff, firstBackoff), lastBackoff)
		p.network.After(1+time.Duration(p.random.Int64N(int64(p.backoff))), func() {
			p.WhenRunning(func() {
				if p.wanted && p.conn == nil {
					p.dial()
				}
			})
		})
	}
	if hadWelcome || !p.wanted {
		p.Hear(&Closed{Code: code})
	}
}

// handle runs f on the page, if this is still its connection by then.
func (c *connection) handle(f func()) {
	c.player.WhenRunning(func() {
		if c.player.conn == c {
			f()
		}
	})
}

func (c *connection) watch() {
	network := c.player.network
	if left := c.heard + patience - network.Now(); left > 0 {
		network.After(left, func() { c.handle(c.watch) })
	} else {
		c.player.lose(wire.CloseDropped)
	}
}

func (c *connection) Frame(binary bool, data []byte) {
	if c.deaf {
		return
	}
	c.handle(func() {
		c.heard = c.player.network.Now()
		if event := decode(binary, data); event != nil && !c.player.ignores(event) {
			c.player.receive(event)
			c.player.Hear(event)
		}
	})
}

func (c *connection) Closed(code int) {
	if !c.deaf {
		c.handle(func() { c.player.lose(code) })
	}
}

// codeUnreadable marks the error that a Player makes of a frame that is not in the protocol.
const codeUnreadable = "unreadable_frame"

func decode(binary bool, data []byte) (event wire.Event) {
	var err error
	if binary {
		event, err = wire.DecodeBinary(data)
	} else {
		event, err = wire.Decode(data)
	}
	if err != nil {
		return wire.Errorf(codeUnreadable, "the server sent %q: %v", data, err)
	}
	return event
}
