package server_test

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/server"
)

// player speaks the WebSocket protocol by hand.
type player struct {
	t    *testing.T
	conn *websocket.Conn
}

func connect(t *testing.T, url string, frames ...string) player {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url+"/v1/chess", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	p := player{t, conn}
	for _, frame := range frames {
		p.send(frame)
	}
	return p
}

func (p player) send(frame string) {
	p.t.Helper()
	if err := p.conn.Write(p.t.Context(), websocket.MessageText, []byte(frame)); err != nil {
		p.t.Fatal(err)
	}
}

// await skips to the next event of a type.
func await[E wire.Event](p player) E {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), 20*time.Second)
	defer cancel()
	for {
		_, frame, err := p.conn.Read(ctx)
		if err != nil {
			p.t.Fatalf("waiting for %T: %v", *new(E), err)
		}
		event, _ := wire.Decode(frame)
		if wanted, ok := event.(E); ok {
			return wanted
		}
	}
}

func (p player) closeCode() int {
	for {
		if _, _, err := p.conn.Read(p.t.Context()); err != nil {
			return int(websocket.CloseStatus(err))
		}
	}
}

func TestAMatchAndItsVariablesSurviveARestart(t *testing.T) {
	s := duovartest.Start(t, duovartest.Settings("games: {chess: {queues: {default: {handshake: 1m, grace: 1m}}}}"))
	a, b := connect(t, s.URL, `{"op":"queue"}`), connect(t, s.URL, `{"op":"queue"}`)
	token := await[*wire.Welcome](a).Token
	for _, p := range []player{a, b} {
		p.send(`{"op":"ready","match":"` + await[*wire.Offer](p).Match + `"}`)
	}
	match := await[*wire.Matched](a).Match
	a.send(`{"op":"set","name":"shared.score","value":7}`)
	a.send(`{"op":"send","data":"e4"}`)
	if got := string(await[*wire.Message](b).Data); got != `"e4"` {
		t.Fatalf("the opponent heard %s", got)
	}

	s.Restart()
	if code := a.closeCode(); code != wire.CloseRestart {
		t.Errorf("closed with %d", code)
	}
	a = connect(t, s.URL, `{"op":"hello","token":"`+token+`"}`, `{"op":"get","id":1,"name":"shared.score"}`)
	if again := await[*wire.Matched](a); again.Match != match || !again.Resumed {
		t.Errorf("came back to %+v", again)
	}
	if got := string(await[*wire.OK](a).Value); got != "7" {
		t.Errorf("the score is %s", got)
	}
}

func TestAStartedServerIsHealthy(t *testing.T) {
	response, err := http.Get(duovartest.Start(t).HTTPURL + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("status %d", response.StatusCode)
	}
}

func TestAFailedStartNamesTheRemedyAndDisturbsNothing(t *testing.T) {
	running := duovartest.Start(t)
	const free = "127.0.0.1:0"
	data := t.TempDir()
	for want, config := range map[string]server.Config{
		"another address with --listen": {Listen: strings.TrimPrefix(running.URL, "ws://"), NATSListen: free, Data: data},
		"--listen takes HOST:PORT":      {Listen: "7420", NATSListen: free, Data: data},
		"--nats-listen":                 {Listen: free, NATSListen: strings.TrimPrefix(running.NATSURL, "nats://"), Data: data},
		"another duovar is using":       {Listen: free, NATSListen: free, Data: running.Data},
	} {
		config.Log = slog.New(slog.DiscardHandler)
		if _, err := server.Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", config, err, want)
		}
	}
	if await[*wire.Queued](connect(t, running.URL, `{"op":"queue"}`)).Ticket != 0 {
		t.Error("the running server has lost count")
	}
}
