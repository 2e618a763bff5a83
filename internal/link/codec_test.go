package link

import (
	"encoding/hex"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

type message interface {
	msgp.Marshaler
	msgp.Unmarshaler
}

// fill leaves nothing in v zero.
func fill(v reflect.Value, random *rand.Rand) {
	switch n := 1 + random.IntN(100); {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), random)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), random)
		}
	case v.Kind() == reflect.String:
		v.SetString("\xff" + string(rune(n)))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(n).Convert(v.Type()))
	}
}

func TestEveryFieldTravels(t *testing.T) {
	for _, sent := range []message{&Intents{}, &Mail{}, &Call{}, &Events{}} {
		fill(reflect.ValueOf(sent).Elem(), rand.New(rand.NewPCG(1, 2)))
		got := reflect.New(reflect.TypeOf(sent).Elem()).Interface().(message)
		if err := Decode(Encode(sent), got); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("a %T changed on the way (%v): run go generate", sent, err)
		}
	}
}

// A leaver's last messages are saved as a Run, which makes it part of the stored format.
func TestASavedRunIsRead(t *testing.T) {
	saved, _ := hex.DecodeString("83a16206a16306a1649282a161c40131a1630784a161c401ffa16308a16402a165c3")
	want := Run{After: 6, Floor: 6, Entries: []Entry{{Data: []byte("1"), Seq: 7}, {Data: []byte{0xff}, Seq: 8, Only: 2, Binary: true}}}
	var got Run
	if err := Decode(saved, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v (%v)", got, err)
	}
}

func TestAnImpossibleListIsRefused(t *testing.T) {
	if Decode([]byte("\x81\xa1d\xdd\xff\xff\xff\xff"), &Mail{}) == nil {
		t.Error("four billion notes were taken to fit in eight bytes")
	}
}
