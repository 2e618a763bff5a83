package gateway

import (
	"strings"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

// ownerLink is what the gateway knows of the owner.
type ownerLink struct {
	epoch, position, through uint64
	heardAt, pingedAt        time.Duration
}

func (g *Gateway) ping() {
	if g.now-g.owner.pingedAt >= link.PingInterval || g.keys == nil {
		g.pingNow()
	}
}

func (g *Gateway) pingNow() {
	g.owner.pingedAt, g.outbox.ping = g.now, true
	g.wake()
}

var mails = sync.Pool{New: func() any { return new(link.Mail) }}

// emptied returns a list's room, holding nothing.
func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// Deliver takes a packet from the owner or another gateway.
func (g *Gateway) Deliver(packet link.Packet) {
	if !strings.HasPrefix(packet.Subject, link.Root) {
		g.deliverBeat(packet)
		return
	}
	mail := mails.Get().(*link.Mail)
	defer func() {
		*mail = link.Mail{Notes: emptied(mail.Notes), Relays: emptied(mail.Relays)}
		mails.Put(mail)
	}()
	if link.Decode(packet.Data, mail) != nil {
		return
	}
	g.lock()
	defer g.unlockAndFlush()
	for i := range mail.Relays {
		if t := g.byMatch[mail.Relays[i].Match]; t != nil {
			t.Receive(&mail.Relays[i])
		}
	}
	if mail.Epoch > 0 {
		g.read(mail)
	}
}

// read takes the owner's mail in order. After a gap or a change of owner, every session asks where it stands.
func (g *Gateway) read(mail *link.Mail) {
	o := &g.owner
	switch {
	case mail.Epoch < o.epoch, mail.Epoch == o.epoch && mail.Position != 0 && mail.Position <= o.position:
		return
	case mail.Position == 0:
		g.pingNow()
		return
	}
	missed := mail.Epoch > o.epoch || mail.Position > o.position+1
	o.epoch, o.position, o.through, o.heardAt = mail.Epoch, mail.Position, mail.Through, g.now
	if mail.Keys != nil {
		g.keys, g.revocations = mail.Keys, mail.Revocations
	}
	if missed {
		for i := len(g.sessions) - 1; i >= 0; i-- {
			g.sessions[i].resync()
		}
	}
	for i := range mail.Notes {
		note := &mail.Notes[i]
		if note.Kind == link.Change {
			g.changed(g.games[note.Game], note.Vars[0])
			continue
		}
		for _, conn := range append([]uint64{note.Conn}, note.Also...) {
			if s := g.byConn[conn]; s != nil {
				s.take(note)
			}
		}
	}
}

// take acts on a note about the session.
func (s *Session) take(note *link.Note) {
	switch {
	case note.Kind == link.Close:
		s.evict(note)
		return
	case note.Kind == link.Whereabouts:
		s.locate(note)
	case !s.welcomed: // the welcome was lost, and will come again with all that matters
	case note.Kind == link.Answer:
		s.settle(note)
	case note.Kind == link.Matched:
		s.inRoom = false
		s.sit(note)
	case note.Kind == link.Reseat:
		s.reseat(note.Table)
	case note.Kind == link.Event && !note.Repeat && s.playing() && s.awaitsSync():
		// The match may have ended unheard, and that must come first. The rest is repeated after it.
	case note.Kind == link.Event:
		s.inRoom = s.inRoom || note.InRoom
		s.say(note.Frame)
	case note.Repeat && string(note.Frame) == s.notice:
	case note.Kind == link.Ended:
		s.notice, s.inRoom = string(note.Frame), false
		s.finish(note)
	default:
		s.notice, s.inRoom = string(note.Frame), false
		s.say(note.Frame)
	}
	s.advance()
}

// locate welcomes a new connection, and corrects an old one that has missed the end of its match or room.
func (s *Session) locate(note *link.Note) {
	if s.welcomed {
		if s.playing() && s.match != note.Match {
			s.finish(&link.Note{Frame: wire.Encode(&wire.Ended{Match: s.match, Reason: wire.ReasonLeft}), Table: &link.Table{Match: s.match}})
		}
		if s.inRoom && !note.InRoom {
			s.inRoom = false
			s.say(wire.Encode(&wire.RoomLeft{Reason: wire.ReasonLeft}))
		}
		return
	}
	s.welcomed = true
	// A careful client that has been here before and does not name the match never heard that it began.
	s.hello.unaware = note.Resumed && !note.Inherited && s.hello.match != note.Match
	s.hello.resume.Inherited = note.Inherited
	welcome := &wire.Welcome{Player: s.who.Player, Token: s.hello.token, Resumed: note.Resumed, Place: note.Place, Match: note.Match}
	if !s.who.Trusted {
		welcome.Rate, welcome.ByteRate = s.g.limits.MessagesPerSecond, s.g.limits.BytesPerSecond
	}
	s.tell(welcome)
	s.hello.token = ""
	if old := s.game.players[s.who.Player]; old != nil {
		old.evict(&link.Note{Code: wire.CloseReplaced}) // the owner's word was lost
	}
	s.game.players[s.who.Player] = s
}
