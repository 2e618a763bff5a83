package scratch

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duovar/duovar/clients/wire"
)

// message is one line from a client. Its Raws point into the frame.
type message struct {
	Method, Name         string
	Project, User, Value wire.Raw
}

// parser walks tokens, since reflection would take a tenth of a busy project's time.
type parser struct {
	jsontext.Decoder
	in      bytes.Buffer
	message message
}

var (
	parsers    = sync.Pool{New: func() any { return new(parser) }}
	lastCounts = jsontext.AllowDuplicateNames(true)
)

// parse passes a frame's messages to handle until that returns false, and reports whether they were JSON objects.
func parse(frame []byte, handle func(*message) bool) bool {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.in = *bytes.NewBuffer(frame)
	p.Reset(&p.in, lastCounts)
	for end := int64(len(bytes.TrimRight(frame, " \t\r\n"))); p.InputOffset() < end; {
		if !p.read(frame) {
			return false
		}
		if !handle(&p.message) {
			break
		}
	}
	return true
}

func (p *parser) read(frame []byte) (ok bool) {
	m := &p.message
	*m = message{}
	if open, _ := p.ReadToken(); open.Kind() != '{' {
		return false
	}
	for {
		key, err := p.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err == nil
		}
		var raw *wire.Raw
		var words *string
		switch key.String() {
		case "method":
			words = &m.Method
		case "name":
			words = &m.Name
		case "project_id":
			raw = &m.Project
		case "user":
			raw = &m.User
		case "value":
			raw = &m.Value
		}
		switch value, err := p.ReadValue(); {
		case err != nil:
			return false
		case raw != nil:
			*raw = frame[p.InputOffset()-int64(len(value)) : p.InputOffset()]
		case words != nil:
			*words, _ = text(value) // anything else is refused as a method or a name
		}
	}
}
