package duovar

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// Var is a variable's value at one revision, or in a watch its deletion.
type Var struct {
	Name string `json:"name"`
	// Value is the JSON as it was written: no number passes through a float.
	Value   json.RawMessage `json:"value,omitempty"`
	Rev     uint64          `json:"rev,omitempty"`
	Deleted bool            `json:"deleted,omitempty"`
}

// Decode unmarshals the value into target.
func (v Var) Decode(target any) error { return json.Unmarshal(v.Value, target) }

func varOf(v *wire.Var) Var { return Var{v.Name, json.RawMessage(v.Value), v.Rev, v.Deleted} }

// Op is one step of a [Client.Txn].
type Op struct {
	request wire.Request
	err     error
}

// VarOption adds a condition or an expiry to a step.
type VarOption func(*Op)

// IfRev refuses with [ErrConflict] unless the variable is at this revision. 0 means absent.
func IfRev(rev uint64) VarOption { return func(op *Op) { op.request.IfRev = new(wire.Count(rev)) } }

// TTL deletes the variable this long after the write.
func TTL(d time.Duration) VarOption {
	return func(op *Op) {
		if d < time.Millisecond {
			op.err = wire.Errorf(wire.CodeBadRequest, "a TTL must be at least 1ms, not %v", d)
		}
		op.request.TTL = wire.Count(d.Milliseconds())
	}
}

func newOp(request wire.Request, err error, with []VarOption) Op {
	op := Op{request, err}
	for _, apply := range with {
		apply(&op)
	}
	return op
}

// GetOp reads a variable. One that is absent gives a Var without a Value.
func GetOp(name string, with ...VarOption) Op {
	return newOp(wire.Request{Op: wire.OpGet, Name: name}, nil, with)
}

// SetOp is the step for [Client.Set].
func SetOp(name string, value any, with ...VarOption) Op {
	text, err := toJSON(value)
	return newOp(wire.Request{Op: wire.OpSet, Name: name, Value: text}, err, with)
}

// DeleteOp is the step for [Client.Delete].
func DeleteOp(name string, with ...VarOption) Op {
	return newOp(wire.Request{Op: wire.OpDelete, Name: name}, nil, with)
}

// AddOp is the step for [Client.Add].
func AddOp(name string, by any, with ...VarOption) Op {
	text, err := toJSON(by)
	return newOp(wire.Request{Op: wire.OpAdd, Name: name, By: text}, err, with)
}

// MaxOp is the step for [Client.Max].
func MaxOp(name string, value any, with ...VarOption) Op {
	op := SetOp(name, value, with...)
	op.request.Op = wire.OpMax
	return op
}

func (op Op) result(answer *wire.OK) Var {
	v := Var{op.request.Name, json.RawMessage(answer.Value), answer.Rev, op.request.Op == wire.OpDelete}
	if op.request.Op == wire.OpSet {
		v.Value = json.RawMessage(op.request.Value)
	}
	return v
}

func (c *Client) do(ctx context.Context, op Op) (Var, error) {
	answer, err := c.request(ctx, &op.request, op.err)
	if err != nil {
		return Var{}, err
	}
	return op.result(answer), nil
}

// Get reads a variable, or returns [ErrNotFound].
func (c *Client) Get(ctx context.Context, name string) (Var, error) { return c.do(ctx, GetOp(name)) }

// Set stores value as JSON; a [json.RawMessage] is stored as it is. Like every change, it is on disk
// when the call returns, and applied once however often the connection drops meanwhile.
func (c *Client) Set(ctx context.Context, name string, value any, with ...VarOption) (Var, error) {
	return c.do(ctx, SetOp(name, value, with...))
}

// Delete removes a variable, if it exists.
func (c *Client) Delete(ctx context.Context, name string, with ...VarOption) error {
	_, err := c.do(ctx, DeleteOp(name, with...))
	return err
}

// Add adds a number of any Go type, or a [json.Number], and returns the sum. Absent counts as 0.
func (c *Client) Add(ctx context.Context, name string, by any, with ...VarOption) (Var, error) {
	return c.do(ctx, AddOp(name, by, with...))
}

// Max keeps the higher of a number and the stored one, and returns it.
func (c *Client) Max(ctx context.Context, name string, value any, with ...VarOption) (Var, error) {
	return c.do(ctx, MaxOp(name, value, with...))
}

// Txn applies all steps or none, and returns a result for each. Each Rev is the one after all steps.
func (c *Client) Txn(ctx context.Context, ops ...Op) ([]Var, error) {
	txn := &wire.Request{Op: wire.OpTxn, Ops: make([]wire.Request, len(ops))}
	var err error
	for i, op := range ops {
		txn.Ops[i], err = op.request, cmp.Or(err, op.err)
	}
	answer, err := c.request(ctx, txn, err)
	if err != nil {
		return nil, err
	}
	results := make([]Var, min(len(ops), len(answer.Results)))
	for i := range results {
		results[i] = ops[i].result(&answer.Results[i])
	}
	return results, nil
}

// List yields the variables whose names start with prefix, in order of name, fetching them a page at a time.
func (c *Client) List(ctx context.Context, prefix string) iter.Seq2[Var, error] {
	return pages(ctx, c, wire.Request{Op: wire.OpList, Prefix: prefix}, func(page *wire.OK) []Var {
		vars := make([]Var, len(page.Vars))
		for i := range vars {
			vars[i] = varOf(&page.Vars[i])
		}
		return vars
	})
}

func pages[T any](ctx context.Context, c *Client, first wire.Request, items func(*wire.OK) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		request := first
		request.Limit = wire.MaxPage
		for more := true; more; more = request.After != "" {
			page, err := c.request(ctx, &request, nil)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items(page) {
				if !yield(item, nil) {
					return
				}
			}
			request.After = page.Next
		}
	}
}
