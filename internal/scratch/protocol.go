// Package scratch speaks the cloud protocol of Scratch and TurboWarp, as docs/scratch-protocol.md
// describes it. It is an adapter: all that it stores or pairs goes through gateway sessions.
//
// The clients of one project share a hub. It admits their writes (writes.go), forwards them (fanout.go),
// saves them afterwards through one session (store.go, events.go), and sees that all end on one value
// (variable.go). A client that pairs has a session of its own (pair.go).
package scratch

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
)

// Limits that are part of the protocol.
const (
	// MaxFrame is in bytes. A frame may hold many lines.
	MaxFrame = 1 << 20
	// MaxDigits is the length of a value.
	MaxDigits = 100_000
	// MaxVariables is for one project, and MaxClients for one project on one node.
	MaxVariables = 1024
	MaxClients   = 1024
)

// The protocol's close codes. After the last four, most clients do not come back.
const (
	closeBadMessage = 4000
	closeBadUser    = 4002
	closeOverloaded = 4003
	closeBadProject = 4004
	closeCookie     = 4005
)

// Prefixes start the name of every cloud variable. Very old projects have the second.
var Prefixes = []string{"☁ ", ":cloud: "}

var validUser = regexp.MustCompile(`^[A-Za-z0-9_-]{1,20}$`)

// text returns the content of a JSON string or the spelling of a JSON number.
func text(value wire.Raw) (string, bool) {
	switch value.Kind() {
	case '0':
		return string(value), true
	case '"':
		s, err := jsontext.AppendUnquote(make([]byte, 0, 128), value)
		return string(s), err == nil
	default:
		return "", false
	}
}

// validValue reports whether a JSON value can be in a cloud variable.
func validValue(value wire.Raw) bool {
	s, ok := text(value)
	if !ok || len(s) > MaxDigits || len(value) > wire.MaxValue {
		return false
	}
	if value.Kind() == '0' {
		f, _ := strconv.ParseFloat(s, 64)
		return !math.IsInf(f, 0)
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(s, "-"), ".")
	return s != "-" && s != "." && digits(whole) && digits(fraction)
}

func digits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}

// checkName refuses what cannot be the name of a cloud variable.
func checkName(name string) *wire.Error {
	for _, prefix := range Prefixes {
		if strings.HasPrefix(name, prefix) && name != prefix {
			return wire.CheckName(cloudvar.SharedPrefix + name)
		}
	}
	return wire.Errorf(wire.CodeBadName, `a cloud variable's name starts with "☁ ", as in "☁ score"`)
}

// CheckVariable refuses a stored variable that clients would never be shown.
func CheckVariable(name string, value wire.Raw) *wire.Error {
	switch {
	case strings.HasPrefix(name, pairPrefix):
		return wire.Errorf(wire.CodeBadName, "names that start with %q are for pairing; rename it here and in the project", pairPrefix)
	case !validValue(value):
		return wire.Errorf(wire.CodeBadRequest, "%.40s is no cloud value; give a number, or a string of up to %d digits with an optional minus and dot", value, MaxDigits)
	}
	return checkName(name)
}

// lineStart returns a set line up to its value.
func lineStart(name string) string {
	return `{"method":"set","name":` + wire.MarshalString(name) + `,"value":`
}

// appendLine adds a set line and its newline. A frame is such lines without the last newline.
func appendLine(lines []byte, start, value string) []byte {
	return append(append(append(lines, start...), value...), "}\n"...)
}
