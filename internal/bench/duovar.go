package bench

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/duovar/duovar/clients/wire"
)

// Duovar is a server that speaks docs/websocket.md.
type Duovar struct {
	URL, Game string
	// Text sends payloads as JSON strings instead of binary frames.
	Text bool
}

type duovarPlayer struct {
	*Socket
	to      Listener
	text    bool
	queue   []byte
	playing atomic.Bool
	seen    [2]uint64
}

// Connect implements Target.
func (d Duovar) Connect(ctx context.Context, at Seating, to Listener) (Player, error) {
	socket, err := Dial(ctx, strings.TrimSuffix(d.URL, "/")+"/v1/"+url.PathEscape(d.Game))
	if err != nil {
		return nil, err
	}
	p := &duovarPlayer{Socket: socket, to: to, text: d.Text, queue: fmt.Appendf(nil, `{"op":"queue","value":"%d"}`, at.Run)}
	socket.Listen(p.receive, to.Failed)
	return p, nil
}

func (p *duovarPlayer) Queue(context.Context) error {
	if p.playing.Swap(false) {
		p.Text([]byte(`{"op":"leave"}`))
	}
	p.Text(p.queue).Flush()
	return nil
}

func (p *duovarPlayer) Send(payload []byte) {
	if p.text {
		p.Text([]byte(`{"op":"send","data":"`), payload, []byte(`"}`)).Flush()
	} else {
		p.Binary(payload).Flush()
	}
}

func (p *duovarPlayer) receive(isBinary bool, frame []byte) {
	if isBinary {
		const head = 5
		if len(frame) >= head {
			p.seen[frame[0]%2] = uint64(binary.BigEndian.Uint32(frame[1:]))
			p.to.Message(frame[head:])
		}
		return
	}
	switch string(field(frame, `"ev":`)) {
	case "message":
		p.seen[digits(field(frame, `"from":`))%2] = digits(field(frame, `"seq":`))
		p.to.Message(field(frame, `"data":`))
	case "beat":
		echo := append(append(make([]byte, 0, 64), `{"op":"beat","v":`...), field(frame, `"v":`)...)
		if p.playing.Load() {
			echo = strconv.AppendUint(append(echo, `,"seen":[`...), p.seen[0], 10)
			echo = append(strconv.AppendUint(append(echo, ','), p.seen[1], 10), ']')
		}
		p.Text(append(echo, '}')).Flush()
	case "offer":
		if field(frame, `"answered":`) == nil {
			p.Text([]byte(`{"op":"ready","match":"`), field(frame, `"match":`), []byte(`"}`)).Flush()
		}
	case "matched":
		p.seen = [2]uint64{}
		p.playing.Store(true)
		p.to.Matched(int(digits(field(frame, `"seat":`))))
	case "presence":
		if p.playing.Load() && string(field(frame, `"state":`)) == "offline" {
			p.to.OpponentGone()
		}
	case "ended":
		if p.playing.Swap(false) {
			p.to.OpponentGone()
		}
	case "displaced":
		p.Text(p.queue).Flush()
	case "error":
		p.to.Failed(refusal(frame))
	}
}

// LiftLimits says how to prepare a server.
const LiftLimits = "for a load test, set its limits messages_per_second, bytes_per_second and connections_per_address to 0"

func refusal(frame []byte) error {
	var why wire.Error
	_ = wire.Unmarshal(frame, &why) // which then has no message
	if why.Code == wire.CodeRateLimited || why.Code == wire.CodeTooMany {
		return fmt.Errorf("the server refused (%s): %s", LiftLimits, why.Message)
	}
	return fmt.Errorf("the server refused with %s: %s", why.Code, why.Message)
}

// field finds a plain value in compact JSON. A real decoder would cost more than the server's whole relay.
func field(frame []byte, key string) []byte {
	_, value, found := bytes.Cut(frame, []byte(key))
	if !found {
		return nil
	}
	if text, quoted := bytes.CutPrefix(value, []byte(`"`)); quoted {
		text, _, _ = bytes.Cut(text, []byte(`"`))
		return text
	}
	return value[:max(0, bytes.IndexAny(value, ",}"))]
}

func digits(text []byte) (n uint64) {
	for _, c := range text {
		n = n*10 + uint64(c-'0')
	}
	return n
}
