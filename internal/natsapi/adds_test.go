package natsapi_test

import (
	"bytes"
	"context"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
)

func dial(t *testing.T, url string) *websocket.Conn {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url+"/v1/chess", nil)
	check(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

// answer returns the next frame that is not the welcome or a beat.
func answer(ctx context.Context, conn *websocket.Conn) ([]byte, error) {
	for {
		_, frame, err := conn.Read(ctx)
		if !bytes.HasPrefix(frame, []byte(`{"ev":"welcome"`)) && !bytes.HasPrefix(frame, []byte(`{"ev":"beat"`)) {
			return frame, err
		}
	}
}

// Half of the clients use WebSocket and half NATS. Every add must see a sum of its own.
func TestConcurrentAddsAreExact(t *testing.T) {
	const clients, adds = 50, 200
	request := []byte(`{"op":"add","id":1,"name":"shared.n","by":1}`)
	server := duovartest.Start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	var sums sync.Map
	var running sync.WaitGroup
	for i := range clients {
		var add func() ([]byte, error)
		if i%2 == 0 {
			conn := dial(t, server.URL)
			add = func() ([]byte, error) {
				if err := conn.Write(ctx, websocket.MessageText, request); err != nil {
					return nil, err
				}
				return answer(ctx, conn)
			}
		} else {
			conn := connect(t, server.NATSURL, server.AdminKey)
			add = func() ([]byte, error) {
				m, err := conn.RequestWithContext(ctx, write, request)
				if err != nil {
					return nil, err
				}
				return m.Data, nil
			}
		}
		running.Go(func() {
			for range adds {
				frame, err := add()
				var ok wire.OK
				if err != nil || wire.Unmarshal(frame, &ok) != nil || ok.Value == nil {
					t.Errorf("got %s, %v", frame, err)
					return
				}
				if _, twice := sums.LoadOrStore(string(ok.Value), true); twice {
					t.Errorf("two adds made %s", ok.Value)
				}
			}
		})
	}
	running.Wait()
	server.Restart()
	expect(t, ask(t, connect(t, server.NATSURL, server.WatchKey), read, `{"op":"get","name":"shared.n"}`), `{"ev":"ok","value":10000,…`)
}
