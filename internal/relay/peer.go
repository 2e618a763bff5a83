package relay

import (
	"time"

	"github.com/duovar/duovar/internal/link"
)

const (
	askInterval = 100 * time.Millisecond
	// runBytes is the size at which an answer to a Want is split.
	runBytes = 128 << 10
)

// forward sends something about a seat to the other gateways of the match.
func (s *Seat) forward(relay link.Relay) {
	relay.Match, relay.Seat, relay.Generation = s.table.Match, s.index, s.served
	for _, peer := range s.table.peers {
		s.table.host.Forward(peer, relay)
	}
}

func (s *Seat) report() {
	if len(s.table.peers) == 0 {
		return
	}
	report := &link.Report{Presence: s.Presence, Seen: make([]uint32, len(s.from)), Turns: s.turns.acked}
	for kind := range s.streams {
		report.Last[kind] = s.streams[kind].last
	}
	for i := range s.from {
		report.Seen[i] = s.from[i].acked
	}
	s.reportedAt = s.table.host.Now()
	s.forward(link.Relay{Report: report})
}

// greet fetches what other gateways had before this one could take it: a first message can beat the
// owner's mail, and a returning player may have been anywhere.
func (t *Table) greet(fresh bool) {
	if !fresh {
		t.host.Forward("", t.want())
		return
	}
	for _, peer := range t.peers {
		t.host.Forward(peer, t.want())
	}
}

// ask is for what is known to be missing. Any gateway may have a copy, including one whose player has gone.
func (t *Table) ask() {
	if now := t.host.Now(); now-t.askedAt >= askInterval {
		t.askedAt = now
		t.host.Forward("", t.want())
	}
}

func (t *Table) want() link.Relay {
	want := &link.Want{Gateway: t.host.ID(), Has: make([][link.Streams]uint32, len(t.seats))}
	for i := range t.seats {
		for kind := range link.Streams {
			want.Has[i][kind] = t.seats[i].streams[kind].last
		}
	}
	return link.Relay{Match: t.Match, Want: want}
}

// Receive takes something from another gateway of the match.
func (t *Table) Receive(relay *link.Relay) {
	switch s := &t.seats[relay.Seat]; {
	case relay.Want != nil:
		t.supply(relay.Want)
	case relay.Generation != 0 && relay.Generation < s.Generation:
	case relay.Run != nil:
		t.copyRun(s, relay.Run)
	case relay.Report != nil:
		t.hear(s, relay.Generation, relay.Report)
	}
}

func (t *Table) supply(want *link.Want) {
	if want.Gateway == t.host.ID() {
		return
	}
	for i := range t.seats {
		for kind := range link.Streams {
			s := &t.seats[i].streams[kind]
			for after := want.Has[i][kind]; after < s.last; {
				run, size := &link.Run{Stream: kind, After: max(after, s.floor), Floor: s.floor, Empty: t.empty}, 0
				due := s.after(after)
				for ; len(due) > 0 && size < runBytes; due = due[1:] {
					run.Entries, size, after = append(run.Entries, due[0].Entry), size+due[0].Size(), due[0].Seq
				}
				if len(due) == 0 {
					after = s.last
				}
				t.host.Forward(want.Gateway, link.Relay{Match: t.Match, Seat: i, Run: run})
			}
		}
	}
}

func (t *Table) copyRun(sender *Seat, run *link.Run) {
	s := &sender.streams[run.Stream]
	if run.After > max(s.last, run.Floor) {
		t.ask()
		return
	}
	t.empty |= run.Empty
	s.skipTo(run.Floor)
	for _, e := range run.Entries {
		if e.Seq > s.last {
			s.add(e, t.host.Now())
		}
	}
	t.spread(sender, run.Stream)
}

func (t *Table) hear(s *Seat, generation uint64, report *link.Report) {
	// A gateway that the owner has given up on no longer speaks for a connection.
	if generation > s.Generation || s.Gateway != "" {
		s.Generation, s.Presence = generation, report.Presence
	}
	for i, seen := range report.Seen {
		s.from[i].acked = max(s.from[i].acked, seen)
	}
	s.turns.acked = max(s.turns.acked, report.Turns)
	t.refresh()
	for kind, last := range report.Last {
		if last > s.streams[kind].last {
			t.ask()
		}
	}
}
