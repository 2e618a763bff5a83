package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
)

// eventStart begins every text frame from the server, so that a frame need be parsed only once.
const eventStart = `{"ev":"`

// Encode returns the frame for an event.
func Encode(e Event) []byte { return Append(nil, e) }

// Append appends the frame for an event to dst.
func Append(dst []byte, e Event) []byte {
	if m, ok := e.(*Message); ok {
		return m.Append(dst)
	}
	text := marshal(e)
	defer recycle(text)
	fields := text.Bytes()[1:]
	dst = slices.Grow(dst, len(fields)+20)
	dst = append(append(append(dst, eventStart...), e.Ev()...), '"')
	if len(fields) > 1 {
		dst = append(dst, ',')
	}
	return append(dst, fields...)
}

// Append appends the message's frame to dst. It does not read Data, since relay is the hot path.
func (m *Message) Append(dst []byte) []byte {
	if m.Binary {
		return append(binary.BigEndian.AppendUint32(append(dst, byte(m.From)), m.Seq), m.Data...)
	}
	dst = strconv.AppendInt(append(dst, eventStart+`message","from":`...), int64(m.From), 10)
	dst = strconv.AppendUint(append(dst, `,"seq":`...), uint64(m.Seq), 10)
	return append(append(append(dst, `,"data":`...), m.Data...), '}')
}

var eventTypes = func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, e := range []Event{
		&Welcome{}, &OK{}, &Error{}, &Queued{}, &Offer{}, &Matched{}, &Message{}, &Gap{}, &Presence{},
		&Left{}, &Rematch{}, &Displaced{}, &Ended{}, &Room{}, &RoomLeft{}, &Turn{}, &Waiting{},
		&Desync{}, &Var{}, &Reset{}, &Synced{}, &Beat{},
	} {
		types[e.Ev()] = reflect.TypeOf(e).Elem()
	}
	return types
}()

// Decode reads a text frame. An event that this version does not know is nil, without an error.
func Decode(frame []byte) (Event, error) {
	rest, ok := bytes.CutPrefix(frame, []byte(eventStart))
	if !ok {
		return nil, fmt.Errorf("%.40q is not an event from duovar", frame)
	}
	name, _, _ := bytes.Cut(rest, []byte(`"`))
	t, known := eventTypes[string(name)]
	if !known {
		return nil, nil
	}
	e := reflect.New(t).Interface().(Event)
	return e, Unmarshal(frame, e)
}

// DecodeBinary reads a binary frame. The message's Data points into it.
func DecodeBinary(frame []byte) (*Message, error) {
	const head = 5
	if len(frame) < head {
		return nil, errors.New("binary frame is shorter than its header")
	}
	return &Message{From: int(frame[0]), Seq: binary.BigEndian.Uint32(frame[1:]), Data: frame[head:], Binary: true}, nil
}
