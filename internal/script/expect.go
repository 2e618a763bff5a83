package script

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/world"
)

// pattern describes an event.
type pattern struct {
	event  string
	fields []field
}

func (p pattern) String() string {
	text := p.event
	for _, f := range p.fields {
		text += " " + f.name + f.relation + show(f.value)
	}
	return text
}

// mismatch is an expectation that was not met.
type mismatch struct{ expected, actual string }

func (m *mismatch) Error() string { return "expected: " + m.expected + "\nactual:   " + m.actual }

func (s *Script) parseExpectation(who []string, never bool, words []string) (func(*run) error, error) {
	s.expects = true
	keyword := "within"
	negative := len(words) > 0 && words[0] == "no" && !never
	if negative {
		keyword, words = "for", words[1:]
	}
	if never {
		keyword = ""
	}
	words, d, err := cutDuration(words, keyword)
	if err != nil {
		return nil, err
	}
	want, err := s.parsePattern(words)
	return func(r *run) error {
		switch {
		case never:
			r.forbid(who, want)
			return nil
		case negative:
			r.pass(d)
			return r.refute(who, want, false)
		}
		return r.expectEach(who, want, d)
	}, err
}

func (s *Script) parsePattern(words []string) (want pattern, err error) {
	if len(words) == 0 {
		return want, errors.New(`name the event, as in "ann gets matched"`)
	}
	want.event = words[0]
	event, _ := wire.Decode(wire.Marshal(map[string]string{"ev": want.event}))
	if closed := new(world.Closed); want.event == closed.Ev() {
		event = closed
	}
	if event == nil {
		return want, fmt.Errorf("%q is not an event; some are queued, offer, matched, message, presence, displaced, ended, room, var, ok and error", want.event)
	}
	if want.fields, err = parseFields(words[1:], nil); err != nil {
		return want, err
	}
	for _, f := range want.fields {
		if _, isNumber := f.value.(float64); !isNumber && !strings.Contains("!=", f.relation) {
			return want, fmt.Errorf("%s needs a number", f.relation)
		}
		if name, isText := f.value.(string); isText && want.event == "var" && f.name == "name" {
			if err = s.checkPossible(name); err != nil {
				return want, err
			}
		}
		if _, isBool := f.value.(bool); isBool && f.name == "binary" && want.event == "message" {
			continue
		}
		if err = s.checkField(reflect.New(reflect.TypeOf(event).Elem()).Interface(), f.name, f.value); err != nil {
			return want, err
		}
	}
	return want, nil
}

func (r *run) matches(p *player, e *entry, want pattern) bool {
	if e.event.Ev() != want.event {
		return false
	}
	var got map[string]any
	if wire.Unmarshal([]byte(r.labels.apply(string(encode(e.event)))), &got) != nil {
		return false
	}
	return !slices.ContainsFunc(want.fields, func(f field) bool {
		f.value = r.seated(p, f.name, f.value)
		return !f.holds(got)
	})
}

// encode gives an event's fields as JSON. A binary message's data is text.
func encode(event wire.Event) []byte {
	if m, ok := event.(*wire.Message); ok && m.Binary {
		return fmt.Appendf(nil, `{"from":%d,"seq":%d,"binary":true,"data":%s}`, m.From, m.Seq, wire.Marshal(strings.ToValidUTF8(string(m.Data), "?")))
	}
	return wire.Marshal(event)
}

// expectEach gives all the players one deadline.
func (r *run) expectEach(who []string, want pattern, within time.Duration) error {
	deadline := r.stage.Now() + within
	for _, name := range who {
		if err := r.expect(r.players[name], want, deadline-r.stage.Now()); err != nil {
			if within != moment {
				err.expected += " within " + within.String()
			}
			return err
		}
	}
	return nil
}

func (r *run) expect(p *player, want pattern, within time.Duration) *mismatch {
	// Answers are found by their request, not by their order, since each comes after the events that it caused.
	isAnswer := want.event == "ok" || want.event == "error"
	next := p.cursor
	if isAnswer {
		next = 0
	}
	found := r.await(within, func() bool {
		for ; next < len(p.heard); next++ {
			e := p.heard[next]
			if ok, isOK := e.event.(*wire.OK); isOK && string(ok.ID) != p.asked || !isOK && e.expected != nil {
				continue
			}
			if r.matches(p, e, want) {
				return true
			}
		}
		return false
	})
	if !found {
		return &mismatch{expected: fmt.Sprint(p.name, " gets ", want), actual: r.since(p, p.cursor)}
	}
	p.heard[next].expected = &want
	if !isAnswer {
		p.cursor = next + 1
	}
	return nil
}

// refute looks for an event among those since each player's last expected one, or among all.
func (r *run) refute(who []string, unwanted pattern, ever bool) error {
	for _, name := range who {
		p := r.players[name]
		heard := p.heard
		if !ever {
			heard = slices.DeleteFunc(slices.Clone(heard[p.cursor:]), func(e *entry) bool { return e.expected != nil })
		}
		for _, e := range heard {
			if r.matches(p, e, unwanted) {
				return &mismatch{expected: fmt.Sprint(name, " gets no ", unwanted), actual: r.got(p, e)}
			}
		}
	}
	return nil
}

// forbid puts off a "never" until the whole story is known.
func (r *run) forbid(who []string, unwanted pattern) {
	last := r.step
	last.do = func(r *run) error { return r.refute(who, unwanted, true) }
	r.finally = append(r.finally, last)
}

func (r *run) got(p *player, e *entry) string {
	return fmt.Sprintf("%s got %s at %v", p.name, r.describe(e.event), e.at.Round(time.Millisecond))
}

// since says what a player has been told from some point on.
func (r *run) since(p *player, from int) string {
	const most = 5
	var lines []string
	for _, e := range p.heard[from:] {
		if !e.routine() {
			lines = append(lines, r.got(p, e))
		}
	}
	if len(lines) == 0 {
		return p.name + " got nothing new"
	}
	return strings.Join(lines[max(0, len(lines)-most):], "\n          ")
}
