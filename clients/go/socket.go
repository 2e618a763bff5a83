package duovar

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
)

// socket carries frames to one server and back.
type socket interface {
	// read returns a closeError for the server's close code.
	read(context.Context) (binary bool, frame []byte, err error)
	write(ctx context.Context, binary bool, frame []byte) error
	// close ends the socket. With leave, the player gives up their place too.
	close(leave bool)
}

type dialer func(context.Context) (socket, error)

// goodbyeWait is how long closing a socket may take.
const goodbyeWait = time.Second

func (o options) dialers(first, game string) ([]dialer, error) {
	if o.nats != nil {
		return []dialer{func(ctx context.Context) (socket, error) { return openBot(ctx, o.nats, game) }}, nil
	}
	var dialers []dialer
	addresses := append([]string{first}, o.urls...)
	for i, address := range addresses {
		// A second turn for a node that has frozen would use up most of a player's grace.
		if slices.Index(addresses, address) < i {
			continue
		}
		switch scheme, _, _ := strings.Cut(strings.ToLower(address), "://"); scheme {
		case "ws", "wss", "http", "https":
			address = strings.TrimSuffix(address, "/") + "/v1/" + url.PathEscape(game)
			dialers = append(dialers, func(ctx context.Context) (socket, error) { return o.dialWebSocket(ctx, address) })
		case "nats", "tls":
			dialers = append(dialers, func(ctx context.Context) (socket, error) { return o.dialNATS(ctx, address, game) })
		default:
			return nil, fmt.Errorf("a server's URL must start with ws://, wss://, nats:// or tls://, as in ws://127.0.0.1:7420; got %q", scheme)
		}
	}
	return dialers, nil
}

// largestEvent has room for a lockstep turn with a full frame from every seat.
const largestEvent = 2 * wire.MaxSeats * wire.MaxFrame

type webSocket struct{ *websocket.Conn }

func (o options) dialWebSocket(ctx context.Context, url string) (socket, error) {
	conn, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: o.http})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(largestEvent)
	return webSocket{conn}, nil
}

func (w webSocket) read(ctx context.Context) (bool, []byte, error) {
	kind, frame, err := w.Read(ctx)
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		err = &closeError{int(closed.Code), closed.Reason}
	}
	return kind == websocket.MessageBinary, frame, err
}

func (w webSocket) write(ctx context.Context, binary bool, frame []byte) error {
	if binary {
		return w.Write(ctx, websocket.MessageBinary, frame)
	}
	return w.Write(ctx, websocket.MessageText, frame)
}

func (w webSocket) close(leave bool) {
	if leave {
		_ = w.Close(wire.CloseLeave, "")
	} else {
		_ = w.CloseNow()
	}
}
