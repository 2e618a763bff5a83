package natsapi_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/broker"
)

const patience = 20 * time.Second

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, url, key string) *nats.Conn {
	t.Helper()
	conn, err := broker.Remote{URL: url, NKey: key}.Connect(nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond))
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func subscribe(t *testing.T, conn *nats.Conn, subject string) *nats.Subscription {
	t.Helper()
	s, err := conn.SubscribeSync(subject)
	check(t, err)
	check(t, conn.Flush())
	return s
}

func next(t *testing.T, s *nats.Subscription) *nats.Msg {
	t.Helper()
	m, err := s.NextMsg(patience)
	check(t, err)
	return m
}

func ask(t *testing.T, conn *nats.Conn, subject, request string) string {
	t.Helper()
	m, err := conn.Request(subject, []byte(request), patience)
	check(t, err)
	return string(m.Data)
}

// like turns a line of the manual, where … stands for anything, into a pattern.
func like(line string) *regexp.Regexp {
	return regexp.MustCompile("(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !like(want).MatchString(got) {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

// block is a fenced example of the manual.
type block struct{ language, text string }

func examples(t *testing.T, page string) (blocks []block) {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	check(t, err)
	for _, found := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)\n```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, block{found[1], found[2]})
	}
	return blocks
}

// bot is a plain NATS client that plays chess.
type bot struct {
	t    *testing.T
	conn *nats.Conn
	in   string
	out  *nats.Subscription
}

func newBot(t *testing.T, conn *nats.Conn, name string) *bot {
	subject := "duovar-admin.chess.bot." + name
	return &bot{t: t, conn: conn, in: subject + ".in", out: subscribe(t, conn, subject+".out")}
}

// send takes headers as names and values in turn.
func (b *bot) send(frame string, headers ...string) {
	b.t.Helper()
	m := nats.NewMsg(b.in)
	m.Data = []byte(frame)
	for i := 0; i < len(headers); i += 2 {
		m.Header.Set(headers[i], headers[i+1])
	}
	check(b.t, b.conn.PublishMsg(m))
}

// header skips to the next message that has one.
func (b *bot) header(name string) *nats.Msg {
	b.t.Helper()
	for {
		if m := next(b.t, b.out); m.Header.Get(name) != "" {
			return m
		}
	}
}

// await skips to the next event of one type.
func await[E wire.Event](b *bot) E {
	b.t.Helper()
	for {
		event, err := wire.Decode(next(b.t, b.out).Data)
		check(b.t, err)
		if e, ok := event.(E); ok {
			return e
		} else if refusal, ok := event.(*wire.Error); ok {
			b.t.Fatal(refusal)
		}
	}
}

func pair(a, b *bot) {
	a.t.Helper()
	a.send(`{"op":"queue"}`)
	await[*wire.Queued](a)
	b.send(`{"op":"queue"}`)
	for _, player := range []*bot{a, b} {
		player.send(`{"op":"ready","match":"` + await[*wire.Offer](player).Match + `"}`)
	}
	await[*wire.Matched](a)
	await[*wire.Matched](b)
}
