package bench

import "context"

// Target is a server that can be put under load.
type Target interface {
	// Connect makes a player. Only a server that has no matchmaking needs the Seating.
	Connect(ctx context.Context, at Seating, to Listener) (Player, error)
}

// Seating places a player among those of one run.
type Seating struct {
	// Run is a number that no other run has, so that leftovers of one never meet the next.
	Run               uint32
	Table, Seat, Size int
}

// Player is what a workload can do. It is all that differs between servers.
type Player interface {
	// Queue leaves the current match, if any, and looks for another.
	Queue(ctx context.Context) error
	// Send passes a payload of decimal digits to the rest of the table.
	Send(payload []byte)
	// Freeze makes the player fall silent with the socket open.
	Freeze()
	// Close leaves in good order.
	Close()
}

// Listener hears what happens to one player. Its methods run on the socket's reader and must not block.
type Listener interface {
	Matched(seat int)
	// Message must not keep the payload.
	Message(payload []byte)
	OpponentGone()
	Failed(err error)
}
