package gateway_test

import (
	"bytes"
	"testing"

	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/gateway"
)

// bot answers offers and parses nothing else, so that a profile shows the server alone.
type bot struct {
	session *gateway.Session
	ready   []byte
}

func (b *bot) Write(_ bool, frame []byte) {
	if rest, ok := bytes.CutPrefix(frame, []byte(`{"ev":"offer"`)); ok {
		b.ready = append(append(b.ready[:0], `{"op":"ready"`...), rest...)
	}
}
func (*bot) Close(int, string) {}
func (*bot) Backlog() int      { return 0 }
func (*bot) Flush()            {}

// BenchmarkMatch is the cost of a match without sockets, NATS or the disk.
func BenchmarkMatch(b *testing.B) {
	const players = 100
	r, bots := newRig(b, unlimited()), make([]bot, players)
	for i := range bots {
		bots[i].session = r.gateway.Open(&bots[i], gateway.Client{Game: "game"})
	}
	queue, send, leave := []byte(`{"op":"queue"}`), []byte(`{"op":"send","data":"e4"}`), []byte(`{"op":"leave"}`)
	b.ReportAllocs()
	for n := 0; n < b.N; n += players / 2 {
		for _, frame := range [][]byte{queue, nil, send, leave} {
			for i := range bots {
				if frame == nil {
					bots[i].session.Receive(false, bots[i].ready)
				} else {
					bots[i].session.Receive(false, frame)
				}
				bots[i].session.Flush()
			}
			r.exchange()
		}
		r.pass(heartbeat.Tick)
	}
}
