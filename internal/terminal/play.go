package terminal

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"time"
	"unicode/utf8"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/clients/wire"
)

// Player plays one match: each line of In is a message, and each message a line of Out.
type Player struct {
	In  io.Reader
	Out Output
	Log *log.Logger
	// Linger is how long to wait for answers after the end of In.
	Linger time.Duration
}

// Play queues, and returns when the match is over.
func (p Player) Play(ctx context.Context, client *duovar.Client) error {
	match, err := client.Queue(ctx)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	typed := make(chan error, 1)
	go func() { typed <- p.sendLines(ctx, match) }()

	var lingered <-chan time.Time
	for {
		select {
		case m, open := <-match.Messages():
			if !open {
				return outcome(match, p.Log)
			}
			if m.Gap && !p.Out.JSON {
				p.Log.Printf("messages from seat %d were lost", m.From)
			} else if err := p.Out.message(m, len(match.Players)); err != nil {
				return err
			}
		case err := <-typed:
			if err != nil && match.Err() == nil {
				return unlessInterrupted(ctx, err)
			}
			lingered = time.After(p.Linger)
		case <-lingered:
			if err := match.Leave(ctx); err != nil {
				return unlessInterrupted(ctx, err)
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (p Player) sendLines(ctx context.Context, match *duovar.Match) error {
	lines := bufio.NewScanner(p.In)
	lines.Buffer(nil, wire.MaxFrame)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		var err error
		switch {
		case !utf8.Valid(line) || bytes.ContainsRune(line, 0):
			err = errors.New("it is not UTF-8 text; save the input as UTF-8")
		case !p.Out.JSON:
			err = match.Send(ctx, string(line))
		case len(bytes.TrimSpace(line)) > 0:
			err = match.Send(ctx, json.RawMessage(line))
		}
		if err != nil {
			return fmt.Errorf("line %d of the input: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d of the input is over %d KiB; split it", number, wire.MaxFrame>>10)
	}
	return lines.Err()
}

// outcome logs why a match ended. Only an end that the server did not announce is an error.
func outcome(match *duovar.Match, log *log.Logger) error {
	if reason, ok := errors.AsType[*duovar.Error](match.Err()); ok && !errors.Is(match.Client().Err(), reason) {
		log.Print("ended: ", reason.Code)
		return nil
	}
	return match.Err()
}
