package gateway

import (
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/relay"
)

func (s *Session) playing() bool { return s.seat != nil && !s.ended }

func (g *Gateway) table(news *link.Table) *relay.Table {
	t := g.byMatch[news.Match]
	if t == nil {
		t = relay.New(host{g}, news.Match, len(news.Seats))
		g.byMatch[t.Match], g.tables = t, append(g.tables, t)
	}
	return t
}

func (g *Gateway) dropIfSpent(t *relay.Table) bool {
	spent := t.Spent()
	if spent && g.byMatch[t.Match] == t {
		delete(g.byMatch, t.Match)
	}
	return spent
}

// resume returns what the client knows of a match. Only a new connection can have been in it before.
func (s *Session) resume(match string) relay.Resume {
	resume := relay.Resume{Fresh: s.hello == nil || s.hello.unaware}
	if !resume.Fresh && (s.hello.match == match || s.hello.match == "") {
		resume = s.hello.resume
	}
	resume.Careful = s.who.Run != ""
	return resume
}

// sit takes the news that the player is in a match.
func (s *Session) sit(note *link.Note) {
	if s.playing() && s.match == note.Table.Match {
		if s.reseat(note.Table); !note.Repeat {
			s.say(note.Frame)
		}
		return
	}
	s.flushEnding()
	s.stand(true)
	t := s.g.table(note.Table)
	t.Update(note.Table)
	s.seat, s.match, s.ended, s.notice = t.Seat(note.Seat), t.Match, false, ""
	s.pulse.SetPlaying(true)
	resume := s.resume(t.Match)
	resume.Generation = note.Table.Seats[note.Seat].Generation
	s.seat.Attach(seated{s}, s.presence, resume, func(sent uint32) {
		var matched wire.Matched
		if sent == 0 || wire.Unmarshal(note.Frame, &matched) != nil {
			s.write(note.Frame)
			return
		}
		matched.Sent = sent
		s.tell(&matched)
	})
}

func (s *Session) reseat(news *link.Table) {
	if s.playing() && s.match == news.Match {
		s.seat.Table().Update(news)
	}
}

// finish takes the news that the match is over for the player, and holds it until they have its last messages.
func (s *Session) finish(note *link.Note) {
	news := note.Table
	owed := len(news.Seats) > 0
	if s.match != news.Match {
		s.flushEnding()
		s.stand(true)
		s.match = news.Match
		// One who comes back after the end still gets those messages, if it is known where to go on from.
		// One who never heard that the match began has no use for them.
		resume := s.resume(news.Match)
		if owed && !resume.Fresh && (s.g.byMatch[news.Match] != nil || s.hello.match == news.Match) {
			t := s.g.table(news)
			t.End(news)
			s.seat = t.Seat(note.Seat)
			s.seat.Attach(seated{s}, s.presence, resume, func(uint32) {})
		}
	}
	s.ended = true
	s.pulse.SetPlaying(false)
	switch {
	case !owed:
		s.stand(true)
		s.match = ""
		s.say(note.Frame)
	case s.seat == nil:
		s.say(note.Frame)
	default:
		s.seat.Table().End(news)
		s.ending = append(s.ending, note.Frame)
	}
}

// conclude lets a held ending through once the client has caught up.
func (s *Session) conclude() {
	if s.ending != nil && (s.seat == nil || s.seat.CaughtUp()) {
		s.flushEnding()
		if s.seat != nil {
			s.seat.Detach(true) // nothing follows an ending, but the seat stays until it has acknowledged all
		}
	}
}

func (s *Session) flushEnding() {
	for _, frame := range s.ending {
		s.write(frame)
	}
	s.ending = nil
}

// parting returns the messages that would be lost in a crash once the client has gone.
func (s *Session) parting() []byte {
	if !s.playing() {
		return nil
	}
	return s.seat.Tail()
}

// stand takes the session out of its seat. Unless it has moved on, the table keeps what it may come back for.
func (s *Session) stand(movedOn bool) {
	if s.seat == nil {
		return
	}
	if movedOn || s.farewell == link.Left {
		s.seat.Abandon()
	} else {
		s.seat.Detach(s.clean)
	}
	s.g.dropIfSpent(s.seat.Table())
	s.seat = nil
}

// relay passes on a message or a lockstep input.
func (s *Session) relay(r *request) {
	var err *wire.Error
	switch {
	case !s.playing():
		s.refuse(&r.Request, wire.Errorf(wire.CodeNotInMatch, "you are not in a match: queue, and wait for matched"))
		return
	case r.Op == wire.OpInput:
		err = s.seat.Input(*r.Turn, r.Data, r.Hash)
	case r.binary:
		err = s.seat.Send(r.frame, true, nil)
	default:
		err = s.seat.Send(r.Data, false, r.To)
	}
	if err == nil {
		s.confirm(r.ID)
		return
	}
	s.refuse(&r.Request, err)
	if err.Code == wire.CodeBacklog && s.who.Run != "" {
		// The client counts its messages, and the next would take this one's number.
		s.hangUp(wire.CloseOverLimit, err.Code)
		s.inbox = inbox{}
	}
}

// seated is a session as its table sees it.
type seated struct{ *Session }

func (s seated) Tell(event wire.Event) { s.tell(event) }
func (s seated) Congested() bool       { return s.congested() }
func (s seated) Prompt()               { s.beat() }

func (s seated) Pass(message wire.Message) {
	s.g.frame = message.Append(s.g.frame[:0])
	s.writeFrame(message.Binary, s.g.frame)
}

// Submit holds later messages behind a Status, so that a number that has leapt is saved before it is used.
func (s seated) Submit(in link.Intent) {
	if in.Kind == link.Stalled && !s.g.ready() {
		return // the input may be held behind a request that the owner has not answered
	}
	s.submit(in, pending{blocks: in.Kind == link.Status})
}
