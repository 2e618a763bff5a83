package duovar

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/duovar/duovar/clients/wire"
)

// Turn is one complete lockstep turn, the same for every seat.
type Turn struct {
	Number int
	// Inputs are by seat. Those of Dropped seats, and of the first InputDelay turns, are null.
	Inputs  []json.RawMessage
	Dropped []int
}

type lockstep struct {
	// submitted and played count turns from 0.
	submitted, played uint32
	// inputs are the frames of the latest submitted turns, kept until every seat has them.
	inputs [][]byte
	// turns are complete but not yet played. There are few, since each needs this player's input.
	turns  []*wire.Turn
	desync *wire.Desync
}

// Step plays one lockstep turn: it submits input for the turn InputDelay ahead, and returns the next
// complete turn. hash, unless empty, describes the game's state now; if seats disagree, one later
// Step returns [ErrDesync]. Call Step from one goroutine. After an error, the next call waits for
// the same turn, and any input already submitted stands.
func (m *Match) Step(ctx context.Context, input any, hash string) (Turn, error) {
	data, err := toJSON(input)
	if err = cmp.Or(err, checkSize(len(data), wire.MaxValue/len(m.Players)), checkSize(len(hash), wire.MaxLabel)); err != nil {
		return Turn{}, err
	}
	c := m.c
	c.mu.Lock()
	defer c.mu.Unlock()
	for ahead := m.played + uint32(m.InputDelay); m.submitted <= ahead && m.err == nil; m.submitted++ {
		r := &wire.Request{Op: wire.OpInput, Turn: new(wire.Count(m.submitted)), Data: wire.Raw("null")}
		if m.submitted == ahead {
			r.Data, r.Hash = data, hash
		}
		frame, err := encode(r, nil)
		if err != nil {
			return Turn{}, err
		}
		m.inputs = append(m.inputs, frame)
		m.transmit(outgoing{frame: frame})
	}

	err = c.await(ctx, func() bool { return len(m.turns) > 0 || m.desync != nil || m.err != nil })
	if e := m.desync; e != nil {
		m.desync = nil
		return Turn{}, fmt.Errorf("%w: the hashes sent for turn %d are %q", ErrDesync, e.Turn, e.Hashes)
	}
	if len(m.turns) == 0 {
		return Turn{}, cmp.Or(m.err, err)
	}
	turn := m.turns[0]
	m.turns = m.turns[1:]
	m.played++
	return Turn{int(turn.Turn), rawMessages(turn.Inputs), turn.Dropped}, nil
}

func (m *Match) onTurn(e *wire.Turn) {
	if e.Turn == m.played+uint32(len(m.turns)) {
		m.turns = append(m.turns, e)
	}
}

func (m *Match) resendInputs() {
	for _, frame := range m.inputs {
		m.transmit(outgoing{frame: frame})
	}
}

// forgetInputs keeps those from turn on.
func (m *Match) forgetInputs(turn uint32) {
	keep := int(m.submitted - min(turn, m.submitted))
	m.inputs = m.inputs[max(0, len(m.inputs)-keep):]
}
