package relay

import (
	"cmp"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

const (
	// numberingJump is how far a seat's numbers leap when nobody knows where they had got to.
	numberingJump = 1 << 20
	// markEvery is how often the owner is told a seat's number, which keeps it within a jump of the truth.
	markEvery = numberingJump / 4
	// lastSeq leaves room to count and to jump without wrapping around.
	lastSeq = 1<<32 - 4*numberingJump
)

// Seat is one player's place at a table.
type Seat struct {
	link.Seat
	table *Table
	index int

	streams [link.Streams]stream
	// from has this seat's progress through each seat's messages, and turns through the lockstep turns.
	from  []mark
	turns mark
	// done says that the connection last served here wants no more of the match. A newer one may have overtaken its leaving.
	done bool

	// The rest is about a client at this gateway. served is the generation of the latest.
	client Client
	served uint64
	// counts says that the client numbers and keeps its messages, and next is its next number.
	counts bool
	next   uint32
	// acks says that the client acknowledges messages. One that does not has whatever was written to it.
	acks bool
	// cutOff says that the last client was counting, and may have lost messages on the way here.
	cutOff bool
	// behind says that a client resumed here on its own count, and may have used numbers that it never sent again.
	behind bool
	// shed is the number up to which the seat's messages were given up for a laggard.
	shed uint32
	// unacked and freed weigh what was delivered to the client, and acknowledged to it, since its last beat.
	unacked, freed int
	reportedAt     time.Duration
	lockstep
}

type mark struct {
	given, acked uint32
	// told is the presence of the sender that this seat last heard of, and toldLeft that the sender has left.
	told     heartbeat.Presence
	toldLeft bool
}

// Resume is what a client knows about a match when it takes its seat.
type Resume struct {
	// Generation is the connection's, while the match plays. The table may already have heard of a newer one.
	Generation uint64
	// Fresh says that the player has had no part in the match so far.
	Fresh bool
	// Inherited says that an earlier run of the client may have played in the match.
	Inherited bool
	// Careful says that the client will acknowledge what it receives and keep what it sends.
	Careful bool
	// These are as in the hello request, and nil if it had none.
	Seen       []wire.Count
	Sent, Turn *wire.Count
}

// Table returns the table that the seat is at.
func (s *Seat) Table() *Table { return s.table }

func (s *Seat) out() bool { return s.table.empty>>s.index&1 == 1 }

// hosted reports whether this gateway speaks for the seat.
func (s *Seat) hosted() bool { return s.served == s.Generation && s.Gateway == s.table.host.ID() }

// Attach seats a client. announce must write the matched event, with the number that the client's
// messages count from. Then come the things that the client has missed.
func (s *Seat) Attach(client Client, presence heartbeat.Presence, resume Resume, announce func(sent uint32)) {
	t, messages := s.table, &s.streams[link.Messages]
	knows := resume.Fresh || s.served >= s.Since && s.served > 0
	var gapAt uint32
	switch {
	case t.over:
	case resume.Sent != nil && resume.Inherited && *resume.Sent > wire.Count(messages.last):
		// The client cannot vouch for what an earlier page sent. Those who have it all never see this gap.
		gapAt = uint32(min(*resume.Sent, lastSeq))
		s.next = gapAt + 1
	case resume.Sent != nil:
		s.next = uint32(min(*resume.Sent, lastSeq)) + 1
		if !resume.Inherited { // what an earlier page sent may still be owed to someone
			messages.skipTo(s.next - 1)
		}
	case !knows || s.behind:
		gapAt = min(max(s.Sent, messages.last), lastSeq) + numberingJump
		s.next = gapAt + 1
	case s.cutOff && !resume.Fresh:
		gapAt = messages.last + 1
		s.next = gapAt + 1
	default:
		s.next = messages.last + 1
	}
	s.behind = resume.Sent != nil && (s.behind || !knows)
	s.served, s.counts, s.cutOff, s.done = cmp.Or(resume.Generation, s.Generation), resume.Careful, false, false
	if s.served == s.Generation {
		s.Presence = presence
	}
	s.acks = resume.Careful || resume.Seen != nil
	s.resumeTurns(resume, knows)
	announce(s.next - 1)

	for i := range s.from {
		m := &s.from[i]
		*m = mark{given: m.acked, acked: m.acked}
		if i < len(resume.Seen) && i != s.index {
			seen := uint32(min(resume.Seen[i], 1<<32-1))
			if seen < m.acked {
				client.Tell(&wire.Gap{From: i, Seq: m.acked})
			}
			m.given = max(seen, m.acked)
			m.acked = m.given
		}
	}
	s.client = client
	if gapAt > 0 {
		s.publish(link.Messages, link.Entry{Seq: gapAt, Gap: true})
		client.Submit(link.Intent{Kind: link.Status})
	}
	t.refresh()
	s.report()
	t.greet(resume.Fresh)
}

// Detach notes that the seat's client is gone. clean says that all it sent has arrived.
func (s *Seat) Detach(clean bool) {
	s.client, s.cutOff = nil, s.counts && !clean
	s.table.usedAt = s.table.host.Now()
}

// Abandon notes that the player wants nothing more from this match.
func (s *Seat) Abandon() {
	s.Detach(true)
	s.done = true
	s.table.trim()
}

// LastSent is the number of the seat's last message.
func (s *Seat) LastSent() uint32 { return s.streams[link.Messages].last }

// SetPresence tells the other seats how this one's connection is judged.
func (s *Seat) SetPresence(presence heartbeat.Presence) {
	if s.Presence != presence && s.served == s.Generation {
		s.Presence = presence
		s.table.refresh()
		s.report()
	}
}

// Beat fills in what a beat tells the client that it need not keep.
func (s *Seat) Beat(beat *wire.Beat) {
	s.unacked, s.freed = 0, 0
	if s.counts {
		beat.Acked, beat.Turn = max(s.streams[link.Messages].floor, s.shed), s.streams[link.Inputs].floor
	}
}

// Acknowledge takes what a client's beat says that it has.
func (s *Seat) Acknowledge(seen []wire.Count, turn *wire.Count) {
	s.acks = s.acks || seen != nil
	advanced := false
	for i, seq := range seen[:min(len(seen), len(s.from))] {
		advanced = s.from[i].acknowledge(seq) || advanced
	}
	if turn != nil {
		s.acksTurns = true
		advanced = s.turns.acknowledge(*turn) || advanced
	}
	if advanced {
		s.table.trim()
		s.report()
	}
}

func (m *mark) acknowledge(seq wire.Count) bool {
	old := m.acked
	m.acked = max(old, uint32(min(seq, wire.Count(m.given))))
	return m.acked > old
}

func (s *Seat) tick() {
	for i := range s.from {
		if sender := &s.table.seats[i]; sender != s && s.from[i].given < sender.LastSent() {
			s.catchUp()
			s.table.trim()
			break
		}
	}
	s.tickTurns()
}
