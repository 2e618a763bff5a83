package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
)

// table is all that was really sent in a match.
type table struct {
	players []string
	sent    [][]*message // by seat; a message's data is its index
	// abandoned marks the seats whose page has closed, with its copies and its count of what it had seen.
	abandoned []bool
	lockstep  bool
	// elsewhere says that the match is played on a game server.
	elsewhere bool
}

type message struct {
	to int // or everyone
	at time.Duration
	// reached says that the server surely had it. One that is doubtful may have died with its page, unknown to all.
	reached, doubtful bool
}

const everyone = -1

// seat is one page's view of a match.
type seat struct {
	*table
	match  string
	index  int
	others []other
	turns  turns
}

type other struct {
	next     int // the index of the next message, or -1 after a reload
	seq      uint32
	gap      bool // since the last message
	presence string
	left     bool
}

func (a *actor) sit(e *wire.Matched) {
	s := a.sim
	t := s.tables[e.Match]
	if t == nil {
		n := len(e.Players)
		t = &table{players: e.Players, sent: make([][]*message, n), abandoned: make([]bool, n)}
		t.elsewhere = e.Server != nil
		t.lockstep, s.tables[e.Match] = !t.elsewhere && s.chance(s.habits.lockstep), t
	}
	isNew := a.seat == nil
	if isNew {
		a.seat = &seat{table: t, match: e.Match, index: e.Seat, others: make([]other, len(e.Players))}
		// An earlier page may have been sent messages, even one that never saw the match start.
		t.abandoned[e.Seat] = t.abandoned[e.Seat] || e.Resumed && a.pages > 0
	}
	for i := range a.seat.others {
		if o := &a.seat.others[i]; isNew && t.abandoned[e.Seat] {
			*o = other{next: -1, presence: heartbeat.Present.String()}
		} else if isNew || e.Resumed {
			o.presence = heartbeat.Present.String()
		}
	}
	if isNew {
		a.startTurns(e.InputDelay)
	}
}

func (st *seat) abandon(unacknowledged int) {
	st.abandoned[st.index] = true
	sent := st.sent[st.index]
	for _, m := range sent[max(0, len(sent)-unacknowledged):] {
		m.doubtful = !m.reached
	}
}

func (a *actor) playMatch() {
	s, st := a.sim, a.seat
	switch n := s.random.IntN(30); {
	case a.awaits(wire.OpLeave): // what follows a leave need not arrive
	case n < 2:
		a.move(wire.Request{Op: wire.OpLeave, Match: st.match})
	case n < 6:
		a.move(wire.Request{Op: wire.OpRematch, Match: st.match})
	case n == 6:
		a.move(wire.Request{Op: wire.OpQueue})
	case !st.elsewhere:
		for range pick(s, 1, 1, 3) {
			a.send()
		}
	}
}

func (a *actor) send() {
	s, st := a.sim, a.seat
	m := &message{to: everyone, at: s.Now()}
	data := strconv.AppendInt(nil, int64(len(st.sent[st.index])), 10)
	st.sent[st.index] = append(st.sent[st.index], m)
	switch to := s.random.IntN(2 * len(st.players)); {
	case to == st.index:
		a.SendBinary(data)
	case to < len(st.players):
		m.to = to
		a.Send(data, new(wire.Count(to)))
	default:
		a.Send(data, nil)
	}
	s.trace(a.name, "> message %s to seat %d", data, m.to)
	s.After(2*fairDelay, func() { m.reached = s.quiet() && a.seat == st && a.steady(prompt) })
}

func (a *actor) heardInMatch(event wire.Event) {
	s, st := a.sim, a.seat
	if st == nil {
		// After lost mail a rematch can come early. It names its match, and is repeated.
		if name := event.Ev(); name != "beat" && name != "rematch" && a.ending == "" {
			s.broke(Delivered, "%s got %s outside a match", a.name, name)
		}
		return
	}
	switch e := event.(type) {
	case *wire.Message:
		a.received(e)
	case *wire.Gap:
		st.others[e.From].gap = true
		saved, sender := s.ledger.matches[st.match], s.byID[st.players[e.From]]
		onePage := sender.openedAt > 0 && sender.openedAt < saved.createdAt && !sender.strayHello
		if !st.abandoned[st.index] && onePage && saved.State == "playing" && saved.Seats[e.From].Left == "" {
			s.broke(Delivered, "%s was told of a gap from seat %d, though a copy of each message exists", a.name, e.From)
		}
	case *wire.Presence:
		st.others[e.Seat].presence = e.State
	case *wire.Left:
		if st.others[e.Seat].left = true; e.Reason == wire.ReasonLeft {
			a.checkNoneMissed(e.Seat, len(st.sent[e.Seat]), "that its sender had left")
		}
	case *wire.Turn:
		if !st.turns.lost {
			a.turnCame(e)
		}
	case *wire.Desync:
		// A leaver's inputs can be lost with a node, and this is how that is told.
		leaver := slices.ContainsFunc(st.players, func(id string) bool { return s.ledger.places[id].match != st.match })
		if !st.turns.lost && (s.quiet() || !leaver) {
			s.broke(Delivered, "%s was told of a desync, though all hashes are equal", a.name)
		}
		st.turns.lost, a.excused = true, true
	}
}

