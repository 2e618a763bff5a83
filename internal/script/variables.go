package script

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/link"
)

func (s *Script) parseVar(words []string) (func(*run) error, error) {
	s.expects = true
	words, within, err := cutDuration(words, "within")
	if err != nil {
		return nil, err
	}
	if len(words) != 3 || words[1] != "is" {
		return nil, errors.New(`write "var NAME is VALUE" or "var NAME is absent"`)
	}
	name, absent := strings.Trim(words[0], `"`), words[2] == "absent"
	want, err := parseValue(words[2])
	return func(r *run) error {
		realName, err := r.resolveName(name)
		if err != nil {
			return err
		}
		var text string
		holds := func() bool {
			var got any
			if text, err = r.read(realName); text == "" {
				return absent || err != nil
			}
			return !absent && wire.Unmarshal([]byte(r.labels.apply(text)), &got) == nil && fits(got, want)
		}
		if expected := name + " is " + words[2]; r.await(within, holds) {
			r.record(entry{kind: checked, text: expected})
		} else {
			err = &mismatch{expected: expected, actual: name + " is " + r.showJSON(text)}
		}
		return err
	}, errors.Join(err, s.checkPossible(name))
}

// Any name can be absent, so a misspelt one would pass.

var variableName = regexp.MustCompile(`^(online|shared\..+|queue\.([^.]+)\.(next_ticket|length|last)|` +
	`player\.[^.]+\.(beat|data\..+)|match\.M\d+\.(handshake|data\..+)|lobby\.R\d+|room\.\d+)$`)

// checkPossible refuses a name that no variable can have.
func (s *Script) checkPossible(name string) error {
	parts := variableName.FindStringSubmatch(name)
	if parts == nil {
		return fmt.Errorf("no variable can be named %q; names are like online, shared.NAME, queue.Q.length, queue.Q.last, queue.Q.next_ticket, "+
			"player.ann.beat, player.ann.data.NAME, match.M1.handshake, match.M1.data.NAME and lobby.R1", name)
	}
	if queue := parts[2]; queue != "" {
		s.useQueue(queue)
	}
	return s.checkVariable(name)
}

func (s *Script) checkVariable(name string) error {
	if parts := strings.Split(name, "."); len(parts) > 2 && parts[0] == "player" {
		return s.checkPlayer(parts[1])
	}
	return nil
}

func isBeat(name string) bool {
	scope, _ := cloudvar.ScopeOf(name)
	return scope == cloudvar.Protocol && strings.HasPrefix(name, "player.") && strings.HasSuffix(name, ".beat")
}

// read returns a variable's JSON, or "" if it is absent.
func (r *run) read(name string) (string, error) {
	switch {
	case r.world == nil:
		return r.readLive(name)
	case isBeat(name):
		return r.beats[wire.VarSubject(wire.PublicRoot, r.game, name)], nil
	}
	v, _ := r.world.Saved.Get(r.game, name)
	return v.Value, nil
}

// readLive asks through one of the players, since a connection of its own would be counted as online.
func (r *run) readLive(name string) (string, error) {
	const pause = 20 * time.Millisecond // keeps polling under the rate limit
	if isBeat(name) {
		return "", notLive("a beat is not stored, so it cannot be read; watch it")
	}
	for _, player := range r.script.players {
		p := r.players[player]
		if !p.Online() || !(cloudvar.Viewer{Player: p.ID, Match: p.Match()}).Reads(name) {
			continue
		}
		r.pass(pause)
		switch answer := r.probe(p, wire.Request{Op: wire.OpGet, Name: name}).(type) {
		case *wire.OK:
			return string(answer.Value), nil
		case *wire.Error:
			if answer.Code == wire.CodeNotFound {
				return "", nil
			}
			return "", answer
		default:
			return "", fmt.Errorf("the server did not answer %s's request for the variable", p.name)
		}
	}
	return "", notLive("no player who may read the variable is connected")
}

func (r *run) committed(changes []cloudvar.Var) {
	for _, v := range changes {
		if (cloudvar.Viewer{Admin: true}).Reads(v.Name) {
			r.record(entry{kind: changed, who: v.Name, text: v.Value})
		}
	}
}

func (r *run) published(p link.Packet) {
	var beat wire.Var
	if strings.HasPrefix(p.Subject, wire.PublicRoot) && strings.HasSuffix(p.Subject, ".beat") && wire.Unmarshal(p.Data, &beat) == nil {
		r.beats[p.Subject] = string(beat.Value)
	}
}
