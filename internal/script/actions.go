package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
)

// verb is something that players do: a request, or what befalls a browser tab.
type verb struct {
	op string
	// positional names the words that need no name. The first required of them must be given.
	positional []string
	required   int
	tab        func(*player)
}

var verbs = map[string]verb{
	"get":     {},
	"connect": {},
	"type":    {positional: []string{"text"}, required: 1},
	"request": {positional: []string{"op"}, required: 1},
	"queue":   {op: wire.OpQueue, positional: []string{"queue"}},
	"pair":    {op: wire.OpQueue, positional: []string{"queue"}},
	"answer":  {op: wire.OpReady, positional: []string{"match"}},
	"leave":   {op: wire.OpLeave},
	"send":    {op: wire.OpSend, positional: []string{"data"}, required: 1},
	"input":   {op: wire.OpInput, positional: []string{"turn", "data"}, required: 2},
	"rematch": {op: wire.OpRematch},
	"create":  {op: wire.OpCreate, positional: []string{"queue"}},
	"join":    {op: wire.OpJoin, positional: []string{"code"}, required: 1},
	"begin":   {op: wire.OpBegin},
	"kick":    {op: wire.OpKick, positional: []string{"player"}, required: 1},
	"read":    {op: wire.OpGet, positional: []string{"name"}, required: 1},
	"set":     {op: wire.OpSet, positional: []string{"name", "value"}, required: 2},
	"add":     {op: wire.OpAdd, positional: []string{"name", "by"}, required: 2},
	"delete":  {op: wire.OpDelete, positional: []string{"name"}, required: 1},
	"watch":   {op: wire.OpWatch, positional: []string{"prefix"}, required: 1},
	"hide":    {tab: func(p *player) { p.SetAway(true) }},
	"show":    {tab: func(p *player) { p.SetAway(false) }},
	"freeze":  {tab: func(p *player) { p.Freeze() }},
	"drop":    {tab: func(p *player) { p.Drop() }},
	"vanish":  {tab: func(p *player) { p.Mute() }},
	"close":   {tab: func(p *player) { p.Unload(); p.open = false }},
	"quit":    {tab: func(p *player) { p.Quit(); p.open = false }},
	"reload":  {tab: func(p *player) { p.Unload(); p.Connect() }},
	"return":  {tab: func(p *player) { p.Thaw(); p.SetAway(false); p.Connect() }},
}

// findVerb accepts both "ann, bob queue" and "ann queues".
func findVerb(word string) (string, bool) {
	for _, name := range []string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")} {
		if _, ok := verbs[name]; ok {
			return name, true
		}
	}
	return "", false
}

func verbList() string { return strings.Join(slices.Sorted(maps.Keys(verbs)), ", ") }

// action is a verb with its fields.
type action struct {
	verb
	name   string
	fields map[string]any
	text   string
	binary bool
}

func (s *Script) parseAction(who []string, name string, words []string) (_ func(*run) error, err error) {
	together := len(words) > 0 && words[len(words)-1] == "together"
	if together {
		words = words[:len(words)-1]
	}
	a := action{verb: verbs[name], name: name, text: strings.Join(append([]string{name}, words...), " ")}
	if a.fields, err = parseObject(words, a.positional); err != nil {
		return nil, err
	}
	if err = s.checkAction(&a); err != nil {
		return nil, err
	}
	if a.fields["queue"] == nil && (a.op == wire.OpQueue || a.op == wire.OpCreate) {
		s.useQueue("default")
	}
	s.expects = s.expects || name == "pair"
	everyone := func(r *run, a action) error {
		for _, name := range who {
			if err := r.act(r.players[name], a, together); err != nil {
				return err
			}
		}
		for _, name := range who {
			r.settle(r.players[name])
		}
		return nil
	}
	return func(r *run) error {
		if name != "pair" {
			return everyone(r, a)
		}
		queue := a
		queue.text = "queue" + strings.TrimPrefix(a.text, "pair")
		if err := everyone(r, queue); err != nil {
			return err
		}
		if err := everyone(r, action{verb: verbs["answer"], name: "answer", text: "answer"}); err != nil {
			return err
		}
		return r.expectEach(who, pattern{event: "matched"}, moment)
	}, nil
}

