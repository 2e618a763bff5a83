package link

import (
	"time"

	"github.com/duovar/duovar/heartbeat"
)

// Intents is a packet from a gateway to the owner. An empty one renews the gateway's lease.
type Intents struct {
	Gateway string `cbor:"1,keyasint"`
	// Epoch is that of the owner that the gateway knows. Another owner only says who it is.
	Epoch uint64 `cbor:"2,keyasint"`
	// Number rises with each packet, so that a late one is not taken for news.
	Number uint64   `cbor:"3,keyasint"`
	List   []Intent `cbor:"4,keyasint,omitempty"`
}

// IntentKind says what an Intent asks for.
type IntentKind uint8

// The kinds of intent.
const (
	// Hello is a connection's first intent, and makes it the player's newest.
	Hello IntentKind = iota
	// Request carries a client's Frame.
	Request
	// Status only reports what every intent does: Presence and Sent.
	Status
	// Sync asks where the player is, after mail was lost.
	Sync
	// Page asks for the variables under Prefix from After on, and for the game's changes from now on.
	Page
	// Played reports the lockstep Turns given out when Empty seats were known.
	Played
	// Stalled says that the player has held up a lockstep turn for too long.
	Stalled
	// Dropped, Stranded and Left each end a connection: it was lost, the gateway gave it up, or the client closed with 1000.
	Dropped
	Stranded
	Left
)

// Ends reports whether the intent is a connection's last.
func (k IntentKind) Ends() bool { return k >= Dropped }

// Intent is one step that a connection asks of the owner. The gateway repeats it until it is answered.
type Intent struct {
	Kind IntentKind `cbor:"1,keyasint,omitempty"`
	Conn uint64     `cbor:"2,keyasint"`
	// Seq counts the connection's intents from 1. Those up to Done have been answered.
	Seq  uint64 `cbor:"3,keyasint"`
	Done uint64 `cbor:"4,keyasint,omitempty"`

	Presence heartbeat.Presence `cbor:"5,keyasint,omitempty"`
	Silent   time.Duration      `cbor:"6,keyasint,omitempty"`
	// Sent is the number of the player's last message in Match.
	Match string `cbor:"7,keyasint,omitempty"`
	Sent  uint32 `cbor:"8,keyasint,omitempty"`
	// Parting comes with a wish to go. It is the Run of those messages that are not acknowledged.
	Parting []byte `cbor:"15,keyasint,omitempty"`

	Who    *Who   `cbor:"9,keyasint,omitempty"`
	Frame  []byte `cbor:"10,keyasint,omitempty"`
	Prefix string `cbor:"11,keyasint,omitempty"`
	After  string `cbor:"12,keyasint,omitempty"`
	Empty  int    `cbor:"13,keyasint,omitempty"`
	Turns  uint32 `cbor:"14,keyasint,omitempty"`
}

// Who is behind a connection. It comes with Hello and Sync.
type Who struct {
	Game    string `cbor:"1,keyasint"`
	Player  string `cbor:"2,keyasint"`
	Profile []byte `cbor:"3,keyasint,omitempty"`
	// Rating, if a back end vouches for one, overrides what the client says.
	Rating  *float64 `cbor:"4,keyasint,omitempty"`
	Run     string   `cbor:"5,keyasint,omitempty"`
	Attempt uint64   `cbor:"6,keyasint,omitempty"`
	Trusted bool     `cbor:"7,keyasint,omitempty"`
	Unseen  bool     `cbor:"8,keyasint,omitempty"`
	// At is the Unix millisecond at which the connection was opened. It orders hellos that raced through two gateways.
	At int64 `cbor:"10,keyasint,omitempty"`
	// Gone says that the socket has already closed, so it must not unseat a live one.
	Gone bool `cbor:"9,keyasint,omitempty"`
	// Proof is set for a player with an account.
	Proof *Proof `cbor:"20,keyasint,omitempty"`
}

// Proof describes an account's token, as identity.Account does. Expires is a Unix second.
type Proof struct {
	Digest  []byte `cbor:"1,keyasint"`
	Expires int64  `cbor:"2,keyasint"`
	Lapse   string `cbor:"3,keyasint,omitempty"`
}

// Call is a request from a back end that has no session. It is not repeated.
type Call struct {
	Game    string `cbor:"1,keyasint"`
	Admin   bool   `cbor:"2,keyasint,omitempty"`
	Request []byte `cbor:"3,keyasint"`
}
