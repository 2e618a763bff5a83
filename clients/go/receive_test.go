package duovar

import (
	"testing"

	"github.com/duovar/duovar/clients/wire"
)

// A real server takes many times its grace to push this much at a game that reads nothing.
func TestUnreadMessagesAreBoundedAndEndInAGap(t *testing.T) {
	const size, sent = wire.WindowBytes / 16, 1000
	m := &Match{Players: make([]string, 2), presence: make([]State, 2), c: &Client{}, messages: make(chan Message), inbox: newInbox(2), err: ErrOpponentLeft}
	for seq := range uint32(sent) {
		m.receive(Message{From: 1, Seq: seq + 1, Data: make([]byte, size)})
	}
	var got []Message
	for message := range m.Messages() {
		got = append(got, message)
	}
	if kept := unreadLimit / size; len(got) != kept+1 || got[kept-1].Gap || !got[kept].Gap {
		t.Errorf("got %d messages, want %d and then a gap", len(got), kept)
	}
	if m.taken[1] != sent {
		t.Errorf("acknowledged %d, want %d", m.taken[1], sent)
	}
}

func TestMessagesOfASeatThatHasLeftAreIgnored(t *testing.T) {
	m := &Match{Players: make([]string, 3), inbox: newInbox(3), presence: []State{2: OpponentLeft}}
	m.receive(Message{From: 1, Seq: 1})
	m.receive(Message{From: 2, Seq: 1})
	if len(m.unread) != 1 || m.unread[0].message.From != 1 {
		t.Errorf("unread: %+v", m.unread)
	}
}
