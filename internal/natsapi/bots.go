package natsapi

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/mailbox"
)

const (
	// Silence is how long a bot may send nothing before its session is closed. NATS does not tell of a client that died.
	Silence = 30 * time.Second
	// waitingFrames bounds what bots have sent and this node has not read. A frame past it is lost, which its number reveals.
	waitingFrames = 64 << 10
)

// bot is one session and its pair of subjects.
type bot struct {
	conn    *nats.Conn
	out     string
	session *gateway.Session
	heard   time.Time
	taken   uint64

	mu     sync.Mutex // keeps frames in the order of their numbers
	box    *mailbox.Box
	sent   uint64
	closed int // the code, once either side has closed
}

// bots holds the sessions by the subject on which they are heard. It is for one goroutine.
type bots struct {
	conn    *nats.Conn
	gateway *gateway.Gateway
	open    map[string]*bot
	ended   chan string // subjects of bots that the gateway has closed
}

// ServeBots gives bots sessions until ctx ends, and then closes them.
//
// All frames of a bot must reach one node, which a queue group would not do. So only one node
// at a time may run this.
func ServeBots(ctx context.Context, conn *nats.Conn, g *gateway.Gateway) error {
	frames := make(chan *nats.Msg, waitingFrames)
	subscription, err := conn.ChanSubscribe(wire.PrivateRoot+".*.bot.*.in", frames)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }()

	all := &bots{conn: conn, gateway: g, open: map[string]*bot{}, ended: make(chan string, 256)}
	sweep := time.NewTicker(time.Second)
	defer sweep.Stop()
	for {
		select {
		case m := <-frames:
			all.receive(m)
		case subject := <-all.ended:
			all.reap(subject)
		case <-sweep.C:
			for subject, b := range all.open {
				if time.Since(b.heard) > Silence {
					b.close(wire.CloseRestart, "nothing was heard for "+Silence.String()+"; echo the beats")
				}
				all.reap(subject)
			}
		case <-ctx.Done():
			for subject, b := range all.open {
				b.close(wire.CloseRestart, "this node no longer serves bots")
				all.reap(subject)
			}
			return nil
		}
	}
}

func (all *bots) receive(m *nats.Msg) {
	defer all.reap(m.Subject)
	all.reap(m.Subject)
	b, seq := all.open[m.Subject], m.Header.Get(wire.SeqHeader)

	if code := m.Header.Get(wire.CloseHeader); code != "" {
		if b != nil {
			b.hungUp(code)
		}
		return
	}
	if b != nil && seq == "1" { // a new connection has taken the old one's token
		b.hungUp("")
		all.reap(m.Subject)
		b = nil
	}
	if b == nil {
		b = all.newBot(m.Subject)
	}
	b.heard = time.Now()
	b.taken++
	switch {
	case seq != "" && seq != strconv.FormatUint(b.taken, 10):
		b.close(wire.CloseRestart, "a frame was lost, or this session has ended; start a new one and resume")
	case len(m.Data) > wire.MaxFrame:
		b.box.Write(false, wire.Encode(errTooLarge))
		b.close(wire.CloseTooLarge, errTooLarge.Message)
	case b.session != nil || all.admit(b, m.Subject):
		b.session.Receive(m.Header.Get(wire.BinaryHeader) == "1", m.Data)
		b.session.Flush()
	}
}

func (all *bots) newBot(subject string) *bot {
	b := &bot{conn: all.conn, out: strings.TrimSuffix(subject, "in") + "out"}
	b.box = mailbox.New(func() {
		if b.publish() {
			select {
			case all.ended <- subject:
			default: // the sweep will find it
			}
		}
	})
	all.open[subject] = b
	return b
}

func (all *bots) admit(b *bot, subject string) bool {
	game, refusal := gameOf(subject)
	if refusal != nil {
		b.box.Write(false, wire.Encode(refusal))
		b.close(wire.CloseForbidden, refusal.Message)
		return false
	}
	b.session = all.gateway.Open(b.box, gateway.Client{Game: game, Trusted: true})
	return true
}

// reap forgets a bot if it has been closed.
func (all *bots) reap(subject string) {
	b := all.open[subject]
	if b == nil {
		return
	}
	b.mu.Lock()
	code := b.closed
	b.mu.Unlock()
	if code != 0 {
		delete(all.open, subject)
		if b.session != nil {
			b.session.Closed(code)
		}
	}
}

// hungUp notes the bot's own close. A code that is no number counts as a dropped socket.
func (b *bot) hungUp(code string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed, _ = strconv.Atoi(code); b.closed == 0 {
		b.closed = wire.CloseDropped
	}
}

func (b *bot) close(code int, reason string) {
	b.box.Close(code, reason)
	b.publish()
}

// publish sends what the gateway has written, and reports whether that ended with a close.
func (b *bot) publish() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	mail := b.box.Take()
	if b.closed != 0 {
		return false
	}
	for _, frame := range mail.Frames {
		header := nats.Header{}
		if frame.Binary {
			header.Set(wire.BinaryHeader, "1")
		}
		b.send(header, frame.Data)
	}
	if b.closed = mail.Code; mail.Code != 0 {
		b.send(nats.Header{wire.CloseHeader: {strconv.Itoa(mail.Code)}}, []byte(mail.Reason))
	}
	return mail.Code != 0
}

// send ignores a failure, which the next frame's number reveals to the bot.
func (b *bot) send(header nats.Header, data []byte) {
	b.sent++
	header.Set(wire.SeqHeader, strconv.FormatUint(b.sent, 10))
	_ = b.conn.PublishMsg(&nats.Msg{Subject: b.out, Header: header, Data: data})
}
