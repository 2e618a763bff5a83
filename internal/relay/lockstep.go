package relay

import (
	"bytes"
	"slices"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
)

const (
	// waitNotice is how long a turn is held up before the players hear whom they wait for.
	waitNotice = time.Second
	// turnsAtOnce bounds one step, whatever turns clients claim to be at. The next tick goes on.
	turnsAtOnce = 256
)

// lockstep is a client's part in assembling turns. Every gateway assembles the same ones from the seats' input streams.
type lockstep struct {
	acksTurns bool
	// inputsKnown says that the input stream here reaches as far as the client's.
	inputsKnown bool
	toldDesync  bool
	// reportedEmpty is the number of empty seats for which the owner knows this seat's turn.
	reportedEmpty int
	// stuck times the first incomplete turn, and pinning the first that this seat has not acknowledged.
	stuck, pinning stopwatch
}

// stopwatch counts the ticks spent on one turn.
type stopwatch struct {
	turn    uint32
	elapsed time.Duration
}

func (w *stopwatch) tick(turn uint32) time.Duration {
	if w.turn != turn {
		*w = stopwatch{turn: turn}
	}
	w.elapsed += heartbeat.Tick
	return w.elapsed
}

func (s *Seat) resumeTurns(resume Resume, knows bool) {
	s.inputsKnown = resume.Fresh || knows && s.inputsKnown
	s.acksTurns = resume.Careful || resume.Turn != nil
	s.reportedEmpty = 0
	if resume.Turn != nil {
		s.turns.acked = max(s.turns.acked, uint32(min(*resume.Turn, lastSeq)))
	}
	s.turns.given = s.turns.acked
}

// Input takes a client's input for a turn.
func (s *Seat) Input(turn wire.Count, data []byte, hash string) *wire.Error {
	inputs := &s.streams[link.Inputs]
	if !s.inputsKnown && turn <= wire.Count(s.turns.given) {
		// A client that resumes starts with the oldest input that some seat may lack, which may be its own seat.
		inputs.skipTo(uint32(turn))
		s.inputsKnown = true
	}
	switch next := wire.Count(inputs.last); {
	case turn > next:
		return wire.Errorf(wire.CodeBadRequest, "inputs go in order: send turn %d next", next)
	case turn < next: // sent again after a reconnect
	case len(data) > wire.MaxValue/len(s.from):
		return wire.Errorf(wire.CodeTooLarge, "an input may be at most %d bytes at this table", wire.MaxValue/len(s.from))
	case !inputs.fits(data):
		return errBacklog()
	default:
		s.publish(link.Inputs, link.Entry{Seq: uint32(turn) + 1, Data: bytes.Clone(data), Hash: hash})
	}
	return nil
}

// undecided reports whether a seat has left and the turn to drop it from is not yet agreed.
func (t *Table) undecided() bool {
	return slices.ContainsFunc(t.seats, func(s Seat) bool { return s.Left != "" && s.DroppedFrom == nil })
}

// reportTurns tells the owner how far this client got, so that it can choose the turn to drop an empty seat from.
func (s *Seat) reportTurns() {
	t, empty := s.table, 0
	for i := range t.seats {
		if t.seats[i].Left != "" {
			empty++
		}
	}
	if empty > s.reportedEmpty && !t.over && t.undecided() {
		s.reportedEmpty = empty
		s.client.Submit(link.Intent{Kind: link.Played, Empty: empty, Turns: s.turns.given})
	}
}

func (s *Seat) droppedAt(turn uint32) bool { return s.DroppedFrom != nil && turn >= *s.DroppedFrom }

func (s *Seat) owes(turn uint32) bool {
	return !s.droppedAt(turn) && s.streams[link.Inputs].last <= turn
}

// owing returns the seats whose input for a turn has not arrived.
func (t *Table) owing(turn uint32) []int {
	var seats []int
	for i := range t.seats {
		if t.seats[i].owes(turn) {
			seats = append(seats, i)
		}
	}
	return seats
}

// playTurns gives the client every turn that is complete.
func (s *Seat) playTurns() {
	t := s.table
	for range turnsAtOnce {
		if s.out() || s.owes(s.turns.given) || t.owing(s.turns.given) != nil || t.undecided() || s.client.Congested() {
			return
		}
		turn, hashes, agreed := t.assemble(s.turns.given)
		if !agreed && !s.toldDesync {
			s.toldDesync = true
			s.client.Tell(&wire.Desync{Turn: turn.Turn, Hashes: hashes})
		}
		s.client.Tell(turn)
		heaviest := 0
		for _, input := range turn.Inputs {
			heaviest = max(heaviest, weigh(input))
		}
		s.unacked += heaviest
		if s.turns.given++; !s.acksTurns {
			s.turns.acked = s.turns.given
		}
		s.hurry()
	}
}

// assemble returns a turn and its hashes, and whether the seats can still be in step.
func (t *Table) assemble(number uint32) (turn *wire.Turn, hashes []string, agreed bool) {
	turn = &wire.Turn{Turn: number, Inputs: make([]wire.Raw, len(t.seats))}
	hashes, agreed = make([]string, len(t.seats)), true
	first := ""
	for i := range t.seats {
		s := &t.seats[i]
		switch input := s.streams[link.Inputs].after(number); {
		case s.droppedAt(number):
			turn.Dropped = append(turn.Dropped, i)
		case len(input) == 0 || input[0].Seq != number+1:
			agreed = false // every copy was lost, and another seat may have played it
		default:
			turn.Inputs[i], hashes[i] = input[0].Data, input[0].Hash
			if first == "" {
				first = hashes[i]
			}
			agreed = agreed && (hashes[i] == "" || hashes[i] == first)
		}
	}
	return turn, hashes, agreed
}

// tickTurns tells a client whom it waits for, or the owner that all have waited for it too long.
// It goes by the inputs that have arrived, never by the turn that a client says it is at.
func (s *Seat) tickTurns() {
	t := s.table
	// Turns before first are complete, and some seat is ready for those before last.
	first, last, started, seated, crowded := uint32(lastSeq), uint32(0), 0, 0, false
	for i := range t.seats {
		if inputs := &t.seats[i].streams[link.Inputs]; t.seats[i].Left == "" {
			first, last = min(first, inputs.last), max(last, inputs.last)
			seated, started, crowded = seated+1, started+int(min(inputs.last, 1)), crowded || inputs.crowded()
		}
	}
	if last == 0 || t.over || t.undecided() {
		return
	}
	s.playTurns()
	var held time.Duration
	if first < last {
		stuck := s.stuck.tick(first)
		if stuck == waitNotice && first >= s.turns.given {
			s.client.Tell(&wire.Waiting{Turn: first, Seats: t.owing(first)})
		}
		// One player's inputs alone do not make a match lockstep, or anyone could have an opponent thrown out.
		own := &s.streams[link.Inputs]
		if agreed := own.last > 0 || 2*started > seated; agreed && own.last == first && !own.crowded() {
			held = stuck
		}
	}
	// A seat that does not acknowledge turns fills the others' windows, and so stops them as surely.
	if crowded && s.turns.acked < first {
		held = max(held, s.pinning.tick(s.turns.acked))
	}
	if t.turnTimeout == 0 || held < t.turnTimeout {
		return
	}
	s.stuck.elapsed, s.pinning.elapsed = waitNotice, 0
	if own := &s.streams[link.Inputs]; !s.inputsKnown && own.last < s.turns.given {
		own.skipTo(s.turns.given) // the client resumed with nothing to send again, so all have those inputs
	} else {
		s.client.Submit(link.Intent{Kind: link.Stalled})
	}
}
