package wire

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// verbatim keeps the spelling of players' own JSON.
var verbatim = json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))

// Marshal encodes one of this package's messages, or a struct that holds some.
// It panics on a Raw that is not JSON, so check those where they come in.
func Marshal(v any) []byte {
	text := marshal(v)
	defer recycle(text)
	return bytes.Clone(text.Bytes())
}

// MarshalString is Marshal for a variable's value.
func MarshalString(v any) string {
	text := marshal(v)
	defer recycle(text)
	return text.String()
}

// Unmarshal is the reverse of Marshal.
func Unmarshal(text []byte, v any) error { return json.Unmarshal(text, v, verbatim) }

var texts = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func marshal(v any) *bytes.Buffer {
	text := texts.Get().(*bytes.Buffer)
	if err := json.MarshalWrite(text, v, verbatim); err != nil {
		panic(fmt.Errorf("wire: encoding %T: %w", v, err))
	}
	return text
}

func recycle(text *bytes.Buffer) {
	text.Reset()
	texts.Put(text)
}
