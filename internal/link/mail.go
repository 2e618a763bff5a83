package link

import (
	"time"

	"github.com/duovar/duovar/heartbeat"
)

// Mail is a packet to a gateway: Notes from the owner, or Relays from another gateway.
type Mail struct {
	Epoch uint64 `cbor:"1,keyasint,omitempty"`
	// Position rises by one with each Mail from an owner to this gateway. An announcement to all has none.
	Position uint64 `cbor:"2,keyasint,omitempty"`
	// Keys check and sign guests' tokens. They come with the answer to each ping.
	Keys   [][]byte `cbor:"3,keyasint,omitempty"`
	Notes  []Note   `cbor:"4,keyasint,omitempty"`
	Relays []Relay  `cbor:"5,keyasint,omitempty"`
	// Through is the Number of the gateway's latest Intents. What is unanswered from before those was lost.
	Through uint64 `cbor:"6,keyasint,omitempty"`
	// Revocations come with Keys. Operators' tokens from before the latest are void.
	Revocations uint64 `cbor:"20,keyasint,omitempty"`
}

// NoteKind says what a Note is.
type NoteKind uint8

// The kinds of note.
const (
	// Event is a Frame for the client.
	Event NoteKind = iota
	// Answer settles the intent Seq, with a Frame for the client or a page of Vars.
	Answer
	// Whereabouts opens the answer to Hello or Sync. The events that describe the Place follow.
	Whereabouts
	// Notice is a Frame that says how the player lost a line or room.
	Notice
	// Matched and Ended are those events' Frames, with their Table. Reseat is a change to the Table alone.
	Matched
	Ended
	Reseat
	// Close ends the connection with Code, after a Frame if there is one.
	Close
	// Change is for no one connection: Vars of Game have changed.
	Change
)

// Note is one thing that the owner tells a gateway.
type Note struct {
	Kind  NoteKind `cbor:"1,keyasint,omitempty"`
	Conn  uint64   `cbor:"2,keyasint,omitempty"`
	Seq   uint64   `cbor:"3,keyasint,omitempty"`
	Frame []byte   `cbor:"4,keyasint,omitempty"`
	// Also are other connections that an Event is for.
	Also []uint64 `cbor:"18,keyasint,omitempty"`
	// Caused, in an Answer, is how many bytes of events the intent led to.
	Caused int `cbor:"19,keyasint,omitempty"`
	// Repeat marks what describes the present state, and so may be known already.
	Repeat bool `cbor:"5,keyasint,omitempty"`

	Table *Table `cbor:"6,keyasint,omitempty"`
	Seat  int    `cbor:"7,keyasint,omitempty"`

	Place   string `cbor:"8,keyasint,omitempty"`
	Match   string `cbor:"9,keyasint,omitempty"`
	Resumed bool   `cbor:"10,keyasint,omitempty"`
	// InRoom marks a room event. With Whereabouts it says that what follows accounts for any room.
	InRoom bool `cbor:"16,keyasint,omitempty"`
	// Inherited says that an earlier run of the client may have played in Match.
	Inherited bool `cbor:"17,keyasint,omitempty"`

	Game string `cbor:"11,keyasint,omitempty"`
	Vars []Var  `cbor:"12,keyasint,omitempty"`
	More bool   `cbor:"13,keyasint,omitempty"`

	Code   int    `cbor:"14,keyasint,omitempty"`
	Reason string `cbor:"20,keyasint,omitempty"`
	// Refusal is the code of the error in an Answer's Frame.
	Refusal string `cbor:"15,keyasint,omitempty"`
}

// Var is a variable's name, and the frame that shows it to watchers.
type Var struct {
	Name  string `cbor:"1,keyasint"`
	Frame []byte `cbor:"2,keyasint"`
}

// Table is what a gateway needs to relay a match. With Ended it has only each seat's Sent and Parting,
// and no seats at all for a player who did not stay to the end.
type Table struct {
	Match       string        `cbor:"1,keyasint"`
	Seats       []Seat        `cbor:"2,keyasint,omitempty"`
	Grace       time.Duration `cbor:"3,keyasint,omitempty"`
	TurnTimeout time.Duration `cbor:"4,keyasint,omitempty"`
}

// Seat is where one player of a match is.
type Seat struct {
	// Gateway is empty if the player is not connected.
	Gateway string `cbor:"1,keyasint,omitempty"`
	// Generation counts the player's connections. All from Since on were at this gateway.
	Generation uint64             `cbor:"2,keyasint,omitempty"`
	Since      uint64             `cbor:"3,keyasint,omitempty"`
	Presence   heartbeat.Presence `cbor:"4,keyasint,omitempty"`
	// These are as in pairing.Seat.
	Left        string  `cbor:"5,keyasint,omitempty"`
	Sent        uint32  `cbor:"6,keyasint,omitempty"`
	DroppedFrom *uint32 `cbor:"7,keyasint,omitempty"`
	Parting     []byte  `cbor:"8,keyasint,omitempty"`
}
