package duovar

import (
	"bytes"
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duovar/duovar/clients/wire"
)

// numberingRoom is what id, n and ack can add to a frame.
const numberingRoom = 80

// toJSON encodes the game's own data, leaving what is already JSON as it is spelled.
func toJSON(value any) (wire.Raw, error) {
	if raw, ok := value.(json.RawMessage); ok && raw != nil {
		return wire.Raw(raw), nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(text.Bytes()), nil
}

// encode returns a request's frame, or the earlier error in making the request. It refuses
// what the server could not read, since a frame that is skipped would upset the numbering.
func encode(r *wire.Request, earlier error) ([]byte, error) {
	if earlier != nil {
		return nil, earlier
	}
	frame, err := jsonv2.Marshal(r, jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, wire.Errorf(wire.CodeBadRequest, "text must be UTF-8, and raw values JSON: %v", err)
	}
	if err := checkSize(len(frame), wire.MaxFrame-numberingRoom); err != nil {
		return nil, err
	}
	// Depth is all that can still be wrong with a message, and most have too few brackets for that.
	if r.Op != wire.OpSend || bytes.Count(frame, []byte("["))+bytes.Count(frame, []byte("{")) > wire.MaxDepth {
		if err := new(wire.Request).Parse(frame); err != nil {
			return nil, err
		}
	}
	return frame, nil
}

func checkSize(size, limit int) error {
	if size > limit {
		return wire.Errorf(wire.CodeTooLarge, "%d bytes are over the limit of %d", size, limit)
	}
	return nil
}

func rawMessages(values []wire.Raw) []json.RawMessage {
	converted := make([]json.RawMessage, len(values))
	for i, value := range values {
		converted[i] = json.RawMessage(value)
	}
	return converted
}
