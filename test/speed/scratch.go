//go:build linux

package main

import (
	"context"
	"fmt"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/bench"
)

// project follows the script in docs/scratch.md, but answers an offer at once and not on its timer.
type project struct {
	*bench.Socket
	// states has each value of pair.state, or "" once the socket has failed.
	states chan string
}

func openProject(ctx context.Context, s server, id int) project {
	p := project{must(bench.Dial(ctx, s.WS)), make(chan string, 16)}
	context.AfterFunc(ctx, p.Close)
	p.Listen(func(_ bool, frame []byte) {
		var line struct {
			Name  string   `json:"name"`
			Value wire.Raw `json:"value"`
		}
		if wire.Unmarshal(frame, &line) == nil && line.Name == "☁ pair.state" {
			p.states <- string(line.Value)
		}
	}, func(error) { p.states <- "" })
	p.Text(fmt.Appendf(nil, `{"method":"handshake","project_id":"speed-%d","user":"player"}`, id))
	return p
}

// join writes pair.join, and waits for a state.
func (p project) join(ctx context.Context, number int, want string) error {
	set := fmt.Appendf(nil, `{"method":"set","name":"☁ pair.join","value":%d}`, number)
	for p.Text(set).Flush(); ; {
		select {
		case state := <-p.states:
			switch state {
			case want:
				return nil
			case "2":
				p.Text(set).Flush()
			case "", "5":
				return fmt.Errorf("the project lost its socket or its place (state %q)", state)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func pairProjects(ctx context.Context, s server, id int) bench.Step {
	projects, number := []project{openProject(ctx, s, id), openProject(ctx, s, id)}, 0
	return func(ctx context.Context) error {
		number++
		if err := together(2, func(i int) error { return projects[i].join(ctx, number, "3") }); err != nil {
			return err
		}
		return together(2, func(i int) error { return projects[i].join(ctx, 0, "0") })
	}
}
