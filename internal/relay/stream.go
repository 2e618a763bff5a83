package relay

import (
	"slices"
	"sort"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

// promptWeight is how much traffic may pass before acknowledgements are hurried along: a sixteenth of the window.
const promptWeight = wire.WindowMessages / 16

// stream is the tail of what one seat has sent: the entries that some addressee has not acknowledged.
type stream struct {
	entries []entry
	bytes   int
	// floor is the number up to which nothing need be kept, and last the highest so far.
	floor, last uint32
}

type entry struct {
	link.Entry
	at time.Duration
}

// weigh measures an entry's data as a share of the window, whether by count or by size.
func weigh(data []byte) int { return 1 + len(data)/(wire.WindowBytes/wire.WindowMessages) }

func (e *entry) addresses(seat int) bool { return e.Only == 0 || int(e.Only) == seat+1 }

func (s *stream) add(e link.Entry, now time.Duration) {
	s.entries = append(s.entries, entry{e, now})
	s.bytes += len(e.Data)
	s.last = e.Seq
}

func (s *stream) fits(data []byte) bool {
	// One entry more than the window leaves room for a gap mark, which the sender does not count.
	return len(s.entries) <= wire.WindowMessages && s.bytes+len(data) <= wire.WindowBytes
}

// crowded reports whether half of the window is used.
func (s *stream) crowded() bool {
	return len(s.entries) >= wire.WindowMessages/2 || s.bytes >= wire.WindowBytes/2
}

// after returns the entries numbered above seq.
func (s *stream) after(seq uint32) []entry {
	if n := len(s.entries); n > 0 && s.entries[n-1].Seq == seq+1 {
		return s.entries[n-1:]
	}
	return s.entries[sort.Search(len(s.entries), func(i int) bool { return s.entries[i].Seq > seq }):]
}

// skipTo moves on to seq, on the sender's word that all addressees have everything up to it.
func (s *stream) skipTo(seq uint32) {
	s.floor, s.last = max(s.floor, seq), max(s.last, seq)
}

// drop forgets the oldest n entries, and returns their weight.
func (s *stream) drop(n int) (weight int) {
	for i := range n {
		e := &s.entries[i]
		s.bytes, s.floor, weight = s.bytes-len(e.Data), max(s.floor, e.Seq), weight+weigh(e.Data)
	}
	clear(s.entries[:n])
	if s.entries = s.entries[n:]; len(s.entries) == 0 {
		s.entries = nil
	}
	return weight
}

func (t *Table) trim() {
	for i := range t.seats {
		t.trimSeat(&t.seats[i])
	}
}

// trimSeat drops what every addressee has acknowledged of a seat's streams.
func (t *Table) trimSeat(sender *Seat) {
	for kind := range sender.streams {
		s := &sender.streams[kind]
		n := slices.IndexFunc(s.entries, func(e entry) bool { return t.awaited(sender, kind, &e, false) })
		if n < 0 {
			n = len(s.entries)
		}
		sender.freed += s.drop(n)
	}
	if sender.freed >= promptWeight && sender.client != nil && sender.counts {
		sender.client.Prompt()
	}
}

// awaited reports whether a seat that is still in the match, or only an offline one, has yet to acknowledge an entry.
func (t *Table) awaited(sender *Seat, kind int, e *entry, offlineOnly bool) bool {
	for i := range t.seats {
		switch r := &t.seats[i]; {
		case r.Left != "" || r.done && r.served == r.Generation || offlineOnly && r.Presence != heartbeat.Offline:
		case kind == link.Inputs && r.turns.acked < e.Seq,
			kind == link.Messages && r != sender && e.addresses(i) && r.from[sender.index].acked < e.Seq:
			return true
		}
	}
	return false
}

// shedForLaggards replaces old messages with a gap once they crowd the window. Otherwise a
// player who stays connected but acknowledges nothing could stop a sender from reaching the rest.
func (t *Table) shedForLaggards(sender *Seat, now time.Duration) {
	s := &sender.streams[link.Messages]
	if !s.crowded() {
		return
	}
	n := slices.IndexFunc(s.entries, func(e entry) bool {
		return now-e.at < 2*t.grace || t.awaited(sender, link.Messages, &e, true)
	})
	if n < 0 {
		n = len(s.entries)
	}
	if n == 0 || n == 1 && s.entries[0].Gap {
		return
	}
	floor, lost := s.floor, s.entries[n-1]
	sender.freed += s.drop(n)
	sender.shed, s.floor = lost.Seq, floor
	s.entries = slices.Insert(s.entries, 0, entry{link.Entry{Seq: lost.Seq, Gap: true}, lost.at})
}
