package scratch

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/duovar/duovar/clients/wire"
)

func TestValidValue(t *testing.T) {
	longest := strings.Repeat("9", MaxDigits)
	for _, value := range []string{`0`, `-1.5`, `1e21`, `""`, `"4."`, `".5"`, `"007"`, `"-3"`, `"\u0031"`, `"` + longest + `"`} {
		if !validValue(wire.Raw(value)) {
			t.Errorf("%.20s was refused", value)
		}
	}
	for _, value := range []string{
		``, `"-"`, `"."`, `"1e5"`, `"+1"`, `" 1"`, `"1.2.3"`, `"--1"`, `"1-"`, `"abc"`, `"٣"`,
		`true`, `null`, `[1]`, `{}`, `1e999`, `"9` + longest + `"`,
	} {
		if validValue(wire.Raw(value)) {
			t.Errorf("%.20s was accepted", value)
		}
	}
}

// Whatever is accepted must go out as one line of JSON that spells the same name and value.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"method":"set","name":"\u2601 x\"","value":"007"}` + "\n" + `{"method":"set","name":"☁ y","value":1e3}` + "\n"))
	f.Add([]byte("{\n\"method\": \"handshake\", \"project_id\": 1, \"user\": \"a\"\n}"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		parse(frame, func(m *message) bool {
			if !validValue(m.Value) || checkName(m.Name) != nil {
				return true
			}
			line := appendLine(nil, lineStart(m.Name), string(m.Value))
			var back struct {
				Name  string
				Value json.RawMessage
			}
			if json.Unmarshal(line, &back) != nil || back.Name != m.Name || !bytes.Equal(back.Value, m.Value) || bytes.Count(line, []byte("\n")) != 1 {
				t.Errorf("%q became %q", frame, line)
			}
			return true
		})
	})
}
