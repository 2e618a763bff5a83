package link

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tinylib/msgp/msgp"

	"github.com/duovar/duovar/clients/wire"
)

func TestSizeIsNeverUnder(t *testing.T) {
	const most32, most64 = math.MaxUint32, math.MaxUint64
	id, long, data := uuid.NewString(), strings.Repeat("x", 999), make([]byte, 70_000)
	seat := Seat{Gateway: id, Generation: most64, Since: most64, Presence: 2, Left: wire.ReasonTimedOut, Sent: most32, DroppedFrom: new(uint32(most32)), Parting: data}
	for _, item := range []interface {
		msgp.Marshaler
		Size() int
	}{
		&Note{Conn: most64, Frame: data, Also: slices.Repeat([]uint64{most64}, wire.MaxSeats)},
		&Note{Kind: Change, Game: long, Vars: slices.Repeat([]Var{{Name: long, Frame: data}}, 10)},
		&Note{Kind: Close, Conn: most64, Seq: most64, Reason: long, Match: id, Place: wire.PlaceMatch, Refusal: wire.CodeStarted},
		&Note{Kind: Matched, Conn: most64, Table: &Table{Match: id, Seats: slices.Repeat([]Seat{seat}, wire.MaxSeats)}},
		&Intent{
			Conn: most64, Seq: most64, Done: most64, Match: id, Frame: data, Parting: data, Prefix: long, After: long,
			Who: &Who{Game: long, Player: long, Profile: data, Run: long, Attempt: most64, Rating: new(0.1), Proof: &Proof{}},
		},
		&Relay{Match: id, Run: &Run{Entries: slices.Repeat([]Entry{{Data: data, Hash: long, Seq: most32, Only: 64, Binary: true, Gap: true}}, 100)}},
		&Relay{Match: id, Want: &Want{Gateway: id, Has: slices.Repeat([][Streams]uint32{{most32, most32}}, wire.MaxSeats)}},
	} {
		if encoded := len(Encode(item)); item.Size() < encoded {
			t.Errorf("a %T of %d bytes has Size %d", item, encoded, item.Size())
		}
	}
}