func (a *actor) received(e *wire.Message) {
	s, st := a.sim, a.seat
	from := &st.others[e.From]
	index, err := strconv.Atoi(string(e.Data))
	switch {
	case err != nil || index >= len(st.sent[e.From]) || e.From == st.index:
		s.broke(Isolated, "%s got message %s, which seat %d never sent it", a.name, e.Data, e.From)
	case !st.sent[e.From][index].isFor(st.index):
		s.broke(Isolated, "%s got message %d of seat %d, which was for another", a.name, index, e.From)
	case index < from.next || e.Seq <= from.seq:
		s.broke(Delivered, "%s got message %d of seat %d twice or out of order", a.name, index, e.From)
	case from.left && !st.abandoned[st.index]: // a reloaded page may be sent again what the last one had
		s.broke(Delivered, "%s got message %d of seat %d after the news that it had left", a.name, index, e.From)
	default:
		a.checkNoneMissed(e.From, index, "a later one")
		from.next, from.seq, from.gap = index+1, e.Seq, false
		s.outcome.Messages++
	}
}

func (m *message) isFor(seat int) bool { return m.to == everyone || m.to == seat }

// checkNoneMissed fails if a seat's messages before end have neither come nor been reported lost.
func (a *actor) checkNoneMissed(seat, end int, instead string) {
	st := a.seat
	from := st.others[seat]
	if from.next < 0 || from.gap || from.next >= end {
		return
	}
	// What was sent before this page opened may have gone to the last one.
	owed := func(m *message) bool { return m.isFor(st.index) && !m.doubtful && m.at >= a.openedAt }
	if i := slices.IndexFunc(st.sent[seat][from.next:end], owed); i >= 0 {
		a.sim.broke(Delivered, "%s got neither message %d of seat %d nor a gap, but %s", a.name, from.next+i, seat, instead)
	}
}

func (a *actor) ended(e *wire.Ended) {
	st := a.seat
	if st == nil || st.match != e.Match {
		return
	}
	for seat, id := range st.players {
		// Only a sender whose leaving ended the match has surely had all its messages taken.
		left := notice{Place: wire.PlaceMatch, Reason: wire.ReasonLeft, Match: e.Match}
		if e.Reason == wire.ReasonOpponentLeft && a.sim.ledger.notices[id] == left {
			a.checkNoneMissed(seat, len(st.sent[seat]), "the end of the match")
		}
	}
	a.seat = nil
}

// checkOthers compares a steady player's view of each other seat with the truth.
func (a *actor) checkOthers() {
	s, st := a.sim, a.seat
	saved := s.ledger.matches[st.match]
	for seat, id := range st.players {
		b, view := s.byID[id], st.others[seat]
		if b == a || saved.State != "playing" || s.Now()-s.ledger.movedAt[id] < prompt {
			continue
		}
		want := heartbeat.Present
		if b.hidden {
			want = heartbeat.Away
		}
		switch left := saved.Seats[seat].Left != ""; {
		case left && !view.left && s.Now()-s.ledger.movedAt[id] < settling: // the news waits for lost messages
		case left != view.left:
			s.broke(OnePlace, "%s does not know whether %s has left", a.name, b.name)
		case left:
		case b.silent && s.Now()-b.since > silenceReported && view.presence != heartbeat.Offline.String():
			s.broke(FairTimeouts, "%s has not been told that %s fell silent at %.3fs", a.name, b.name, b.since.Seconds())
		case !b.steady(settling):
		case view.presence != want.String():
			s.broke(FairTimeouts, "%s believes that %s is %s, not %v", a.name, b.name, view.presence, want)
		default:
			recent := slices.IndexFunc(st.sent[seat], func(m *message) bool { return s.Now()-m.at < prompt })
			if recent < 0 {
				recent = len(st.sent[seat])
			}
			a.checkNoneMissed(seat, recent, "nothing, for a long time")
		}
	}
}
