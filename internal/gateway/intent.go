package gateway

import (
	"slices"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

const (
	// A connection may have this many intents, and about this many bytes of them, with the owner.
	maxPending      = wire.MaxUnanswered
	maxPendingBytes = 256 << 10
)

// intents are those that the owner has not answered, oldest first.
type intents struct {
	pending      []pending
	pendingBytes int
	lastSeq      uint64
	// blocking and reading count the pending intents with blocks and reads.
	blocking, reading int
}

type pending struct {
	link.Intent
	// outbox is the number of the one in which it was last sent.
	outbox uint64
	// blocks says that later requests that the gateway serves itself must wait, to take effect in order.
	blocks bool
	// reads says that the answer, or the news for others, may be large, and joins that it may reveal a wrong guess.
	reads, joins bool
	// places says that it asks for a place, which can be lost in the very words of the last.
	places bool
	// id is that of a request for which the gateway itself says ok.
	id wire.Raw
	// A page is for one round of one watch.
	watch *watch
	round int
}

// submit numbers an intent, adds what the gateway knows of the player, and sends it.
func (s *Session) submit(in link.Intent, p pending) {
	if n := len(s.pending); n > 0 && s.pending[n-1].Kind.Ends() {
		return
	}
	s.lastSeq++
	in.Conn, in.Seq, in.Presence = s.id, s.lastSeq, s.presence
	if in.Kind.Ends() || in.Kind == link.Status {
		in.Silent = s.pulse.Silent(s.g.now)
	}
	if s.playing() {
		in.Match, in.Sent = s.match, s.seat.LastSent()
	}
	p.Intent = in
	s.pending = append(s.pending, p)
	s.weigh(&p, 1)
	s.transmit(&s.pending[len(s.pending)-1])
}

func (s *Session) weigh(p *pending, sign int) {
	s.pendingBytes += sign * (len(p.Frame) + len(p.Parting))
	if p.blocks {
		s.blocking += sign
	}
	if p.reads {
		s.reading += sign
	}
}

func (s *Session) transmit(p *pending) {
	p.outbox = s.g.outbox.number
	in := p.Intent
	in.Done = s.pending[0].Seq - 1
	if in.Kind == link.Hello && s.closed {
		who := *in.Who
		who.Gone, in.Who = true, &who
	}
	s.g.outbox.intents = append(s.g.outbox.intents, in)
	s.g.wake()
}

// repeatLost sends all pending intents again if the owner has read past the oldest without answering it.
// Going by that, and not by time, adds no load to an owner that is merely slow.
func (s *Session) repeatLost() {
	if len(s.pending) > 0 && s.g.owner.through > s.pending[0].outbox+packetsPerOutbox {
		s.repeat()
	}
}

func (s *Session) repeat() {
	for i := range s.pending {
		s.transmit(&s.pending[i])
	}
}

// resync recovers from mail that may have been lost.
func (s *Session) resync() {
	s.repeat()
	// A Sync that is pending will do, as its answer is yet to be written or will be written again.
	if s.who.Player != "" && !s.awaitsSync() {
		s.submit(link.Intent{Kind: link.Sync, Who: new(s.who)}, pending{})
	}
	s.restartWatches()
	s.advance()
}

func (s *Session) awaitsSync() bool {
	return slices.ContainsFunc(s.pending, func(p pending) bool { return p.Kind == link.Sync })
}

// settle takes the answer to the oldest pending intent. Others come again, in order.
func (s *Session) settle(note *link.Note) {
	if len(s.pending) == 0 || s.pending[0].Seq != note.Seq {
		return
	}
	p := s.pending[0]
	s.pending[0], s.pending = pending{}, s.pending[1:]
	if len(s.pending) == 0 {
		s.pending = nil
	}
	s.weigh(&p, -1)
	if p.reads {
		s.chargeRead(note)
	}
	if note.Refusal != "" {
		s.g.refusals[note.Refusal]++
	}
	if p.places {
		s.notice = "" // the old one may have been repeated since the request went out
	}
	if p.joins && note.Refusal == wire.CodeNotFound {
		s.chargeGuess()
	}
	switch {
	case p.Kind == link.Hello:
		s.hello = nil
		s.confirm(p.id)
		s.judge()
	case p.watch != nil:
		s.takePage(p.watch, p.round, note)
	case note.Frame != nil:
		s.say(note.Frame)
	}
}
