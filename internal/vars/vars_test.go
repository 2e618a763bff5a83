package vars

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/settings"
)

const guest = "00000000-0000-4000-8000-00000000000"

type rig struct {
	*Service
	t      testing.TB
	game   string
	viewer cloudvar.Viewer
	now    time.Time
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, game: "g", viewer: cloudvar.Viewer{Player: "p", Match: "m"}, now: time.Unix(1e9, 0)}
	r.Service = New(Config{
		Store: cloudvar.New(), Settings: settings.Default(), Now: func() time.Time { return r.now },
		Playing: func(_, match string) bool { return match == "m" },
	})
	return r
}

// expect runs lines of the form "request => answer", where the answer is the fields of an ok, or an error's code.
func (r *rig) expect(script string) {
	r.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		frame, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		var request wire.Request
		if err := request.Parse([]byte(frame)); err != nil {
			r.t.Fatal(err)
		}
		rev := r.Store.Rev()
		ok, err := r.Do(r.game, r.viewer, &request)
		got := wire.MarshalString(&ok)
		if err != nil {
			got = err.Code
		}
		if got != want || err != nil && r.Store.Rev() != rev {
			r.t.Errorf("%.200s gave %s (%v), want %s and no change on an error", frame, got, err, want)
		}
	}
}

func TestOperations(t *testing.T) {
	newRig(t).expect(`
		{"op":"get","name":"shared.a"} => not_found
		{"op":"set","name":"shared.a","value":"007","if_rev":0} => {"rev":1}
		{"op":"set","name":"shared.a","value":1,"if_rev":0} => conflict
		{"op":"add","name":"shared.a","by":1} => not_a_number
		{"op":"set","name":"shared.a","value":null,"if_rev":1} => {"rev":2}
		{"op":"get","name":"shared.a"} => {"value":null,"rev":2}
		{"op":"delete","name":"shared.a","if_rev":1} => conflict
		{"op":"delete","name":"shared.a"} => {}
		{"op":"delete","name":"shared.a"} => {}
		{"op":"add","name":"shared.a","by":9007199254740993} => {"value":9007199254740993,"rev":4}
		{"op":"add","name":"shared.a","by":1.0} => {"value":9007199254740994,"rev":5}
		{"op":"add","name":"shared.b","by":0.1} => {"value":0.1,"rev":6}
		{"op":"add","name":"shared.b","by":2e-1} => {"value":0.3,"rev":7}
		{"op":"add","name":"shared.b","by":1e999} => too_large
		{"op":"add","name":"shared.b","by":1e999999999} => bad_request
		{"op":"add","name":"shared.b","by":"1"} => bad_request
		{"op":"max","name":"shared.c","value":-5} => {"value":-5,"rev":8}
		{"op":"max","name":"shared.c","value":-6} => {"value":-5,"rev":8}
		{"op":"list","prefix":"shared.","limit":1,"after":"shared.a"} => {"vars":[{"name":"shared.b","value":0.3,"rev":7,"created":6}],"next":"shared.b"}
		{"op":"list","prefix":"nothing"} => {"vars":[]}
		{"op":"set","name":"shared.a"} => bad_request
		{"op":"set","name":"shared.","value":1} => bad_name
		{"op":"set","name":"shared.a\n","value":1} => bad_name
		{"op":"set","name":"shared.a","value":"` + strings.Repeat("x", wire.MaxValue) + `"} => too_large`)
}

func TestTransactionIsWholeOrNothing(t *testing.T) {
	newRig(t).expect(`
		{"op":"txn","ops":[{"op":"set","name":"shared.a","value":1},{"op":"set","name":"online","value":1}]} => forbidden
		{"op":"txn","ops":[{"op":"set","name":"shared.a","value":1},{"op":"get","name":"shared.b","if_rev":3}]} => conflict
		{"op":"txn","ops":[{"op":"txn"}]} => bad_request
		{"op":"txn","ops":[{"op":"get","name":"shared.a"},{"op":"delete","name":"shared.a"}]} => {"results":[{},{}]}
		{"op":"txn","ops":[]} => bad_request
		{"op":"txn","ops":[{"op":"set","name":"shared.a","value":1},{"op":"add","name":"shared.a","by":2},{"op":"get","name":"shared.b"},{"op":"set","name":"shared.b","value":1}]} => {"results":[{"rev":1},{"value":3,"rev":1},{},{"rev":2}]}`)
}

