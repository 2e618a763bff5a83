package script

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duovar/duovar/clients/wire"
)

// server is who a note about the server is by. No player can have the name.
const server = "server"

type kind int

const (
	acted   kind = iota // who did text
	told                // who heard event
	changed             // the variable who became text
	checked             // the script found text true of a variable
	noted               // text befell the server
)

// entry is one thing that happened in a run.
type entry struct {
	kind     kind
	at       time.Duration
	step     step
	who      string
	text     string
	byTab    bool // an act that is not a request
	event    wire.Event
	expected *pattern
}

func (r *run) record(e entry) *entry {
	e.at, e.step = r.stage.Now(), r.step
	r.entries = append(r.entries, &e)
	return &e
}

func (r *run) note(text string) { r.record(entry{kind: noted, who: server, text: text}) }

// routine events would bury the story.
func (e *entry) routine() bool {
	switch event := e.event.(type) {
	case *wire.Beat:
		return e.expected == nil
	case *wire.OK:
		return e.expected == nil && event.Value == nil && event.Rev == 0 && event.Results == nil && event.Vars == nil && event.Rooms == nil
	}
	return false
}

// describe writes an event as a script would expect it.
func (r *run) describe(event wire.Event) string {
	text := event.Ev()
	fields := jsontext.NewDecoder(strings.NewReader(string(encode(event))))
	for _, err := fields.ReadToken(); err == nil && fields.PeekKind() == '"'; {
		token, _ := fields.ReadToken()
		name := token.String()
		var value wire.Raw
		if value, err = fields.ReadValue(); name != "token" && name != "id" {
			text += " " + name + "=" + r.showJSON(string(value))
		}
	}
	return text
}

func (r *run) showJSON(text string) string {
	var value any
	if wire.Unmarshal([]byte(r.labels.apply(text)), &value) != nil {
		return "absent"
	}
	return show(value)
}

// Result is how a run went.
type Result struct {
	File string
	// Err starts with the file and line. It is nil if the script passed.
	Err error
	// Skipped says that Err is about a step that a live server does not allow.
	Skipped bool
	Took    time.Duration

	run *run
}

// Failed reports whether the script found a fault.
func (r *Result) Failed() bool { return r.Err != nil && !r.Skipped }

// Report explains a result that has an Err. That of a failure ends with the timeline.
func (r *Result) Report() string {
	if r.Skipped || r.run == nil || len(r.run.entries) == 0 {
		return r.Err.Error() + "\n"
	}
	return r.Err.Error() + "\n\n" + r.Timeline()
}

// Timeline lists what players did and were told, and in virtual time how the variables changed.
func (r *Result) Timeline() string {
	var out strings.Builder
	width := len(server)
	for _, name := range r.run.script.players {
		width = max(width, len(name))
	}
	for _, e := range r.run.entries {
		who, text, line := e.who, e.text, ""
		switch {
		case e.kind == checked || e.routine():
			continue
		case e.kind == told:
			text = "< " + r.run.describe(e.event)
		case e.kind == changed:
			who, text = "var", "  "+r.run.labels.apply(e.who)+" is "+r.run.showJSON(e.text)
		default:
			text, line = "> "+text, fmt.Sprintf("  (line %d)", e.step.line)
		}
		fmt.Fprintf(&out, "%9.3fs  %-*s %s%s\n", e.at.Seconds(), width, who, text, line)
	}
	return out.String()
}
