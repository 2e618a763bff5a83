package duovar

import (
	"context"
	"encoding/json"

	"github.com/duovar/duovar/clients/wire"
)

// Message is what another seat sent.
type Message struct {
	From int
	// Seq rises with each message of that seat, but skips those sent to others.
	Seq uint32
	// Data is JSON, or any bytes if Binary.
	Data   json.RawMessage
	Binary bool
	// Gap stands in for messages from that seat that may be lost for good, and has no Data.
	Gap bool
}

// Decode unmarshals the message's JSON into v, or returns [ErrGap].
func (m Message) Decode(v any) error {
	if m.Gap {
		return ErrGap
	}
	return json.Unmarshal(m.Data, v)
}

// unreadLimit is more than one seat's window can weigh. It is reached only if the game reads
// nothing for so long that the server lets the sender go on without it.
const unreadLimit = 3 * wire.WindowBytes

// weight is a message's share of the window, by size or by count.
func (m Message) weight() int { return max(len(m.Data), wire.WindowBytes/wire.WindowMessages) }

// inbox holds messages until the game takes them. Only those are acknowledged, so a slow game
// slows its opponents' Send and nothing else.
type inbox struct {
	unread []arrival
	from   []sender
	// taken has the last Seq from each seat that the game has had.
	taken          []wire.Count
	takenSinceBeat int
}

// sender is what has arrived from one seat.
type sender struct {
	last   uint32
	weight int
	// overflowing says that a gap stands for all since the last message that was kept.
	overflowing bool
}

// arrival is a message, or news that has to wait for the messages before it.
type arrival struct {
	message Message
	status  *Status
}

func newInbox(seats int) inbox {
	return inbox{from: make([]sender, seats), taken: make([]wire.Count, seats)}
}

func (m *Match) receive(message Message) {
	// A reconnect repeats those that have arrived but not been taken, and may turn up some from a seat that has left.
	if !m.hasSeat(message.From) || m.presence[message.From] == OpponentLeft || message.Seq <= m.from[message.From].last {
		return
	}
	from := &m.from[message.From]
	from.last = message.Seq
	full := from.weight >= unreadLimit
	if full && from.overflowing {
		return
	}
	if from.overflowing = full; full {
		message = Message{From: message.From, Seq: message.Seq, Gap: true}
	}
	from.weight += message.weight()
	m.unread = append(m.unread, arrival{message: message})
}

func (m *Match) reportInOrder(s Status) {
	if len(m.unread) == 0 {
		m.c.statuses.report(s)
	} else {
		m.unread = append(m.unread, arrival{status: &s})
	}
}

// Messages yields the other seats' messages, and closes after the last one of the match.
// Read it to the end or call [Match.Leave].
func (m *Match) Messages() <-chan Message {
	m.pump.Do(func() { go m.deliver() })
	return m.messages
}

func (m *Match) deliver() {
	c := m.c
	defer close(m.messages)
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		// The client ends its match before it stops, so this needs no deadline.
		if _ = c.await(context.Background(), func() bool { return len(m.unread) > 0 || m.err != nil }); len(m.unread) == 0 {
			return
		}
		next := m.unread[0]
		if next.status != nil {
			c.statuses.report(*next.status)
		} else if !m.handOver(next.message) {
			return
		}
		m.unread[0], m.unread = arrival{}, m.unread[1:]
	}
}

// handOver releases the lock until the game takes a message, or wants no more.
func (m *Match) handOver(message Message) (taken bool) {
	m.c.mu.Unlock()
	select {
	case m.messages <- message:
		taken = true
	case <-m.left:
	case <-m.c.discard:
	}
	m.c.mu.Lock()
	if taken {
		from := &m.from[message.From]
		m.taken[message.From] = wire.Count(message.Seq)
		if from.weight -= message.weight(); from.weight == 0 {
			m.taken[message.From] = wire.Count(from.last)
		}
		// Waiting for the next beat would hold a fast sender at its window.
		m.takenSinceBeat += message.weight()
		if m.takenSinceBeat >= wire.WindowBytes/4 && m.err == nil {
			m.c.echo()
		}
	}
	return taken
}
