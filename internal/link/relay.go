package link

import "github.com/duovar/duovar/heartbeat"

// Relay passes between the gateways of one match. One of Run, Report and Want is set.
type Relay struct {
	Match string `msg:"a"`
	Seat  int    `msg:"b,omitempty"`
	// Generation is that of the seat's connection, and fences older ones. An answer to a Want has none.
	Generation uint64  `msg:"c,omitempty"`
	Run        *Run    `msg:"d,omitempty"`
	Report     *Report `msg:"e,omitempty"`
	Want       *Want   `msg:"f,omitempty"`
}

// The streams that a seat sends.
const (
	Messages = iota
	Inputs
	Streams
)

// Run is an unbroken stretch of one stream, which follows the number After.
// With Entry it is part of the stored format: fields may be added, never changed.
type Run struct {
	Stream int    `msg:"a,omitempty"`
	After  uint32 `msg:"b,omitempty"`
	// Floor is the number up to which every addressee has the stream.
	Floor   uint32  `msg:"c,omitempty"`
	Entries []Entry `msg:"d,omitempty"`
	// Empty has a bit for each seat that has left, and so has no say in Floor.
	Empty uint64 `msg:"e,omitempty"`
}

// Entry is a message, an input (numbered by its turn plus one), or a mark where some were lost.
type Entry struct {
	Data []byte `msg:"a,omitempty"`
	Hash string `msg:"b,omitempty"`
	Seq  uint32 `msg:"c"`
	// Only is the one addressee's seat plus one, or 0 for all.
	Only   uint8 `msg:"d,omitempty"`
	Binary bool  `msg:"e,omitempty"`
	Gap    bool  `msg:"f,omitempty"`
}

// Report is the state of a seat. It is sent on each change and every second, so losing one costs only time.
type Report struct {
	Presence heartbeat.Presence `msg:"a,omitempty"`
	Last     [Streams]uint32    `msg:"b"`
	// Seen, by sender, and Turns are what the seat has acknowledged.
	Seen  []uint32 `msg:"c"`
	Turns uint32   `msg:"d,omitempty"`
}

// Want asks any gateway that has more of a match's streams than Has, by seat, to send it.
type Want struct {
	Gateway string            `msg:"a"`
	Has     [][Streams]uint32 `msg:"b"`
}
