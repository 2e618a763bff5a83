package relay

import (
	"bytes"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

// Send passes a client's message to the other seats, or to one if to is set.
func (s *Seat) Send(data []byte, binary bool, to *wire.Count) *wire.Error {
	messages := &s.streams[link.Messages]
	e := link.Entry{Seq: s.next, Binary: binary}
	if to != nil {
		if *to >= wire.Count(len(s.from)) || int(*to) == s.index {
			return wire.Errorf(wire.CodeBadRequest, "to must be another seat, from 0 to %d", len(s.from)-1)
		}
		e.Only = uint8(*to) + 1
	}
	switch {
	case e.Seq <= messages.last: // sent again after a reconnect
	case e.Seq > lastSeq+2*numberingJump:
		return wire.Errorf(wire.CodeTooMany, "this match has used up its message numbers: start another")
	case !messages.fits(data):
		return errBacklog()
	default:
		e.Data = bytes.Clone(data)
		s.publish(link.Messages, e)
		if e.Seq%markEvery == 0 {
			s.client.Submit(link.Intent{Kind: link.Status})
		}
	}
	s.next++
	return nil
}

func errBacklog() *wire.Error {
	return wire.Errorf(wire.CodeBacklog, "the other seats have not taken your last %d messages or %d bytes: wait, then send again",
		wire.WindowMessages, wire.WindowBytes)
}

// publish adds an entry to one of the seat's streams, here and at the other gateways.
func (s *Seat) publish(kind int, e link.Entry) {
	t, stream := s.table, &s.streams[kind]
	if len(t.peers) > 0 {
		s.forward(link.Relay{Run: &link.Run{Stream: kind, After: stream.last, Floor: stream.floor, Empty: t.empty, Entries: []link.Entry{e}}})
	}
	stream.add(e, t.host.Now())
	t.spread(s, kind)
}

// spread gives the clients here what is new in a stream.
func (t *Table) spread(sender *Seat, kind int) {
	// An older message that was awaited still is, unless writing to a client counts as its acknowledgement.
	mayFree := len(sender.streams[kind].entries) <= 1
	for i := range t.seats {
		switch r := &t.seats[i]; {
		case r.client == nil:
		case kind == link.Inputs:
			r.playTurns()
		case r != sender:
			r.receive(sender)
			mayFree = mayFree || !r.acks
		}
	}
	if kind == link.Inputs {
		t.trim()
	} else if mayFree {
		t.trimSeat(sender)
	}
}

// catchUp gives the seat's client all that it is due.
func (s *Seat) catchUp() {
	for i := range s.from {
		if i != s.index {
			s.receive(&s.table.seats[i])
		}
	}
	s.reportTurns()
	s.playTurns()
}

// receive gives the seat's client a sender's messages, and then any news of the sender.
func (s *Seat) receive(sender *Seat) {
	m, messages := &s.from[sender.index], &sender.streams[link.Messages]
	if s.out() {
		return // what was for this seat is no longer kept, and its own news is on the way
	}
	if m.toldLeft {
		// The news may have gone to a dead socket, so it acknowledges nothing for a client that can.
		if m.given = max(m.given, messages.last); !s.acks {
			m.acked = m.given
		}
		return
	}
	due := messages.after(m.given)
	for len(due) > 0 && !s.client.Congested() {
		switch e := &due[0]; {
		case !e.addresses(s.index):
		case e.Gap:
			s.client.Tell(&wire.Gap{From: sender.index, Seq: e.Seq})
		default:
			s.client.Pass(wire.Message{From: sender.index, Seq: e.Seq, Data: e.Data, Binary: e.Binary})
			s.unacked += weigh(e.Data)
		}
		m.given, due = due[0].Seq, due[1:]
	}
	if len(due) == 0 {
		m.given = max(m.given, messages.last)
	}
	if !s.acks {
		m.acked = m.given
	}
	s.hurry()
	switch {
	case s.table.over:
	case sender.Left != "" && s.has(sender):
		// A plain client may not know the left event, and must not go on thinking that the seat is taken.
		if m.toldLeft = true; !s.counts && m.told != heartbeat.Offline {
			s.client.Tell(&wire.Presence{Seat: sender.index, State: heartbeat.Offline.String()})
		}
		s.client.Tell(&wire.Left{Seat: sender.index, Reason: sender.Left})
	case sender.Left == "" && m.told != sender.Presence:
		m.told = sender.Presence
		s.client.Tell(&wire.Presence{Seat: sender.index, State: sender.Presence.String()})
	}
}

// hurry gets acknowledgements moving when waiting for the next beat could fill a sender's window.
func (s *Seat) hurry() {
	if s.unacked < promptWeight {
		return
	}
	if s.unacked = 0; s.acks {
		s.client.Prompt()
	} else {
		s.report()
	}
}

// has reports whether the client was given all that a sender is known to have sent.
func (s *Seat) has(sender *Seat) bool {
	return s.from[sender.index].given >= max(sender.Sent, sender.LastSent())
}

// CaughtUp reports whether the client has every message, so that it can be told that the match has ended.
func (s *Seat) CaughtUp() bool {
	for i := range s.from {
		if i != s.index && !s.has(&s.table.seats[i]) {
			return false
		}
	}
	return true
}
