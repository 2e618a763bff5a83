package node

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/gateway"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/natstest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// transcript collects text from any goroutine.
type transcript struct {
	mutex sync.Mutex
	lines []string
}

func (s *transcript) Write(line []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.lines = append(s.lines, string(line))
	return len(line), nil
}

// await returns the first line that has the words.
func (s *transcript) await(t *testing.T, words string) (line string) {
	t.Helper()
	natstest.Await(t, words, func() bool {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		for _, line = range s.lines {
			if strings.Contains(line, words) {
				return true
			}
		}
		return false
	})
	return line
}

type rig struct {
	*Node
	log transcript
	// reigns counts the calls of Config.Owning that have not returned.
	reigns atomic.Int32
}

func start(t *testing.T, config Config) *rig {
	t.Helper()
	r := &rig{}
	config.Logger = slog.New(slog.NewTextHandler(&r.log, nil))
	config.Owning = func(ctx context.Context, _ *Node) {
		r.reigns.Add(1)
		<-ctx.Done()
		r.reigns.Add(-1)
	}
	var err error
	r.Node, err = Start(t.Context(), config)
	check(t, err)
	t.Cleanup(r.Stop)
	return r
}

func alone(data string) Config { return Config{Broker: broker.Config{Data: data, NoListen: true}} }

func joining(url string, replicas int) Config {
	return Config{Broker: broker.Config{Remote: broker.Remote{URL: url}, Replicas: replicas}}
}

func (r *rig) self() (self Member) {
	for _, m := range r.Nodes() {
		if m.ID == r.ID() {
			self = m
		}
	}
	return self
}

// want makes a request as an admin, and checks the value in its answer.
func (r *rig) want(t *testing.T, request, value string) {
	t.Helper()
	answer, err := r.Call(t.Context(), &link.Call{Game: "chess", Admin: true, Request: []byte(request)})
	check(t, err)
	if fields := parse(t, string(answer)); fields.Ev != "ok" || string(fields.Value) != value {
		t.Fatalf("%s answered %s, want the value %s", request, answer, value)
	}
}

const addOne = `{"op":"add","name":"shared.n","by":1}`

type event struct {
	Ev, Match, Token string
	Value            json.RawMessage
}

func parse(t *testing.T, frame string) (e event) {
	t.Helper()
	check(t, json.Unmarshal([]byte(frame), &e))
	return e
}

// player is a client on a node's gateway. It echoes beats.
type player struct {
	heard transcript
	says  chan string
}

func (r *rig) join(t *testing.T, frames ...string) *player {
	p := &player{says: make(chan string, 1000)}
	session := r.Gateway().Open(p, gateway.Client{Game: "chess"})
	for _, frame := range frames {
		p.says <- frame
	}
	go func() {
		for {
			select {
			case frame := <-p.says:
				session.Receive(false, []byte(frame))
				session.Flush()
			case <-t.Context().Done():
				return
			}
		}
	}()
	return p
}

func (p *player) Write(_ bool, frame []byte) {
	_, _ = p.heard.Write(frame)
	var beat struct {
		Ev string
		V  int
	}
	if json.Unmarshal(frame, &beat) == nil && beat.Ev == "beat" {
		p.says <- fmt.Sprintf(`{"op":"beat","v":%d}`, beat.V)
	}
}

func (p *player) Close(code int, _ string) { _, _ = fmt.Fprint(&p.heard, "closed with ", code) }
func (p *player) Backlog() int             { return 0 }
func (p *player) Flush()                   {}

// pair takes two players who have queued into a match.
func pair(t *testing.T, a, b *player) {
	t.Helper()
	for _, p := range []*player{a, b} {
		p.says <- fmt.Sprintf(`{"op":"ready","match":%q}`, parse(t, p.heard.await(t, `"ev":"offer"`)).Match)
	}
	a.heard.await(t, `"ev":"matched"`)
	b.heard.await(t, `"ev":"matched"`)
}

const queue = `{"op":"queue"}`
