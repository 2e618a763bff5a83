package link

import (
	"time"

	"github.com/duovar/duovar/heartbeat"
)

// Mail is a packet to a gateway: Notes from the owner, or Relays from another gateway.
type Mail struct {
	Epoch uint64 `msg:"a,omitempty"`
	// Position rises by one with each Mail from an owner to this gateway. An announcement to all has none.
	Position uint64 `msg:"b,omitempty"`
	// Keys check and sign guests' tokens. They come with the answer to each ping.
	Keys   [][]byte `msg:"c,omitempty"`
	Notes  []Note   `msg:"d,omitempty"`
	Relays []Relay  `msg:"e,omitempty"`
	// Through is the Number of the gateway's latest Intents. What is unanswered from before those was lost.
	Through uint64 `msg:"f,omitempty"`
	// Revocations come with Keys. Operators' tokens from before the latest are void.
	Revocations uint64 `msg:"t,omitempty"`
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
	Kind  NoteKind `msg:"a,omitempty"`
	Conn  uint64   `msg:"b,omitempty"`
	Seq   uint64   `msg:"c,omitempty"`
	Frame []byte   `msg:"d,omitempty"`
	// Also are other connections that an Event is for.
	Also []uint64 `msg:"r,omitempty"`
	// Caused, in an Answer, is how many bytes of events the intent led to.
	Caused int `msg:"s,omitempty"`
	// Repeat marks what describes the present state, and so may be known already.
	Repeat bool `msg:"e,omitempty"`

	Table *Table `msg:"f,omitempty"`
	Seat  int    `msg:"g,omitempty"`

	Place   string `msg:"h,omitempty"`
	Match   string `msg:"i,omitempty"`
	Resumed bool   `msg:"j,omitempty"`
	// InRoom marks a room event. With Whereabouts it says that what follows accounts for any room.
	InRoom bool `msg:"p,omitempty"`
	// Inherited says that an earlier run of the client may have played in Match.
	Inherited bool `msg:"q,omitempty"`

	Game string `msg:"k,omitempty"`
	Vars []Var  `msg:"l,omitempty"`
	More bool   `msg:"m,omitempty"`

	Code   int    `msg:"n,omitempty"`
	Reason string `msg:"t,omitempty"`
	// Refusal is the code of the error in an Answer's Frame.
	Refusal string `msg:"o,omitempty"`
}

// Var is a variable's name, and the frame that shows it to watchers.
type Var struct {
	Name  string `msg:"a"`
	Frame []byte `msg:"b"`
}

// Table is what a gateway needs to relay a match. With Ended it has only each seat's Sent and Parting,
// and no seats at all for a player who did not stay to the end.
type Table struct {
	Match       string        `msg:"a"`
	Seats       []Seat        `msg:"b,omitempty"`
	Grace       time.Duration `msg:"c,omitempty"`
	TurnTimeout time.Duration `msg:"d,omitempty"`
}

// Seat is where one player of a match is.
type Seat struct {
	// Gateway is empty if the player is not connected.
	Gateway string `msg:"a,omitempty"`
	// Generation counts the player's connections. All from Since on were at this gateway.
	Generation uint64             `msg:"b,omitempty"`
	Since      uint64             `msg:"c,omitempty"`
	Presence   heartbeat.Presence `msg:"d,omitempty"`
	// These are as in pairing.Seat.
	Left        string  `msg:"e,omitempty"`
	Sent        uint32  `msg:"f,omitempty"`
	DroppedFrom *uint32 `msg:"g,omitempty"`
	Parting     []byte  `msg:"h,omitempty"`
}
