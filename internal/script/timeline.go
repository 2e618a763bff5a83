package script

import (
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
