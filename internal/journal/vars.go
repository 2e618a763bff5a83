package journal

import (
	"encoding/binary"

	"github.com/duovar/duovar/cloudvar"
)

// chunkBytes is the size at which a snapshot's chunk is closed. A commit waits for at most one.
const chunkBytes = 256 << 10

// list builds the body of an entry: the revision counter, then variables.
type list struct {
	bytes []byte
	game  string
}

func (l *list) reset(rev uint64) {
	l.bytes, l.game = binary.AppendUvarint(l.bytes[:0], rev), ""
}

func (l *list) add(v cloudvar.Var) {
	b := l.bytes
	if v.Game == l.game {
		b = append(b, 0)
	} else {
		b = append(binary.AppendUvarint(b, uint64(len(v.Game))+1), v.Game...)
	}
	b = binary.AppendUvarint(b, v.Rev)
	b = binary.AppendUvarint(b, v.Rev-v.Created)
	b = binary.AppendUvarint(b, uint64(v.Expires))
	b = binary.AppendUvarint(b, uint64(len(v.Name)))
	b = binary.AppendUvarint(b, uint64(len(v.Value)))
	l.bytes, l.game = append(append(b, v.Name...), v.Value...), v.Game
}

// parseList appends a body's variables to vars, and returns its revision counter.
func parseList(vars []cloudvar.Var, body []byte) ([]cloudvar.Var, uint64, error) {
	c := cursor{rest: body}
	rev := c.number()
	var v cloudvar.Var
	for len(c.rest) > 0 {
		if size := c.number(); size > 0 {
			v.Game = c.text(size - 1)
		}
		v.Rev = c.number()
		v.Created = v.Rev - c.number()
		v.Expires = int64(c.number())
		name, value := c.number(), c.number()
		v.Name, v.Value = c.text(name), c.text(value)
		vars = append(vars, v)
	}
	if c.overrun {
		return nil, 0, damaged("a list of variables is cut short")
	}
	return vars, rev, nil
}

// cursor reads a body. Past its end it yields zeros and notes the overrun.
type cursor struct {
	rest    []byte
	overrun bool
}

func (c *cursor) number() uint64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 {
		*c = cursor{overrun: true}
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

func (c *cursor) text(size uint64) string {
	if size > uint64(len(c.rest)) {
		*c = cursor{overrun: true}
		return ""
	}
	text := string(c.rest[:size])
	c.rest = c.rest[size:]
	return text
}

// writeSnapshot writes the entries that follow a kindBegin.
func writeSnapshot(store *cloudvar.Store, write func(kind, []byte) error) error {
	var chunk list
	chunk.reset(store.Rev())
	for v := range store.All() {
		if len(chunk.bytes) >= chunkBytes {
			if err := write(kindChunk, chunk.bytes); err != nil {
				return err
			}
			chunk.reset(store.Rev())
		}
		chunk.add(v)
	}
	return write(kindEnd, chunk.bytes)
}