func (s *Script) checkAction(a *action) error {
	for _, name := range a.positional[:a.required] {
		if _, given := a.fields[name]; !given {
			return fmt.Errorf("%s needs: %s", a.name, strings.Join(a.positional[:a.required], ", "))
		}
	}
	if _, isText := a.fields["data"].(string); a.name == "send" && a.fields["binary"] == true {
		if !isText || len(a.fields) > 2 {
			return errors.New("a binary message is text, and goes to all the other seats")
		}
		a.binary = true
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(a.fields)) {
		var err error
		switch value := a.fields[name]; {
		case a.name == "connect" && name == "as":
			err = s.checkPlayer(value)
		case a.name == "connect" && name == "node":
			_, err = s.parseNode(show(value))
		case a.name == "connect" && name == "profile", a.name == "type" && name == "text":
		case a.op == "" && a.name != "request":
			err = fmt.Errorf("%s takes no %s", a.name, name)
		default:
			err = s.checkField(&wire.Request{}, name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) act(p *player, a action, together bool) error {
	if p.Frozen() && a.tab == nil {
		return fmt.Errorf("%s is frozen, and can do nothing before returning", p.name)
	}
	if a.name == "connect" {
		r.record(entry{kind: acted, who: p.name, text: a.text})
		r.connect(p, a.fields)
	} else {
		if !p.open {
			r.connect(p, nil)
			r.settle(p)
		}
		if err := r.perform(p, a); err != nil {
			return err
		}
	}
	if !together {
		r.settle(p)
	}
	return nil
}

func (r *run) connect(p *player, fields map[string]any) {
	if profile, given := fields["profile"]; given {
		p.Profile = wire.Marshal(profile)
	}
	if other, given := fields["as"].(string); given {
		p.Token = r.players[other].Token
	}
	if node, given := fields["node"].(float64); given {
		p.Node = int(node) - 1
	}
	p.open = true
	p.Connect()
}

func (r *run) perform(p *player, a action) error {
	request, err := r.request(p, a)
	if err != nil {
		return err
	}
	r.record(entry{kind: acted, who: p.name, text: a.text, byTab: a.tab != nil})
	switch {
	case a.tab != nil:
		a.tab(p)
	case a.name == "type":
		text, isText := a.fields["text"].(string)
		if !isText {
			text = wire.MarshalString(a.fields["text"])
		}
		p.Raw([]byte(text))
	case a.binary:
		p.SendBinary([]byte(a.fields["data"].(string)))
	case a.op == wire.OpSend:
		p.Send(request.Data, request.To)
	case a.op == wire.OpInput && request.Turn != nil:
		p.Input(*request.Turn, request.Data, request.Hash)
	default:
		p.asked = p.Ask(request)
	}
	return nil
}

func (r *run) request(p *player, a action) (request wire.Request, err error) {
	fields := map[string]any{"op": a.op}
	for name, value := range a.fields {
		fields[name] = r.seated(p, name, value)
	}
	if wire.Unmarshal(wire.Marshal(fields), &request) != nil {
		return request, fmt.Errorf("%s has no seat in %s's match", show(a.fields["to"]), p.name)
	}
	switch {
	case a.op == wire.OpRematch:
		request.Match = cmp.Or(request.Match, p.Match())
	case a.op == wire.OpReady && request.Match == "":
		if request.Match, err = r.latestOffer(p); err != nil {
			return request, err
		}
	}
	return request, r.resolveRequest(&request)
}

// latestOffer finds the offer that an answer is for, which counts as expecting it.
func (r *run) latestOffer(p *player) (match string, err error) {
	if !r.await(moment, func() bool { return p.offer >= 0 }) {
		return "", &mismatch{expected: p.name + " has an offer to answer", actual: r.since(p, p.cursor)}
	}
	p.cursor = max(p.cursor, p.offer+1)
	return p.heard[p.offer].event.(*wire.Offer).Match, nil
}
