//go:build linux

package faults

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
)

type verb string

const (
	get  verb = "get"
	set  verb = "set"
	add  verb = "add"
	swap verb = "set if_rev"
)

type request struct {
	verb  verb
	name  string
	value int64
	ifRev uint64
}

type answer struct {
	value    int64
	rev      uint64
	conflict bool
	// maybe is a write that was not answered. It never returns, so it can take effect at any later time, or after all else.
	maybe bool
}

// register is one variable. After a write that was not answered, rev is only the least that it can be.
type register struct {
	value  int64
	rev    uint64
	unseen bool
}

// step says whether a variable can give this answer, and what it then holds.
func (r register) step(in request, out answer) (bool, register) {
	switch in.verb {
	case get:
		return out.value == r.value && (out.rev == r.rev || r.unseen && out.rev > r.rev), register{value: r.value, rev: out.rev}
	case swap:
		if r.unseen || r.rev != in.ifRev { // nobody can name a revision that nobody has seen
			return out.conflict || out.maybe, r
		}
	case add:
		in.value += r.value
	}
	if out.maybe {
		return true, register{in.value, r.rev + 1, true}
	}
	return !out.conflict && out.rev > r.rev && (in.verb != add || out.value == in.value), register{value: in.value, rev: out.rev}
}

var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byName := map[string][]porcupine.Operation{}
		for _, op := range history {
			name := op.Input.(request).name
			byName[name] = append(byName[name], op)
		}
		return slices.Collect(maps.Values(byName))
	},
	Init: func() any { return register{} },
	Step: func(state, in, out any) (bool, any) { return state.(register).step(in.(request), out.(answer)) },
}

func operation(in request, out answer, call, end int64) porcupine.Operation {
	if out.maybe {
		end = math.MaxInt64
	}
	return porcupine.Operation{Input: in, Output: out, Call: call, Return: end}
}

func TestTheModelRejectsBrokenPromises(t *testing.T) {
	type call struct {
		request
		answer
	}
	first := call{request{verb: set, value: 1}, answer{rev: 5}}
	unanswered := call{request{verb: add, value: 1}, answer{maybe: true}}
	reads := func(value int64, rev uint64) call { return call{request{verb: get}, answer{value: value, rev: rev}} }
	for name, test := range map[string]struct {
		calls []call
		legal bool
	}{
		"an unanswered write is lost":    {[]call{first, unanswered, reads(1, 5)}, true},
		"an unanswered write comes late": {[]call{first, unanswered, reads(1, 5), reads(2, 9)}, true},
		"a write is applied twice":       {[]call{first, unanswered, reads(3, 9)}, false},
		"an answered write is lost":      {[]call{first, reads(0, 0)}, false},
		"a read goes back":               {[]call{first, unanswered, reads(2, 9), reads(1, 5)}, false},
		"a revision is repeated":         {[]call{first, first}, false},
		"a stale condition holds":        {[]call{first, {request{verb: swap, ifRev: 4}, answer{rev: 6}}}, false},
		"a right condition fails":        {[]call{first, {request{verb: swap, ifRev: 5}, answer{conflict: true}}}, false},
	} {
		var history []porcupine.Operation
		for i, c := range test.calls {
			history = append(history, operation(c.request, c.answer, int64(2*i), int64(2*i+1)))
		}
		if porcupine.CheckOperations(registers, history) != test.legal {
			t.Errorf("%s: legal should be %v", name, test.legal)
		}
	}
}
