package pairing

import "time"

// Settings are the rules of one queue.
type Settings struct {
	// Size is the number of seats at a table, unless a player asks for another, up to MaxSize.
	Size, MaxSize int
	// With a MinSize, a table starts short once it has had that many players for FillWait.
	MinSize  int
	FillWait time.Duration
	// MaxMatches caps matches and open offers together. 0 is no cap.
	MaxMatches int
	// Handshake is how long a present player's seat in an offer is safe.
	Handshake time.Duration
	// Grace is how long after their last frame a player keeps a ticket, room or seat.
	Grace time.Duration
	// MaxAway is how long a player may be away from a match in a capped queue.
	MaxAway time.Duration
	// Countdown is how long a full room waits before it begins.
	Countdown time.Duration
	// Rating, if set, pairs only players of a similar level.
	Rating *Window
	// InputDelay is how many turns ahead lockstep players submit input.
	InputDelay int
	// TurnTimeout is how long one player may hold up a lockstep turn.
	TurnTimeout time.Duration
	// HandOff sends matches to game servers.
	HandOff bool
}

// Window is the difference in rating that a player accepts: Start at first,
// growing by Growth for each second of waiting, up to Max unless that is 0.
type Window struct {
	Start, Growth, Max float64
}

// Defaults returns the settings of a queue that is not listed.
func Defaults() Settings {
	return Settings{
		Size:        2,
		MaxSize:     64,
		FillWait:    10 * time.Second,
		Handshake:   3 * time.Second,
		Grace:       10 * time.Second,
		MaxAway:     30 * time.Second,
		Countdown:   5 * time.Second,
		InputDelay:  2,
		TurnTimeout: 10 * time.Second,
	}
}
