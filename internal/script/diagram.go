package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
)

// Diagram draws the run as a Mermaid sequence diagram. An expected event has only the fields that the script named.
func (r *Result) Diagram() string {
	if r.run == nil {
		return ""
	}
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, "    "+format+"\n", args...) }
	players := r.run.script.players
	// Names could be Mermaid's keywords, so they are only captions.
	id := func(name string) string { return fmt.Sprint("P", slices.Index(players, name)+1) }

	out.WriteString("sequenceDiagram\n")
	for i, name := range players {
		line("participant %s as %s", id(name), name)
		if i == (len(players)-1)/2 {
			line("participant S as duovar")
		}
	}
	var shown time.Duration
	for _, e := range r.run.entries {
		if _, welcome := e.event.(*wire.Welcome); e.kind == changed || e.routine() || welcome && e.expected == nil {
			continue
		}
		if passed := e.at - shown; passed > 2*moment {
			line("Note over S: %v later", passed.Round(100*time.Millisecond))
		}
		shown = e.at
		switch {
		case e.kind == told && e.expected != nil:
			line("S->>%s: %s", id(e.who), caption(e.expected.String()))
		case e.kind == told:
			line("S-->>%s: %s", id(e.who), caption(r.run.describe(e.event)))
		case e.byTab:
			line("Note over %s: %s", id(e.who), caption(e.text))
		case e.kind == acted:
			line("%s->>S: %s", id(e.who), caption(e.text))
		default:
			line("Note over S: %s", caption(e.text))
		}
	}
	return out.String()
}

var markup = regexp.MustCompile("[#;<>&%$`\\\\]")

// caption keeps text short, and keeps it text.
func caption(text string) string {
	const most = 60
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most-1]) + "…"
	}
	return markup.ReplaceAllStringFunc(text, func(c string) string { return fmt.Sprintf("#%d;", c[0]) })
}
