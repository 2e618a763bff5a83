package script

import (
	"fmt"
	"strings"
	"time"
)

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
