package link

import (
	"time"

	"github.com/duovar/duovar/heartbeat"
)

// Intents is a packet from a gateway to the owner. An empty one renews the gateway's lease.
type Intents struct {
	Gateway string `msg:"a"`
	// Epoch is that of the owner that the gateway knows. Another owner only says who it is.
	Epoch uint64 `msg:"b"`
	// Number rises with each packet, so that a late one is not taken for news.
	Number uint64   `msg:"c"`
	List   []Intent `msg:"d,omitempty"`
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
	Kind IntentKind `msg:"a,omitempty"`
	Conn uint64     `msg:"b"`
	// Seq counts the connection's intents from 1. Those up to Done have been answered.
	Seq  uint64 `msg:"c"`
	Done uint64 `msg:"d,omitempty"`

	Presence heartbeat.Presence `msg:"e,omitempty"`
	Silent   time.Duration      `msg:"f,omitempty"`
	// Sent is the number of the player's last message in Match.
	Match string `msg:"g,omitempty"`
	Sent  uint32 `msg:"h,omitempty"`
	// Parting comes with a wish to go. It is the Run of those messages that are not acknowledged.
	Parting []byte `msg:"o,omitempty"`

	Who    *Who   `msg:"i,omitempty"`
	Frame  []byte `msg:"j,omitempty"`
	Prefix string `msg:"k,omitempty"`
	After  string `msg:"l,omitempty"`
	Empty  int    `msg:"m,omitempty"`
	Turns  uint32 `msg:"n,omitempty"`
}

// Who is behind a connection. It comes with Hello and Sync.
type Who struct {
	Game    string `msg:"a"`
	Player  string `msg:"b"`
	Profile []byte `msg:"c,omitempty"`
	// Rating, if a back end vouches for one, overrides what the client says.
	Rating  *float64 `msg:"d,omitempty"`
	Run     string   `msg:"e,omitempty"`
	Attempt uint64   `msg:"f,omitempty"`
	Trusted bool     `msg:"g,omitempty"`
	Unseen  bool     `msg:"h,omitempty"`
	// At is the Unix millisecond at which the connection was opened. It orders hellos that raced through two gateways.
	At int64 `msg:"j,omitempty"`
	// Gone says that the socket has already closed, so it must not unseat a live one.
	Gone bool `msg:"i,omitempty"`
	// Proof is set for a player with an account.
	Proof *Proof `msg:"t,omitempty"`
}

// Proof describes an account's token, as identity.Account does. Expires is a Unix second.
type Proof struct {
	Digest  []byte `msg:"a"`
	Expires int64  `msg:"b"`
	Lapse   string `msg:"c,omitempty"`
}

// Call is a request from a back end that has no session. It is not repeated.
type Call struct {
	Game    string `msg:"a"`
	Admin   bool   `msg:"b,omitempty"`
	Request []byte `msg:"c"`
}
