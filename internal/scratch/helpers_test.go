package scratch_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
)

const patience = 20 * time.Second

// peer is a WebSocket client. It reads, and so answers pings, only when a test asks for something.
type peer struct {
	t       *testing.T
	conn    *websocket.Conn
	pending []string
}

func dial(t *testing.T, url string, header http.Header) *peer {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{HTTPHeader: header})
	if err != nil {
		t.Fatal(err)
	}
	conn.SetReadLimit(-1)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return &peer{t: t, conn: conn}
}

const handshake = `{"method":"handshake","project_id":123,"user":"player"}`

// join returns once the server has put the client in project 123, which it proves by asking for its pair state.
func join(t *testing.T, url string) *peer {
	t.Helper()
	p := dial(t, url, nil)
	p.send(handshake)
	p.set("pair.send", "0")
	var variables []string
	for line := p.next(); line != "pair.ticket=0"; line = p.next() {
		if !strings.HasPrefix(line, "pair.") {
			variables = append(variables, line)
		}
	}
	p.pending = append(variables, p.pending...)
	return p
}

func setLine(name, value string) string {
	return fmt.Sprintf(`{"method":"set","name":"☁ %s","value":%s}`, name, value)
}

func (p *peer) set(name, value string) { p.send(setLine(name, value)) }

func (p *peer) send(lines ...string) {
	p.t.Helper()
	if err := p.conn.Write(p.t.Context(), websocket.MessageText, []byte(strings.Join(lines, "\n"))); err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) read() ([]byte, error) {
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	defer cancel()
	_, frame, err := p.conn.Read(ctx)
	return frame, err
}

// next returns the next set line as NAME=VALUE.
func (p *peer) next() string {
	p.t.Helper()
	if len(p.pending) == 0 {
		frame, err := p.read()
		if err != nil {
			p.t.Fatal(err)
		}
		for line := range strings.SplitSeq(string(frame), "\n") {
			var m struct {
				Method, Name string
				Value        json.RawMessage
			}
			if err := json.Unmarshal([]byte(line), &m); err != nil || m.Method != "set" {
				p.t.Fatalf("not a set line: %.200q", line)
			}
			p.pending = append(p.pending, strings.TrimPrefix(m.Name, "☁ ")+"="+string(m.Value))
		}
	}
	line := p.pending[0]
	p.pending = p.pending[1:]
	return line
}

// expect requires exactly these lines next.
func (p *peer) expect(lines ...string) {
	p.t.Helper()
	for _, want := range lines {
		if got := p.next(); got != want {
			p.t.Fatalf("got %.80s, want %.80s", got, want)
		}
	}
}

// skipTo returns the lines before the one wanted.
func (p *peer) skipTo(want string) (skipped []string) {
	p.t.Helper()
	for line := p.next(); line != want; line = p.next() {
		skipped = append(skipped, line)
	}
	return skipped
}

func (p *peer) expectClose(want websocket.StatusCode) {
	p.t.Helper()
	for {
		if _, err := p.read(); err != nil {
			if websocket.CloseStatus(err) != want {
				p.t.Fatalf("got %v, want close code %d", err, want)
			}
			return
		}
	}
}

// player connects to the same game with duovar's own protocol.
func player(t *testing.T, url string) *peer { return dial(t, url+"/v1/123", nil) }

// await skips to a player's next event of one type.
func await[E wire.Event](p *peer) E {
	p.t.Helper()
	for {
		frame, err := p.read()
		if err != nil {
			p.t.Fatal(err)
		}
		switch event, _ := wire.Decode(frame); e := event.(type) {
		case E:
			return e
		case *wire.Error:
			p.t.Fatal(e)
		case *wire.Beat:
			p.send(fmt.Sprintf(`{"op":"beat","v":%d}`, e.V))
		}
	}
}

// store sets a variable as a player, and waits until it is saved.
func (p *peer) store(name, value string) {
	p.t.Helper()
	p.send(fmt.Sprintf(`{"op":"set","id":1,"name":"shared.☁ %s","value":%s}`, name, value))
	await[*wire.OK](p)
}
