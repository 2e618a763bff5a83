package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"

	"github.com/duovar/duovar/clients/wire"
)

// plenty is the upper bound of a setting that needs none.
const plenty = 1_000_000_000

// Error is one mistake in a settings file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// value is a part of a file, and what is needed to complain about it.
type value struct {
	*yaml.Node
	key    string
	line   int // of the key
	report func(line int, message string)
}

// fields says how to read each key that a mapping may have.
type fields map[string]func(value)

// read fills top from a YAML document, and returns all its mistakes.
func read(file string, text []byte, top fields) error {
	var mistakes []error
	report := func(line int, message string) { mistakes = append(mistakes, &Error{file, max(line, 1), message}) }

	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, another yaml.Node
	err := decoder.Decode(&document)
	if err == nil {
		err = document.Decode(new(any)) // which finds repeated keys, and aliases that never end
	}
	if err == nil {
		err = decoder.Decode(&another)
	}
	var syntax *yaml.LoadError
	switch {
	case errors.As(err, &syntax):
		report(syntax.Mark.Line, explain(syntax, text))
	case err != nil && !errors.Is(err, io.EOF):
		report(1, err.Error())
	case len(another.Content) > 0 && another.Content[0].ShortTag() != "!!null":
		report(another.Line, "a second document starts here; remove the ---")
	case len(document.Content) > 0:
		value{report: report}.child("the file", document.Content[0].Line, document.Content[0]).fill(top)
	}
	return errors.Join(mistakes...)
}

// explain quotes the line, which shows up the tabs and no-break spaces that an editor hides.
func explain(err *yaml.LoadError, text []byte) string {
	message := "not valid YAML: " + err.Message
	if start := err.ContextMark.Line; start != 0 && start != err.Mark.Line {
		message += fmt.Sprintf(" (%s from line %d)", err.ContextMsg, start)
	}
	if lines := slices.Collect(bytes.Lines(text)); err.Mark.Line >= 1 && err.Mark.Line <= len(lines) {
		line := bytes.TrimRight(lines[err.Mark.Line-1], "\r\n")
		message += fmt.Sprintf(", in %.80q", line)
		if bytes.ContainsAny(line, "\t\u00a0") {
			message += "; use plain spaces"
		}
	}
	return message
}

func (v value) child(key string, line int, node *yaml.Node) value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return value{node, key, line, v.report}
}

func (v value) fail(format string, args ...any) {
	v.report(v.line, v.key+" "+fmt.Sprintf(format, args...))
}

func (v value) want(format string, args ...any) {
	found := strconv.Quote(v.Value)
	switch {
	case v.Kind == yaml.MappingNode:
		found = "a mapping"
	case v.Kind == yaml.SequenceNode:
		found = "a list"
	case v.Value == "":
		found = "empty"
	}
	v.fail("must be %s, not %s", fmt.Sprintf(format, args...), found)
}

func (v value) check(err *wire.Error) {
	if err != nil {
		v.report(v.line, err.Message)
	}
}

func (v value) empty() bool { return v.ShortTag() == "!!null" }

// each visits a mapping's keys, once each. Its own values replace, whole, those that << merges in.
func (v value) each(visit func(key string, v value)) {
	entries, last := v.entries(), map[string]int{}
	for i, entry := range entries {
		last[entry.key] = i
	}
	for i, entry := range entries {
		if last[entry.key] == i {
			visit(entry.key, entry)
		}
	}
}

// entries returns a mapping's values, each after those that it replaces.
func (v value) entries() []value {
	if v.Kind != yaml.MappingNode {
		if !v.empty() {
			v.want(`lines of "key: value"`)
		}
		return nil
	}
	var merged, own []value
	for entry := range slices.Chunk(v.Content, 2) {
		key := v.child("", 0, entry[0])
		child := v.child(key.Value, entry[0].Line, entry[1])
		if key.ShortTag() != "!!merge" {
			own = append(own, child)
			continue
		}
		for _, source := range slices.Backward(child.items()) {
			merged = append(merged, v.child(child.key, child.line, source).entries()...)
		}
	}
	return append(merged, own...)
}

// fill reads a mapping, and returns its values by key.
func (v value) fill(known fields) map[string]value {
	given := map[string]value{}
	v.each(func(key string, child value) {
		if read, ok := known[key]; ok {
			given[key] = child
			read(child)
		} else {
			v.report(child.line, fmt.Sprintf("%q is not a setting of %s; %s", key, v.key, suggest(key, known)))
		}
	})
	return given
}

func suggest(typed string, known fields) string {
	if strings.Contains(typed, ":") {
		return "put a space after the colon"
	}
	keys := slices.Sorted(maps.Keys(known))
	distance := func(key string) int { return levenshtein.ComputeDistance(strings.ToLower(typed), key) }
	nearest := slices.MinFunc(keys, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(nearest)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "check the indentation, or use one of " + strings.Join(keys, ", ")
}

func number[T int | float64](to *T, least, most T) func(value) {
	return func(v value) {
		n, err := strconv.ParseFloat(strings.ReplaceAll(v.Value, "_", ""), 64)
		if err == nil && n >= float64(least) && n <= float64(most) && float64(T(n)) == n {
			*to = T(n)
		} else if _, whole := any(least).(int); whole {
			v.want("a whole number from %v to %v", least, most)
		} else {
			v.want("a number from %.0f to %.0f", float64(least), float64(most))
		}
	}
}

func size(to *int) func(value) {
	return func(v value) {
		// The library drops commas, which would read 1,5MiB as 15MiB.
		if n, err := humanize.ParseBytes(v.Value); err == nil && n <= math.MaxInt && !strings.Contains(v.Value, ",") {
			*to = int(n)
		} else {
			v.want("a size such as 4096, 64KiB or 1.5MiB")
		}
	}
}

func duration(to *time.Duration, least, most time.Duration) func(value) {
	return func(v value) {
		if d, err := time.ParseDuration(v.Value); err == nil && d >= least && d <= most {
			*to = d
		} else {
			v.want("a time with its unit (500ms, 3s, 2m) from %v to %vh", least, most.Hours())
		}
	}
}

func flag(to *bool) func(value) {
	return func(v value) {
		if v.empty() || v.Decode(to) != nil {
			v.want("true or false")
		}
	}
}

// items are those of a list, or the value alone.
func (v value) items() []*yaml.Node {
	if v.Kind != yaml.SequenceNode && !v.empty() {
		return []*yaml.Node{v.Node}
	}
	return v.Content
}

// list reads a list, or one item alone. An error from parse describes a good item.
func list[T any](to *[]T, parse func(string) (T, error)) func(value) {
	return func(v value) {
		for _, node := range v.items() {
			item := v.child("each of "+v.key, node.Line, node)
			if parsed, err := parse(item.Value); err == nil {
				*to = append(*to, parsed)
			} else {
				item.want("%v", err)
			}
		}
	}
}
