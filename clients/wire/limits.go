package wire

// Limits that are part of the protocol, in bytes unless named otherwise.
const (
	MaxFrame   = 128 << 10
	MaxValue   = 100 << 10
	MaxProfile = 1 << 10
	MaxID      = 128
	MaxGame    = 999
	MaxName    = 320
	MaxLabel   = 64 // a queue's name or value, a run, a state hash
	MaxDepth   = 64 // levels of JSON
	MaxSeats   = 64
	MaxOps     = 128  // in one transaction
	MaxPage    = 1000 // variables or rooms in one answer

	// MaxUnanswered is how many numbered requests a client may have open.
	MaxUnanswered = 256

	// A seat may have this many messages, and this many bytes of them, that others have not acknowledged.
	WindowMessages = 4096
	WindowBytes    = 1 << 20
)
