package duovar

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
)

// bot is a socket over NATS.
type bot struct {
	conn *nats.Conn
	// owned says that conn ends with the socket.
	owned    bool
	in       string
	out      *nats.Subscription
	received uint64

	mu   sync.Mutex
	sent uint64
}

// dialNATS makes a connection for one socket, so that a loss is repaired in one place: by resuming.
func (o options) dialNATS(ctx context.Context, url, game string) (socket, error) {
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	conn, err := nats.Connect(url, append([]nats.Option{nats.NoReconnect(), quiet}, o.natsOptions...)...)
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, wire.Errorf(wire.CodeForbidden, "NATS refused the credentials; use the key admin.nk from the server's data folder")
	} else if err != nil {
		return nil, err
	}
	b, err := openBot(ctx, conn, game)
	if err != nil {
		conn.Close()
		return nil, err
	}
	b.owned = true
	return b, nil
}

func openBot(ctx context.Context, conn *nats.Conn, game string) (*bot, error) {
	if conn.IsClosed() {
		return nil, wire.Errorf(wire.CodeUnavailable, "the NATS connection is closed")
	}
	name := rand.Text()
	subject := wire.Subject(wire.PrivateRoot, game, "bot."+name)
	out, err := conn.SubscribeSync(subject + ".out")
	if err != nil {
		return nil, err
	}
	// NATS refuses a subscription only by an error that comes later, but before the answer to a flush.
	err = conn.FlushWithContext(ctx)
	if refusal := conn.LastError(); errors.Is(refusal, nats.ErrPermissionViolation) && strings.Contains(refusal.Error(), name) {
		err = wire.Errorf(wire.CodeForbidden, "this NATS user is no admin; use the key admin.nk from the server's data folder")
	}
	if err != nil {
		_ = out.Unsubscribe()
		return nil, err
	}
	return &bot{conn: conn, in: subject + ".in", out: out}, nil
}

func (b *bot) read(ctx context.Context) (bool, []byte, error) {
	msg, err := b.out.NextMsgWithContext(ctx)
	if err != nil {
		return false, nil, err
	}
	if code, err := strconv.Atoi(msg.Header.Get(wire.CloseHeader)); err == nil {
		return false, nil, &closeError{code, string(msg.Data)}
	}
	if b.received++; msg.Header.Get(wire.SeqHeader) != strconv.FormatUint(b.received, 10) {
		return false, nil, fmt.Errorf("NATS lost frame %d", b.received)
	}
	return msg.Header.Get(wire.BinaryHeader) == "1", msg.Data, nil
}

func (b *bot) write(_ context.Context, binary bool, frame []byte) error {
	if binary {
		return b.publish(nats.Header{wire.BinaryHeader: {"1"}}, frame)
	}
	return b.publish(nats.Header{}, frame)
}

func (b *bot) publish(header nats.Header, frame []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent++
	header.Set(wire.SeqHeader, strconv.FormatUint(b.sent, 10))
	return b.conn.PublishMsg(&nats.Msg{Subject: b.in, Header: header, Data: frame})
}

func (b *bot) close(leave bool) {
	code := wire.CloseDropped
	if leave {
		code = wire.CloseLeave
	}
	_ = b.publish(nats.Header{wire.CloseHeader: {strconv.Itoa(code)}}, nil)
	_ = b.out.Unsubscribe()
	if leave {
		_ = b.conn.FlushTimeout(goodbyeWait)
	}
	if b.owned {
		b.conn.Close()
	}
}
