package saved

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/scratch"
)

// stepOverhead is more than a step adds to its transaction's frame, beyond its variable.
const stepOverhead = 128

// step is one change that an import makes. A variable that was absent has revision 0.
type step struct {
	next wire.Var
	old  duovar.Var
}

// Import stores the variables that the server lacks, and with overwrite also those that differ. It
// returns how many that were. A project too large for one transaction takes several, and if one is
// refused the earlier ones are undone.
func (p *Project) Import(ctx context.Context, client *duovar.Client, overwrite bool) (int, error) {
	steps, err := p.plan(ctx, client, overwrite)
	if err != nil {
		return 0, err
	}
	var undo []duovar.Op
	for len(undo) < len(steps) {
		rest := steps[len(undo):]
		results, err := client.Txn(ctx, transaction(rest)...)
		if err != nil {
			return 0, takeBack(ctx, client, undo, err)
		}
		for i, result := range results {
			undo = append(undo, rest[i].reverse(result.Rev))
		}
	}
	return len(steps), nil
}

func (p *Project) plan(ctx context.Context, client *duovar.Client, overwrite bool) (steps []step, _ error) {
	stored := map[string]duovar.Var{}
	for _, prefix := range scratch.Prefixes {
		for v, err := range client.List(ctx, cloudvar.SharedPrefix+prefix) {
			if err != nil {
				return nil, err
			}
			stored[v.Name] = v
		}
	}
	total := len(stored)
	for _, v := range p.Variables {
		old, exists := stored[v.Name]
		switch {
		case bytes.Equal(old.Value, v.Value):
			continue
		case exists && !overwrite:
			name := strings.TrimPrefix(v.Name, cloudvar.SharedPrefix)
			return nil, fmt.Errorf("%q is %.40s on the server and %.40s here; pass --overwrite to replace it", name, old.Value, v.Value)
		case !exists:
			total++
		}
		steps = append(steps, step{next: v, old: old})
	}
	if total > max(scratch.MaxVariables, len(stored)) {
		return nil, fmt.Errorf("with those on the server the project would have %d variables, and can have %d; delete some", total, scratch.MaxVariables)
	}
	return steps, nil
}

// transaction returns as many of the first steps as fit in one.
func transaction(steps []step) (ops []duovar.Op) {
	size := stepOverhead
	for _, s := range steps[:min(len(steps), wire.MaxOps)] {
		if size += len(wire.Marshal(&s.next)) + stepOverhead; size > wire.MaxFrame {
			break
		}
		ops = append(ops, duovar.SetOp(s.next.Name, json.RawMessage(s.next.Value), duovar.IfRev(s.old.Rev)))
	}
	return ops
}

// reverse returns what takes back a step, unless somebody has changed the variable since.
func (s step) reverse(rev uint64) duovar.Op {
	if s.old.Rev == 0 {
		return duovar.DeleteOp(s.next.Name, duovar.IfRev(rev))
	}
	return duovar.SetOp(s.next.Name, s.old.Value, duovar.IfRev(rev))
}

func takeBack(ctx context.Context, client *duovar.Client, undo []duovar.Op, cause error) error {
	const partly = "%w; part of the file may be stored, so import it again"
	if _, refused := errors.AsType[*duovar.Error](cause); !refused {
		return fmt.Errorf(partly, cause)
	}
	for _, op := range slices.Backward(undo) {
		if _, err := client.Txn(ctx, op); err != nil && !errors.Is(err, duovar.ErrConflict) {
			return fmt.Errorf(partly, errors.Join(cause, err))
		}
	}
	return cause
}
