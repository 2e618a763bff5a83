package gateway

import (
	"cmp"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/relay"
)

const (
	// congestion is the backlog at which a client is given no more messages or variables.
	congestion = 256 << 10
	// crowd is the number of sessions from which beats are spread over the second. A rush of
	// arrivals would otherwise beat together for ever, and hold up messages each time.
	crowd = 50
	// abandonedAfter is how long a silent socket is kept, so that a tab that thaws still hears what happened.
	abandonedAfter = 2 * time.Minute
)

// Session is one connection of one player, whatever protocol it speaks.
type Session struct {
	g       *Gateway
	conn    Conn
	id      uint64
	index   int
	game    *game
	address string
	// who has no Player until the first frame has been read.
	who   link.Who
	hello *hello
	// saidHello is Receive's alone, and needs no lock.
	saidHello bool

	welcomed bool
	// closed says that the socket is gone or going. The session stays until the owner has all that it sent.
	closed bool
	// farewell is the intent that will end the session, and clean says that the client closed in good order.
	farewell link.IntentKind
	clean    bool
	removed  bool
	written  bool

	pulse    heartbeat.Pulse
	presence heartbeat.Presence
	beats
	meter
	inbox
	intents

	seat *relay.Seat
	// match is the latest match that the session was in, and whose variables it reads.
	match string
	// ending holds an ended event, and all that followed it, until the client has the match's last messages.
	ending [][]byte
	ended  bool
	// notice is the last news of a lost place, which the owner may repeat.
	notice string
	// inRoom says that the client was last told that it is in a room.
	inRoom bool

	watcher
}

// Open starts a session. It is welcomed in answer to its first frame.
func (g *Gateway) Open(conn Conn, client Client) *Session {
	g.lock()
	defer g.mu.Unlock()
	found := g.games[client.Game]
	if found == nil {
		found = &game{name: client.Game, players: map[string]*Session{}}
		g.games[client.Game] = found
	}
	found.sessions++
	g.lastConn++
	s := &Session{
		g: g, conn: conn, id: g.lastConn, index: len(g.sessions), game: found, address: client.Address,
		who:   link.Who{Game: found.name, Trusted: client.Trusted, Unseen: client.Unseen, At: g.config.Now().UnixMilli()},
		pulse: heartbeat.Start(g.now),
	}
	if len(g.sessions) >= crowd {
		s.pulse.Advance(time.Duration(s.id) * heartbeat.Tick % heartbeat.Interval)
	}
	g.sessions, g.byConn[s.id] = append(g.sessions, s), s
	return s
}

// Flush sends clients what the frames received since the last call wrote to them.
func (s *Session) Flush() {
	s.g.mu.Lock()
	s.g.unlockAndFlush()
}

// Closed notes that the socket has ended, with the client's close code.
func (s *Session) Closed(code int) {
	s.g.lock()
	defer s.g.unlockAndFlush()
	if s.closed {
		return
	}
	s.closed, s.farewell, s.clean = true, link.Dropped, code == wire.CloseLeave || code == wire.CloseGoingAway
	if code == wire.CloseLeave {
		s.farewell = link.Left
	}
	s.judge()
	s.advance()
}

// hangUp closes the socket from this side.
func (s *Session) hangUp(code int, reason string) {
	if s.closed {
		return
	}
	s.g.hangUps[code]++
	s.conn.Close(code, reason)
	s.needsFlush()
	s.closed, s.farewell = true, link.Dropped
	if code == wire.CloseRestart {
		s.farewell = link.Stranded
	}
}

// evict ends a session that the owner has no more use for.
func (s *Session) evict(note *link.Note) {
	if note.Frame != nil {
		s.write(note.Frame)
	}
	reason := cmp.Or(note.Reason, "reconnect")
	if note.Code == wire.CloseReplaced {
		// If the client was leaving, the newer connection got to the owner first, and the seat is still played.
		reason, s.farewell = "a newer connection took over", link.Dropped
	}
	s.hangUp(note.Code, reason)
	s.remove()
}

func (s *Session) remove() {
	if s.removed {
		return
	}
	g := s.g
	s.removed, s.pending, s.inbox = true, nil, inbox{}
	s.stand(false)
	s.unwatchAll()
	if s.game.players[s.who.Player] == s {
		delete(s.game.players, s.who.Player)
		s.retireBeat()
	}
	if s.game.sessions--; s.game.sessions == 0 {
		delete(g.games, s.game.name)
	}
	delete(g.byConn, s.id)
	last := len(g.sessions) - 1
	g.sessions[s.index], g.sessions[last].index = g.sessions[last], s.index
	g.sessions[last], g.sessions = nil, g.sessions[:last]
}

func (s *Session) tick() {
	if !s.who.Unseen && s.pulse.Silent(s.g.now) > abandonedAfter {
		s.hangUp(wire.CloseRestart, "silent for too long")
	}
	s.judge()
	if s.welcomed && !s.who.Unseen && s.pulse.Due(s.g.now) {
		s.beat()
	}
	s.repeatLost()
	s.advance()
}

// advance does whatever has become possible: held requests, a held ending, watches, and the session's own end.
func (s *Session) advance() {
	if s.removed {
		return
	}
	s.release()
	s.conclude()
	s.feedWatches()
	if !s.closed || len(s.pending) > 0 {
		return
	}
	if s.who.Player == "" {
		s.remove()
	} else if len(s.held) == 0 {
		in := link.Intent{Kind: s.farewell}
		if s.farewell == link.Left {
			in.Parting = s.parting()
		}
		s.submit(in, pending{})
	}
}

func (s *Session) congested() bool { return s.closed || s.conn.Backlog() >= congestion }

// say writes a frame from the owner, behind an ending that is being held.
func (s *Session) say(frame []byte) {
	if s.ending == nil {
		s.write(frame)
	} else if s.ending = append(s.ending, frame); len(s.ending) > maxPending*2 {
		s.ending = s.ending[:1]
		s.hangUp(wire.CloseOverLimit, "read your messages")
	}
}

func (s *Session) tell(event wire.Event) {
	s.g.frame = wire.Append(s.g.frame[:0], event)
	s.write(s.g.frame)
}

func (s *Session) write(frame []byte) { s.writeFrame(false, frame) }

func (s *Session) writeFrame(binary bool, frame []byte) {
	if !s.closed {
		s.conn.Write(binary, frame)
		s.needsFlush()
	}
}

func (s *Session) needsFlush() {
	if !s.written {
		s.written, s.g.written = true, append(s.g.written, s)
	}
}
