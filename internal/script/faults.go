package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/duovar/duovar/internal/world"
)

var faults = map[string]func(*world.Node){
	"crashes":     (*world.Node).Crash,
	"stops":       (*world.Node).Stop,
	"starts":      (*world.Node).Start,
	"restarts":    func(n *world.Node) { n.Crash(); n.Start() },
	"pauses":      (*world.Node).Pause,
	"resumes":     (*world.Node).Resume,
	"disconnects": (*world.Node).CutOff,
	"reconnects":  (*world.Node).Reconnect,
	"leads":       (*world.Node).TakeOver,
}

func (s *Script) parseFault(words []string) (func(*run) error, error) {
	parse := s.parseNodeFault
	if words[0] == "storage" {
		parse = parseStall
	}
	strike, err := parse(words)
	return func(r *run) error {
		if r.world == nil {
			return notLive("a script cannot control a live server")
		}
		r.note(strings.Join(words, " "))
		strike(r.world)
		r.pass(0)
		return nil
	}, err
}

func parseStall(words []string) (func(*world.World), error) {
	if len(words) != 4 || words[1] != "stalls" || words[2] != "for" {
		return nil, errors.New(`write "storage stalls for 5s"`)
	}
	d, err := parseDuration(words[3])
	return func(w *world.World) { w.StallLog(d) }, err
}

func (s *Script) parseNodeFault(words []string) (_ func(*world.World), err error) {
	from, to, rest := 0, s.nodes, words[1:]
	if words[0] == "node" {
		if len(rest) == 0 {
			return nil, errors.New(`write "node 2 crashes"`)
		}
		if to, err = s.parseNode(rest[0]); err != nil {
			return nil, err
		}
		from, rest = to-1, rest[1:]
	}
	name := strings.Join(rest, " ")
	if faults[name] == nil {
		return nil, fmt.Errorf("%q is not something that a server does: %s", name, strings.Join(slices.Sorted(maps.Keys(faults)), ", "))
	}
	return func(w *world.World) {
		nodes := w.Nodes[from:to]
		for _, n := range nodes {
			faults[name](n)
		}
		if name == "stops" {
			for limit := w.Now() + world.StopTime; slices.ContainsFunc(nodes, (*world.Node).Up) && w.Step(limit); {
			}
		}
	}, nil
}

func (s *Script) parseNode(word string) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 1 || n > s.nodes {
		return 0, fmt.Errorf(`there is no node %s: the script has %d, and a line such as "nodes 3" gives it more`, word, s.nodes)
	}
	return n, nil
}
