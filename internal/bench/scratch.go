package bench

import (
	"bytes"
	"context"
	"fmt"
)

// Scratch is any server that speaks the Scratch cloud protocol. A table is a project, in which
// each client writes a variable of its own.
type Scratch struct{ URL string }

type scratchPlayer struct {
	*Socket
	at  Seating
	to  Listener
	set []byte
	met map[string]bool
}

// Connect implements Target.
func (s Scratch) Connect(ctx context.Context, at Seating, to Listener) (Player, error) {
	socket, err := Dial(ctx, s.URL)
	if err != nil {
		return nil, err
	}
	p := &scratchPlayer{Socket: socket, at: at, to: to, met: map[string]bool{}}
	p.set = fmt.Appendf(nil, `{"method":"set","name":"☁ seat %d","value":"`, at.Seat)
	socket.Listen(p.receive, to.Failed)
	return p, nil
}

// Queue joins the project. Nothing acknowledges that, so each client writes its seat's number,
// and is matched once it has read all the others'.
func (p *scratchPlayer) Queue(context.Context) error {
	p.Text(fmt.Appendf(nil, `{"method":"handshake","project_id":"bench-%d-%d","user":"player%03d"}`, p.at.Run, p.at.Table, p.at.Seat))
	p.Send(fmt.Append(nil, p.at.Seat))
	return nil
}

func (p *scratchPlayer) Send(payload []byte) { p.Text(p.set, payload, []byte(`"}`)).Flush() }

func (p *scratchPlayer) receive(_ bool, frame []byte) {
	for line := range bytes.Lines(frame) {
		value := field(line, `"value":`)
		if len(value) >= smallestPayload {
			p.to.Message(value)
		} else if seat := string(value); !p.met[seat] && seat != fmt.Sprint(p.at.Seat) {
			if p.met[seat] = true; len(p.met) == p.at.Size-1 {
				p.to.Matched(p.at.Seat)
			}
		}
	}
}
