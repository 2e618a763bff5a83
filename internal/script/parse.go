// Package script reads and runs the scripts of "duovar test". docs/testing.md describes the language.
package script

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/settings"
)

// Script is a parsed file.
type Script struct {
	file        string
	players     []string
	gameServers []string
	nodes       int
	queues      map[string]any
	limits      map[string]any
	steps       []step
	expects     bool
	firstSet    *step // the first line that changes a setting
	parsing     step
	queueUses   []queueUse
}

// step is a line that does or expects something.
type step struct {
	line int
	text string
	do   func(*run) error
}

const (
	maxBytes = 1 << 20
	maxNodes = 9
)

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// Parse reads a script. Its error lists every faulty line.
func Parse(file string, text []byte) (*Script, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s: a script may have at most 1 MiB; split it", file)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", file, err)
	}
	s := &Script{file: file, nodes: 1, queues: map[string]any{}}
	var faults []error
	last := 1
	for i, line := range lineEnd.Split(string(text), -1) {
		if strings.TrimSpace(line) != "" {
			last = i + 1
		}
		if err := s.parseLine(i+1, line); err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", file, i+1, err))
		}
	}
	if len(faults) == 0 && !s.expects {
		return nil, fmt.Errorf(`%s:%d: the script ends without expecting anything; add a line such as "ann gets matched" or "var online is 2"`, file, last)
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return s, nil
}

func (s *Script) parseLine(number int, line string) error {
	words, text, err := split(line)
	if err != nil || len(words) == 0 {
		return err
	}
	if !utf8.ValidString(text) {
		return errors.New("this is not UTF-8 text; save the file as UTF-8")
	}
	next := step{line: number, text: text}
	s.parsing = next
	switch words[0] {
	case "players":
		return s.parsePlayers(words[1:])
	case "queue", "limits", "nodes":
		if len(s.steps) > 0 {
			return fmt.Errorf("a %s line is a setting, and must come before the first step", words[0])
		}
		if s.firstSet == nil {
			s.firstSet = &next
		}
		return s.parseSetting(words[0], words[1:])
	case "wait":
		next.do, err = parseWait(words[1:])
	case "var":
		next.do, err = s.parseVar(words[1:])
	case "gameserver":
		next.do, err = s.parseGameServer(words[1:])
	case "server", "node", "storage":
		next.do, err = s.parseFault(words)
	default:
		next.do, err = s.parsePlayerStep(words)
	}
	if err == nil {
		s.steps = append(s.steps, next)
	}
	return err
}

var (
	playerName = regexp.MustCompile(`^\pL[\pL\pN_-]*$`)
	keywords   = strings.Fields("players queue limits nodes wait var server node storage gameserver all")
	reserved   = append([]string{"never", "true", "false", "null"}, keywords...)
)

func (s *Script) parsePlayers(names []string) error {
	if len(names) == 0 {
		return errors.New(`name the players, as in "players ann, bob"`)
	}
	for _, name := range names {
		switch _, isVerb := findVerb(name); {
		case !playerName.MatchString(name):
			return fmt.Errorf("%q cannot be a player: a name is letters, digits, - and _, and starts with a letter", name)
		case isVerb || slices.Contains(reserved, name) || label.MatchString(name):
			return fmt.Errorf("%q cannot be a player: scripts use that word", name)
		case slices.Contains(s.players, name):
			return fmt.Errorf("%s is named twice", name)
		}
		s.players = append(s.players, name)
	}
	return nil
}

func (s *Script) parseSetting(kind string, words []string) (err error) {
	var trial Script
	switch {
	case len(words) == 0 || kind == "queue" && fieldWord.MatchString(words[0]):
		return errors.New(`a setting looks like "queue default size=4", "limits watches=2" or "nodes 3"`)
	case kind == "nodes":
		if s.nodes, err = strconv.Atoi(strings.Join(words, " ")); err != nil || s.nodes < 1 || s.nodes > maxNodes {
			return fmt.Errorf("nodes takes a number from 1 to %d", maxNodes)
		}
		return nil
	case kind == "limits" && s.limits != nil, kind == "queue" && s.queues[words[0]] != nil:
		return errors.New("these settings were given before; put them on one line")
	case kind == "limits":
		s.limits, err = parseObject(words, nil)
		trial.limits = s.limits
	default:
		s.queues[words[0]], err = parseObject(words[1:], nil)
		trial.queues = map[string]any{words[0]: s.queues[words[0]]}
	}
	if err != nil {
		return err
	}
	_, err = trial.settings("game")
	if fault, ok := errors.AsType[*settings.Error](err); ok {
		return errors.New(fault.Message)
	}
	return err
}

// settings writes the script's settings as JSON, which is YAML, for the server's own parser.
func (s *Script) settings(game string) (*settings.Settings, error) {
	type object = map[string]any
	return settings.Parse(s.file, wire.Marshal(object{"games": object{game: object{"queues": s.queues}}, "limits": s.limits}))
}

func parseWait(words []string) (func(*run) error, error) {
	d, err := parseDuration(strings.Join(words, " "))
	return func(r *run) error {
		r.pass(d)
		return nil
	}, err
}

func (s *Script) parsePlayerStep(words []string) (func(*run) error, error) {
	var who []string
	if words[0] == "all" {
		who, words = slices.Clone(s.players), words[1:]
	}
	for len(words) > 0 && slices.Contains(s.players, words[0]) {
		if slices.Contains(who, words[0]) {
			return nil, fmt.Errorf("%s is named twice", words[0])
		}
		who, words = append(who, words[0]), words[1:]
	}
	never := len(words) > 0 && words[0] == "never"
	if never {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil, errors.New(`the line ends before saying what happens, as in "ann queues"`)
	}
	name, known := findVerb(words[0])
	switch {
	case len(who) == 0:
		return nil, fmt.Errorf("%q is not a player (%s), nor one of: %s", words[0], s.cast(), strings.Join(keywords, ", "))
	case !known:
		return nil, fmt.Errorf("%q is not a player (%s), nor something that players do: %s", words[0], s.cast(), verbList())
	case name == "get":
		return s.parseExpectation(who, never, words[1:])
	case never:
		return nil, errors.New(`never goes with gets, as in "ann never gets displaced"`)
	}
	return s.parseAction(who, name, words[1:])
}

func (s *Script) cast() string {
	if len(s.players) == 0 {
		return `no "players" line has named any`
	}
	return strings.Join(s.players, ", ")
}

func (s *Script) checkPlayer(name any) error {
	if text, _ := name.(string); !slices.Contains(s.players, text) {
		return fmt.Errorf("%s is not a player (%s)", show(name), s.cast())
	}
	return nil
}
