package link

import "github.com/duovar/duovar/heartbeat"

// Relay passes between the gateways of one match. One of Run, Report and Want is set.
type Relay struct {
	Match string `cbor:"1,keyasint"`
	Seat  int    `cbor:"2,keyasint,omitempty"`
	// Generation is that of the seat's connection, and fences older ones. An answer to a Want has none.
	Generation uint64  `cbor:"3,keyasint,omitempty"`
	Run        *Run    `cbor:"4,keyasint,omitempty"`
	Report     *Report `cbor:"5,keyasint,omitempty"`
	Want       *Want   `cbor:"6,keyasint,omitempty"`
}

// The streams that a seat sends.
const (
	Messages = iota
	Inputs
	Streams
)

// Run is an unbroken stretch of one stream, which follows the number After.
type Run struct {
	Stream int    `cbor:"1,keyasint,omitempty"`
	After  uint32 `cbor:"2,keyasint,omitempty"`
	// Floor is the number up to which every addressee has the stream.
	Floor   uint32  `cbor:"3,keyasint,omitempty"`
	Entries []Entry `cbor:"4,keyasint,omitempty"`
	// Empty has a bit for each seat that has left, and so has no say in Floor.
	Empty uint64 `cbor:"5,keyasint,omitempty"`
}

// Entry is a message, an input (numbered by its turn plus one), or a mark where some were lost.
type Entry struct {
	Data []byte `cbor:"1,keyasint,omitempty"`
	Hash string `cbor:"2,keyasint,omitempty"`
	Seq  uint32 `cbor:"3,keyasint"`
	// Only is the one addressee's seat plus one, or 0 for all.
	Only   uint8 `cbor:"4,keyasint,omitempty"`
	Binary bool  `cbor:"5,keyasint,omitempty"`
	Gap    bool  `cbor:"6,keyasint,omitempty"`
}

// Report is the state of a seat. It is sent on each change and every second, so losing one costs only time.
type Report struct {
	Presence heartbeat.Presence `cbor:"1,keyasint,omitempty"`
	Last     [Streams]uint32    `cbor:"2,keyasint"`
	// Seen, by sender, and Turns are what the seat has acknowledged.
	Seen  []uint32 `cbor:"3,keyasint"`
	Turns uint32   `cbor:"4,keyasint,omitempty"`
}

// Want asks any gateway that has more of a match's streams than Has, by seat, to send it.
type Want struct {
	Gateway string            `cbor:"1,keyasint"`
	Has     [][Streams]uint32 `cbor:"2,keyasint"`
}
