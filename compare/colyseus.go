package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/duovar/duovar/internal/bench"
)

// The first byte of a Colyseus frame, and the message types of colyseus.js that follow roomBytes.
const (
	joinRoom  = 10
	roomError = 11
	roomBytes = 17

	relay   = 0
	matched = 1
	gone    = 2
)

// colyseus drives colyseus.js without the JavaScript SDK.
type colyseus struct{ url string }

// colyseusPlayer has a socket for each match, since Colyseus has one for each room.
// All that can stay open between matches is the matchmaker's HTTP connection.
type colyseusPlayer struct {
	*bench.Socket
	url  string
	to   bench.Listener
	http http.Transport
}

func (c colyseus) Connect(_ context.Context, _ bench.Seating, to bench.Listener) (bench.Player, error) {
	return &colyseusPlayer{url: c.url, to: to}, nil
}

func (p *colyseusPlayer) Queue(ctx context.Context) error {
	again := p.Socket != nil
	p.leave()
	url, err := p.reserve(ctx, again)
	if err != nil {
		return err
	}
	socket, err := bench.Dial(ctx, url)
	if err != nil {
		return err
	}
	p.Socket = socket
	socket.Listen(func(_ bool, frame []byte) {
		switch {
		case len(frame) < 2:
		case frame[0] == joinRoom:
			socket.Binary([]byte{joinRoom}).Flush()
		case frame[0] == roomError:
			p.to.Failed(fmt.Errorf("colyseus refused a player: %q", frame[1:]))
		case frame[0] != roomBytes:
		case frame[1] == relay:
			p.to.Message(frame[2:])
		case frame[1] == matched:
			p.to.Matched(int(frame[2]))
		case frame[1] == gone:
			p.to.OpponentGone()
		}
	}, p.to.Failed)
	return nil
}

// reserve asks the matchmaker for a seat and returns its URL. A player of one match hangs up
// afterwards, so that Colyseus is not charged for the memory of an idle connection.
func (p *colyseusPlayer) reserve(ctx context.Context, keepOpen bool) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		"http"+strings.TrimPrefix(p.url, "ws")+"/matchmake/joinOrCreate/duel", strings.NewReader("{}"))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = !keepOpen
	response, err := p.http.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	var seat struct{ ProcessID, RoomID, SessionID string }
	if json.Unmarshal(body, &seat) != nil || seat.SessionID == "" {
		return "", fmt.Errorf("colyseus reserved no seat: %s", body)
	}
	return fmt.Sprintf("%s/%s/%s?sessionId=%s", p.url, seat.ProcessID, seat.RoomID, seat.SessionID), nil
}

func (p *colyseusPlayer) Send(payload []byte) { p.Binary([]byte{roomBytes, relay}, payload).Flush() }

func (p *colyseusPlayer) Close() {
	p.leave()
	p.http.CloseIdleConnections()
}

func (p *colyseusPlayer) leave() {
	if p.Socket != nil {
		p.Socket.Close()
		p.Socket = nil
	}
}
