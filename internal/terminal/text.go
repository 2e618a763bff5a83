package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	duovar "github.com/duovar/duovar/clients/go"
)

// Output is where results go, as text for people or as one JSON object a line.
type Output struct {
	io.Writer
	JSON bool
}

func (o Output) line(format string, args ...any) error {
	_, err := fmt.Fprintf(o, format+"\n", args...)
	return err
}

// oneLine makes a stranger's JSON safe for a terminal without changing its value.
func oneLine(value []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, value)
	var text strings.Builder
	for _, r := range compact.String() {
		if unicode.IsControl(r) {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (o Output) object(v any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	return o.line("%s", oneLine(text.Bytes()))
}

// Var prints a variable with its name.
func (o Output) Var(v duovar.Var) error {
	switch {
	case o.JSON:
		return o.object(v)
	case v.Deleted:
		return o.line("%s deleted", v.Name)
	}
	return o.line("%s = %s", v.Name, oneLine(v.Value))
}

// Value prints a variable whose name the user has just typed.
func (o Output) Value(v duovar.Var) error {
	if o.JSON {
		return o.object(v)
	}
	return o.line("%s", oneLine(v.Value))
}

func (o Output) message(m duovar.Message, seats int) error {
	if o.JSON {
		switch {
		case m.Gap:
			return o.line(`{"from":%d,"gap":true}`, m.From)
		case m.Binary:
			return o.line(`{"from":%d,"hex":"%x"}`, m.From, []byte(m.Data))
		}
		return o.line(`{"from":%d,"data":%s}`, m.From, oneLine(m.Data))
	}
	var text string
	switch {
	case m.Binary:
		text = fmt.Sprintf("0x%x", []byte(m.Data))
	case !bytes.HasPrefix(m.Data, []byte(`"`)) || m.Decode(&text) != nil || strings.ContainsFunc(text, isCommand):
		text = oneLine(m.Data)
	}
	if seats > 2 {
		return o.line("%d: %s", m.From, text)
	}
	return o.line("%s", text)
}

func isCommand(r rune) bool { return unicode.IsControl(r) && r != '\t' }

// ParseValue reads a value as typed: JSON, or else a string, unless it looks like JSON with a mistake.
func ParseValue(text string) (any, error) {
	var value json.RawMessage
	err := json.Unmarshal([]byte(text), &value)
	if err == nil {
		return value, nil
	}
	if strings.IndexAny(strings.TrimSpace(text), `{["`) == 0 {
		return nil, fmt.Errorf("the value starts like JSON but is not (%w); correct it, or store it as text with --string", err)
	}
	return text, nil
}
