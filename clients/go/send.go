package duovar

import (
	"cmp"
	"context"

	"github.com/duovar/duovar/clients/wire"
)

// outbox keeps the messages that some seat may still need.
type outbox struct {
	// acked is the number before that of the tail's first.
	acked     uint32
	tail      []outgoing
	tailBytes int
}

// Send passes data, as JSON, to the other seats. It returns once the message is kept: delivery
// is then in order and once, across reconnects. It waits while the player is ahead of the server's
// rate limit, or 4,096 messages or 1 MiB ahead of the slowest reader.
func (m *Match) Send(ctx context.Context, data any) error { return m.sendJSON(ctx, nil, data) }

// SendTo is like Send, for one other seat.
func (m *Match) SendTo(ctx context.Context, seat int, data any) error {
	if !m.hasSeat(seat) || seat == m.Seat {
		return wire.Errorf(wire.CodeBadRequest, "%d is not another seat of this match of %d", seat, len(m.Players))
	}
	return m.sendJSON(ctx, new(wire.Count(seat)), data)
}

// SendBinary is like Send, for bytes.
func (m *Match) SendBinary(ctx context.Context, data []byte) error {
	if err := checkSize(len(data), wire.MaxFrame); err != nil {
		return err
	}
	return m.send(ctx, outgoing{frame: append([]byte{}, data...), binary: true})
}

func (m *Match) sendJSON(ctx context.Context, to *wire.Count, data any) error {
	text, err := toJSON(data)
	frame, err := encode(&wire.Request{Op: wire.OpSend, Data: text, To: to}, err)
	if err != nil {
		return err
	}
	return m.send(ctx, outgoing{frame: frame})
}

func (m *Match) send(ctx context.Context, message outgoing) error {
	c := m.c
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.await(ctx, func() bool {
		room := len(m.tail) < wire.WindowMessages && m.tailBytes+len(message.frame) <= wire.WindowBytes
		return m.err != nil || m.leaving != nil || room && (c.conn == nil || len(c.conn.queue) < queueLimit)
	})
	if err = cmp.Or(m.err, m.leaving, err); err != nil {
		return err
	}
	m.tail, m.tailBytes = append(m.tail, message), m.tailBytes+len(message.frame)
	m.transmit(message)
	return nil
}

// transmit sends a frame if the connection is playing. If not, the frame goes after the next matched.
func (m *Match) transmit(o outgoing) {
	if conn := m.c.conn; conn != nil && conn.playing {
		conn.send(o)
	}
}

// resendMessages sends the tail on a new connection, where the next message will get the number after sent.
func (m *Match) resendMessages(sent uint32) {
	m.forgetMessages(sent)
	m.acked = sent
	for _, message := range m.tail {
		m.transmit(message)
	}
}

func (m *Match) forgetMessages(acked uint32) {
	for ; m.acked < acked && len(m.tail) > 0; m.acked++ {
		m.tailBytes -= len(m.tail[0].frame)
		m.tail[0], m.tail = outgoing{}, m.tail[1:]
	}
}
