package vars

import (
	"fmt"
	"slices"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// txn works out the results of some operations before any touches the store.
type txn struct {
	*Service
	game   string
	viewer cloudvar.Viewer
	now    int64
	drafts []draft
	read   int
}

// draft is a variable as the transaction will leave it.
type draft struct {
	saved, next cloudvar.Var
	written     bool
}

func (t *txn) run(ops []wire.Request) ([]wire.OK, *wire.Error) {
	if len(ops) == 0 || len(ops) > wire.MaxOps {
		return nil, wire.Errorf(wire.CodeBadRequest, "ops must hold 1 to %d requests, not %d", wire.MaxOps, len(ops))
	}
	results, written := make([]wire.OK, len(ops)), make([]int, 0, 1)
	for i := range ops {
		value, err := t.step(&ops[i])
		if err != nil {
			if len(ops) > 1 {
				err.Message = fmt.Sprintf("ops[%d]: %s", i, err.Message)
			}
			return nil, err
		}
		if value != "" {
			results[i].Value = wire.Raw(value)
		}
		// A variable that has been written so far gets its revision at the end.
		if d := t.draft(ops[i].Name); d.written && !d.next.Deleted() {
			written = append(written, i)
		} else if !d.written {
			results[i].Rev = d.next.Rev
		}
	}
	if err := t.checkQuotas(t.game, t.drafts); err != nil {
		return nil, err
	}
	for i := range t.drafts {
		switch d := &t.drafts[i]; {
		case !d.written:
		case d.next.Deleted():
			t.Store.Delete(t.game, d.next.Name)
			d.next.Rev = 0
		default:
			d.next = t.Store.SetUntil(t.game, d.next.Name, d.next.Value, d.next.Expires)
		}
	}
	for _, i := range written {
		results[i].Rev = t.draft(ops[i].Name).next.Rev
	}
	return results, nil
}

func (t *txn) draft(name string) *draft {
	i := slices.IndexFunc(t.drafts, func(d draft) bool { return d.next.Name == name })
	if i < 0 {
		saved, found := t.Store.Get(t.game, name)
		next := saved
		if !found || saved.Expired(t.now) {
			next = cloudvar.Var{Game: t.game, Name: name}
		}
		i, t.drafts = len(t.drafts), append(t.drafts, draft{saved: saved, next: next})
	}
	return &t.drafts[i]
}

// step applies one operation to its draft, and returns the value that it answers with, if any.
func (t *txn) step(op *wire.Request) (string, *wire.Error) {
	if err := t.allow(op); err != nil {
		return "", err
	}
	d := t.draft(op.Name)
	if op.IfRev != nil && uint64(*op.IfRev) != d.next.Rev {
		return "", wire.Errorf(wire.CodeConflict, "%q is at revision %d, not %d: read it and try again", op.Name, d.next.Rev, *op.IfRev)
	}
	switch op.Op {
	case wire.OpGet:
		if t.read += len(d.next.Value); t.read > pageBytes {
			return "", wire.Errorf(wire.CodeTooLarge, "a transaction may read at most %d bytes", pageBytes)
		}
		return d.next.Value, nil
	case wire.OpDelete:
		d.next.Value, d.next.Expires, d.written = "", 0, true
		return "", nil
	case wire.OpSet:
		if len(op.Value) == 0 {
			return "", wire.Errorf(wire.CodeBadRequest, "set needs a value")
		}
		if len(op.Value) > wire.MaxValue {
			return "", wire.Errorf(wire.CodeTooLarge, "a value may be at most %d bytes, not %d: split it", wire.MaxValue, len(op.Value))
		}
		d.next.Expires = 0
		t.write(d, string(op.Value), op)
		return "", nil
	}
	value, err := calculate(op, d.next.Value)
	if err == nil && (op.Op == wire.OpAdd || value != d.next.Value) {
		t.write(d, value, op)
	}
	return value, err
}

func (t *txn) write(d *draft, value string, op *wire.Request) {
	d.next.Value, d.written = value, true
	if op.TTL > 0 {
		d.next.Expires = t.now + int64(op.TTL)
	}
}

func (t *txn) allow(op *wire.Request) *wire.Error {
	if !single(op.Op) {
		return wire.Errorf(wire.CodeBadRequest, "a transaction takes get, set, delete, add and max, not %.40q", op.Op)
	}
	if err := wire.CheckName(op.Name); err != nil {
		return err
	}
	if op.Op != wire.OpGet {
		return t.mayWrite(t.game, t.viewer, op.Name)
	}
	if !t.viewer.Reads(op.Name) {
		return wire.Errorf(wire.CodeForbidden, "%q is private to someone else", op.Name)
	}
	return nil
}