func TestExpiredIsAbsentBeforeItIsDeleted(t *testing.T) {
	r := newRig(t)
	r.expect(`
		{"op":"add","name":"shared.a","by":1,"ttl_ms":1000} => {"value":1,"rev":1}
		{"op":"add","name":"shared.a","by":1} => {"value":2,"rev":2}
		{"op":"set","name":"shared.b","value":1,"ttl_ms":1000} => {"rev":3}
		{"op":"set","name":"shared.b","value":1} => {"rev":4}`)
	r.now = r.now.Add(time.Second)
	r.expect(`
		{"op":"get","name":"shared.a"} => not_found
		{"op":"list"} => {"vars":[{"name":"shared.b","value":1,"rev":4,"created":3}]}
		{"op":"add","name":"shared.a","by":1,"if_rev":0} => {"value":1,"rev":5}`)
}

func TestRights(t *testing.T) {
	r := newRig(t)
	r.Settings.Games = map[string]settings.Game{"g": {Protected: []string{"shared.top.", "player.*.data.gold"}}}
	r.expect(`
		{"op":"set","name":"match.m.data.x","value":1} => {"rev":1}
		{"op":"set","name":"player.p.data.x","value":1} => {"rev":2}
		{"op":"get","name":"player.q.data.x"} => forbidden
		{"op":"get","name":"_keys"} => forbidden
		{"op":"set","name":"match.m.handshake","value":1} => forbidden
		{"op":"set","name":"shared.top.1","value":1} => forbidden
		{"op":"delete","name":"player.p.data.gold"} => forbidden`)
	r.viewer = cloudvar.Viewer{Admin: true}
	r.expect(`
		{"op":"set","name":"player.p.data.gold","value":1} => {"rev":3}
		{"op":"set","name":"match.over.data.x","value":1} => forbidden
		{"op":"set","name":"online","value":1} => forbidden`)
}

func TestQuotas(t *testing.T) {
	r := newRig(t)
	r.Settings.Games = map[string]settings.Game{"g": {}}
	limits := &r.Settings.Limits
	limits.Player, limits.Game.Variables, limits.Unlisted.Variables = settings.Quota{Variables: 1, Bytes: 80}, 4, 1
	r.expect(`
		{"op":"set","name":"player.p.data.a","value":1} => {"rev":1}
		{"op":"set","name":"player.p.data.b","value":1} => quota
		{"op":"txn","ops":[{"op":"set","name":"player.p.data.b","value":1},{"op":"delete","name":"player.p.data.a"}]} => {"results":[{"rev":2},{}]}
		{"op":"set","name":"player.p.data.b","value":"` + strings.Repeat("x", 80) + `"} => quota`)
	for i, want := range []string{`{"rev":4}`, `{"rev":5}`, "quota"} {
		r.viewer.Player = fmt.Sprint(guest, i)
		r.expect(`{"op":"set","name":"player.` + r.viewer.Player + `.data.a","value":1} => ` + want)
	}
	r.game = "invented"
	r.expect(`{"op":"set","name":"shared.a","value":1} => {"rev":6}`)
	r.game = "another"
	r.expect(`{"op":"set","name":"shared.a","value":1} => quota`)
	r.game = "g"
	r.Service = New(r.Config) // counts again from the store
	r.expect(`
		{"op":"set","name":"shared.a","value":1} => {"rev":7}
		{"op":"set","name":"shared.b","value":1} => quota`)
}

func TestInventedQueuesAreCapped(t *testing.T) {
	r := newRig(t)
	for i := range maxQueuesPerGame {
		r.Store.Set("g", fmt.Sprintf("queue.%d.next_ticket", i), "0")
	}
	inUse := func(_, _ string) bool { return false }
	if r.AdmitQueue("g", "more", inUse) == nil || r.AdmitQueue("other", "more", inUse) != nil {
		t.Error("only a further queue of the same game should be refused")
	}
}

func FuzzAdd(f *testing.F) {
	f.Add("1.5", "-2e-3")
	f.Add("1e999", "1e-999")
	f.Fuzz(func(t *testing.T, current, by string) {
		sum, err := calculate(&wire.Request{Op: wire.OpAdd, By: wire.Raw(by)}, current)
		if _, number := parseNumber(sum); err == nil && (!number || !wire.Raw(sum).IsValid()) {
			t.Errorf("%q + %q = %q", current, by, sum)
		}
	})
}

func BenchmarkSet(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := newRig(b)
			for i := range n {
				r.Store.Set("g", fmt.Sprint("shared.", i), "0")
			}
			for i := 0; b.Loop(); i++ {
				r.Store.TakeChanges()
				if _, err := r.Do("g", r.viewer, &wire.Request{Op: wire.OpSet, Name: fmt.Sprint("shared.", i*7919%n), Value: wire.Raw("1")}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
