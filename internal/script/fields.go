package script

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
)

// In these fields a player's name stands for their seat.
var seatFields = []string{"from", "to", "seat", "seats", "dropped"}

// A misspelt choice would make "gets no" pass whatever happened.
var choices = map[string][]string{
	"state": {heartbeat.Present.String(), heartbeat.Away.String(), heartbeat.Offline.String()},
	"reason": {
		wire.ReasonLeft, wire.ReasonOpponentLeft, wire.ReasonOpponentOffline, wire.ReasonTimedOut, wire.ReasonRematch,
		wire.ReasonTaken, wire.ReasonKicked, wire.ReasonFinished, wire.ReasonServerLost,
	},
}

// checkField refuses a field that a wire message could never have.
func (s *Script) checkField(message any, name string, value any) (err error) {
	check := func(player string) any {
		err = errors.Join(err, s.checkPlayer(player))
		return 0
	}
	text, isText := value.(string)
	switch {
	case slices.Contains(seatFields, name):
		value = mapTexts(value, check)
	case name == "player" || name == "players" || name == "host":
		mapTexts(value, check)
	case isText && name == "queue":
		s.useQueue(text)
	case isText && (name == "name" || name == "prefix"):
		err = s.checkVariable(text)
	case choices[name] != nil && !slices.Contains(choices[name], text):
		err = fmt.Errorf("%s is one of: %s", name, strings.Join(choices[name], ", "))
	}
	if err != nil {
		return err
	}
	switch err := json.Unmarshal(wire.Marshal(map[string]any{name: value}), message, json.RejectUnknownMembers(true)); {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%s has a name that does not exist; the fields are: %s", show(map[string]any{name: value}), fieldNames(message))
	case err != nil:
		return fmt.Errorf("%s is the wrong type for %s; text that looks like a number needs quotes", show(value), name)
	}
	return nil
}

func fieldNames(message any) string {
	var names []string
	for f := range reflect.TypeOf(message).Elem().Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "-" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// mapTexts replaces a text, or each text in a list.
func mapTexts(value any, replace func(string) any) any {
	switch v := value.(type) {
	case string:
		return replace(v)
	case []any:
		mapped := make([]any, len(v))
		for i := range v {
			mapped[i] = mapTexts(v[i], replace)
		}
		return mapped
	}
	return value
}

// holds compares an event's field with the script's.
func (f field) holds(event map[string]any) bool {
	if f.relation == "=" || f.relation == "!=" {
		return member(event, f.name, f.value) == (f.relation == "=")
	}
	got, isNumber := event[f.name].(float64)
	limit, _ := f.value.(float64)
	return isNumber && (got < limit && f.relation[0] == '<' || got > limit && f.relation[0] == '>' || got == limit && len(f.relation) == 2)
}

// member lets false, 0 and null stand for a field that is left out, as they do on the wire.
// A player's own JSON is not left out that way.
func member(object map[string]any, name string, want any) bool {
	got, present := object[name]
	if !present {
		list, isList := want.([]any)
		return name != "value" && name != "data" && (want == nil || want == false || want == 0.0 || want == "" || isList && len(list) == 0)
	}
	return fits(got, want)
}

// fits is equality, except that an object may have more fields than the script names.
func fits(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, value := range want {
			_, present := object[name]
			ok = ok && present && fits(object[name], value)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, fits)
	}
	return got == want
}

// show writes a value as a script would.
func show(value any) string {
	var parts []string
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, show(name)+": "+show(v[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, show(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		if plainWord.MatchString(v) && !wire.Raw(v).IsValid() {
			return v
		}
	}
	return wire.MarshalString(value)
}
