// Package wire holds the messages that clients and the server exchange.
// docs/websocket.md describes them.
package wire

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is JSON that duovar carries without interpreting it.
type Raw = jsontext.Value

// What a request can ask for.
const (
	OpHello   = "hello"
	OpPing    = "ping"
	OpBeat    = "beat"
	OpAway    = "away"
	OpQueue   = "queue"
	OpReady   = "ready"
	OpLeave   = "leave"
	OpRematch = "rematch"
	OpSend    = "send"
	OpInput   = "input"

	OpCreate  = "create"
	OpJoin    = "join"
	OpBegin   = "begin"
	OpPrivacy = "privacy"
	OpKick    = "kick"
	OpRooms   = "rooms"

	OpGet     = "get"
	OpSet     = "set"
	OpDelete  = "delete"
	OpAdd     = "add"
	OpMax     = "max"
	OpTxn     = "txn"
	OpList    = "list"
	OpWatch   = "watch"
	OpUnwatch = "unwatch"
)

// Request is any text frame from a client. Op decides which fields count.
type Request struct {
	Op string `json:"op"`
	ID Raw    `json:"id,omitzero"`
	// N numbers a request so that a retry is applied once. Every request up to Ack has been answered.
	N   Count `json:"n,omitzero"`
	Ack Count `json:"ack,omitzero"`

	Token   string `json:"token,omitzero"`
	Profile Raw    `json:"profile,omitzero"`
	Run     string `json:"run,omitzero"`
	Attempt Count  `json:"attempt,omitzero"`
	Sent    *Count `json:"sent,omitzero"`

	V    *Count  `json:"v,omitzero"`
	Seen []Count `json:"seen,omitzero"`
	Away *bool   `json:"away,omitzero"`

	Queue   string   `json:"queue,omitzero"`
	Rating  *float64 `json:"rating,omitzero"`
	Size    *Count   `json:"size,omitzero"`
	Match   string   `json:"match,omitzero"`
	Private *bool    `json:"private,omitzero"`
	Code    string   `json:"code,omitzero"`
	Player  string   `json:"player,omitzero"`

	Data Raw    `json:"data,omitzero"`
	To   *Count `json:"to,omitzero"`
	Turn *Count `json:"turn,omitzero"`
	Hash string `json:"hash,omitzero"`

	Name   string `json:"name,omitzero"`
	Value  Raw    `json:"value,omitzero"`
	By     Raw    `json:"by,omitzero"`
	IfRev  *Count `json:"if_rev,omitzero"`
	TTL    Count  `json:"ttl_ms,omitzero"`
	Ops    Ops    `json:"ops,omitzero"`
	Prefix string `json:"prefix,omitzero"`
	After  string `json:"after,omitzero"`
	Limit  Count  `json:"limit,omitzero"`
}

// ReadsOnly reports whether the request changes nothing, so that a repeat can simply be carried out again.
func (r *Request) ReadsOnly() bool {
	if r.Op == OpTxn {
		return !slices.ContainsFunc(r.Ops, func(op Request) bool { return op.Op != OpGet })
	}
	return r.Op == OpGet || r.Op == OpList || r.Op == OpRooms
}

// Ops are the steps of a transaction.
type Ops []Request

var errTooManyOps = errors.New("too many ops")

// UnmarshalJSONFrom stops at the limit, since each {} would take a hundred times its size once parsed.
func (o *Ops) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '[' {
		return json.UnmarshalDecode(in, (*[]Request)(o))
	}
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != ']' {
		*o = append(*o, Request{})
		op := &(*o)[len(*o)-1]
		if err = json.UnmarshalDecode(in, op); len(*o) > MaxOps || op.Ops != nil {
			return errTooManyOps
		}
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}

// Count is a whole number from 0. It reads 1.0 as 1, since some engines have only floats.
type Count uint64

var errNotCount = errors.New("not a whole number from 0")

// UnmarshalJSON implements json.Unmarshaler.
func (c *Count) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || f < 0 || f > 1<<53 || f != math.Trunc(f) {
		return errNotCount
	}
	*c = Count(f)
	return nil
}

// Parse reads a text frame into r. After a failure r holds only the frame's id, if it had one.
func (r *Request) Parse(frame []byte) *Error {
	refusal := r.parse(frame)
	if refusal == nil {
		return nil
	}
	var named struct {
		ID Raw `json:"id"`
	}
	*r = Request{}
	if Unmarshal(frame, &named) == nil && len(named.ID) <= MaxID {
		r.ID = named.ID
	}
	return refusal
}

func (r *Request) parse(frame []byte) *Error {
	if nestsDeeper(frame, MaxDepth) {
		return Errorf(CodeTooDeep, "JSON may nest at most %d levels; flatten it or send it as a string", MaxDepth)
	}
	err := Unmarshal(frame, r)
	if errors.Is(err, errTooManyOps) {
		return Errorf(CodeBadRequest, "a transaction holds at most %d requests, and no other transaction", MaxOps)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" && wrong.GoType != nil {
		return Errorf(CodeBadRequest, "%s must be %s", wrong.JSONPointer[1:], describe(wrong.GoType))
	}
	switch {
	case Raw(frame).Kind() != '{':
		return Errorf(CodeBadJSON, `a text frame must be one JSON object, such as {"op":"queue"}`)
	case err != nil:
		return Errorf(CodeBadJSON, `a text frame must be one JSON object, such as {"op":"queue"}: %.200s`, err.Error())
	case len(r.ID) > MaxID:
		return Errorf(CodeTooLarge, "id may be at most %d bytes", MaxID)
	}
	return nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Uint64:
		return "a whole number from 0"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

func nestsDeeper(text []byte, limit int) bool {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			if depth++; depth > limit {
				return true
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return false
}
