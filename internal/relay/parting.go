package relay

import "github.com/duovar/duovar/internal/link"

// partingBytes is how much of a match's last messages is saved, shared equally among its seats.
const partingBytes = 32 << 10

// Tail encodes the seat's unacknowledged messages, for the owner to save when the player goes.
// It is nil if there are none, or more than the seat's share.
func (s *Seat) Tail() []byte {
	messages, share := &s.streams[link.Messages], partingBytes/len(s.from)
	if len(messages.entries) == 0 || messages.bytes+new(link.Entry).Size()*len(messages.entries) > share {
		return nil
	}
	run := link.Run{After: messages.floor, Floor: messages.floor}
	for _, e := range messages.entries {
		run.Entries = append(run.Entries, e.Entry)
	}
	return link.Encode(&run)
}

// restore takes back a Tail that the owner saved.
func (s *Seat) restore(tail []byte) {
	if tail == nil {
		return
	}
	var run link.Run
	if link.Decode(tail, &run) == nil {
		s.table.copyRun(s, &run)
	}
}
