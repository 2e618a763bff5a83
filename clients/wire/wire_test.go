package wire

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestParseNamesTheFault(t *testing.T) {
	for _, c := range []struct{ frame, code, id, says string }{
		{`{"op":"beat","v":1.0,"seen":[0,2e0],"unknown":1}`, "", "", ""},
		{`{"op":"send","data":"` + strings.Repeat("[", 99) + `\""}`, "", "", ""},
		{`{"op":`, CodeBadJSON, "", "one JSON object"},
		{`[]`, CodeBadJSON, "", "one JSON object"},
		{`{"op":"queue"} {}`, CodeBadJSON, "", "one JSON object"},
		{`{"queue":5,"id":"a"}`, CodeBadRequest, `"a"`, "queue must be a string"},
		{`{"v":1.5,"id":7}`, CodeBadRequest, "7", "v must be a whole number"},
		{`{"if_rev":-1}`, CodeBadRequest, "", "if_rev must be a whole number"},
		{`{"away":"yes"}`, CodeBadRequest, "", "away must be true or false"},
		{`{"ops":[` + strings.Repeat("{},", MaxOps-1) + `{}]}`, "", "", ""},
		{`{"ops":[` + strings.Repeat("{},", MaxOps) + `{}]}`, CodeBadRequest, "", "at most 128"},
		{`{"ops":[{"ops":[{}]}]}`, CodeBadRequest, "", "no other transaction"},
		{`{"ops":7}`, CodeBadRequest, "", "ops must be an array"},
		{`{"ops":[{"name":1}]}`, CodeBadRequest, "", "ops/0/name must be a string"},
		{`{"id":1,"data":` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `}`, CodeTooDeep, "1", "64 levels"},
		{`{"id":"` + strings.Repeat("x", MaxID) + `"}`, CodeTooLarge, "", "id may be"},
	} {
		var r Request
		err := r.Parse([]byte(c.frame))
		if err == nil {
			err = &Error{}
		}
		if err.Code != c.code || string(r.ID) != c.id || !strings.Contains(err.Message, c.says) {
			t.Errorf("%.60s: got %q, id %s; want %s saying %q, id %s", c.frame, err, r.ID, c.code, c.says, c.id)
		}
	}
}

func TestValuesKeepTheirSpelling(t *testing.T) {
	const value = `[12345678901234567890123,1.50,1E3,"007","\u2601<"]`
	if got := string(Encode(&Var{Name: "x", Value: Raw(value), Rev: 1})); got != `{"ev":"var","name":"x","value":`+value+`,"rev":1}` {
		t.Errorf("got %s", got)
	}
}

func TestEveryEventDecodesToItself(t *testing.T) {
	for name, kind := range eventTypes {
		event := reflect.New(kind).Interface().(Event)
		if message, ok := event.(*Message); ok {
			message.Data = Raw("1")
		}
		decoded, err := Decode(Encode(event))
		if err != nil || string(Encode(decoded)) != string(Encode(event)) {
			t.Errorf("%s came back as %+v, %v", name, decoded, err)
		}
	}
	binary := &Message{From: 3, Seq: 258, Data: Raw{9}, Binary: true}
	frame := Encode(binary)
	if decoded, _ := DecodeBinary(frame); string(frame) != "\x03\x00\x00\x01\x02\x09" || !reflect.DeepEqual(decoded, binary) {
		t.Errorf("binary frame %x came back as %+v", frame, decoded)
	}
}

func TestSubjects(t *testing.T) {
	if got, want := VarSubject(PublicRoot, "a.b *", "shared.☁ x..>%"), "duovar.a%2Eb%20%2A.var.shared.☁%20x.%.%3E%25"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzToken(f *testing.F) {
	f.Add("a.b *>%\n")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		token := EscapeToken(text)
		if back, err := UnescapeToken(token); back != text || err != nil || token == "" || strings.ContainsAny(token, ".*> \t\r\n") {
			t.Errorf("%q became %q and then %q, %v", text, token, back, err)
		}
	})
}

// Whatever is accepted, or refused, must be fit to send back out.
func FuzzParse(f *testing.F) {
	f.Add(`{"op":"txn","id":{"a":[1]},"ops":[{"op":"set","name":"x","value":"\ud83d\ude00"}],"data":{"a":1,"a":2}}`)
	f.Add(`{"op":5,"id":"\u0000"}`)
	f.Add("{\"\xff\":\"\\ud800\"}")
	f.Add(`{"` + strings.Repeat("☁", 80) + `"`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, frame string) {
		var r Request
		events := []Event{&Message{Data: Raw("0")}}
		if err := r.Parse([]byte(frame)); err != nil {
			err.ID = r.ID
			events = append(events, err)
		} else if r.Data != nil {
			events = append(events, &Message{Data: r.Data}, &OK{ID: r.ID, Value: r.Value})
		}
		for _, event := range events {
			if _, err := Decode(Encode(event)); err != nil {
				t.Errorf("%q gave the frame %s: %v", frame, Encode(event), err)
			}
		}
	})
}

func TestReferenceNamesEveryOpEventAndCode(t *testing.T) {
	var text [3]string
	for i, file := range []string{"../../docs/websocket.md", "request.go", "error.go"} {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text[i] = string(data)
	}
	names := slices.Collect(maps.Keys(eventTypes))
	for _, constant := range regexp.MustCompile(`(?:Op|Code)\w+ += "(\w+)"`).FindAllStringSubmatch(text[1]+text[2], -1) {
		names = append(names, constant[1])
	}
	for _, name := range names {
		if !strings.Contains(text[0], "`"+name+"`") && !strings.Contains(text[0], `"ev":"`+name+`"`) {
			t.Errorf("the reference lacks %s", name)
		}
	}
}
