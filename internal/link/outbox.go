package link

// OutboxSubject takes requests for the match events that are saved but not yet in the history.
// A request is the ID of the last event in the history, if any; the answer has the next Events.
const OutboxSubject = Root + ".outbox"

// Events is an answer on OutboxSubject.
type Events []Pending

// Pending is a match event on its way to the history.
type Pending struct {
	// ID is never used again, not even after a restore.
	ID   string
	Game string
	// Data is the JSON that back ends read.
	Data []byte
}
