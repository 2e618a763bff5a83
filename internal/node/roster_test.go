package node

import (
	"encoding/json"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/heartbeat"
)

var (
	anOwner = Member{ID: "o", Role: Owner, Epoch: 1}
	ahead   = Member{ID: "a", Role: Standby}
	itself  = Member{ID: "m", Role: Standby}
)

// listen runs a roster that hears members each tick, for a minute or until its turn, and returns how long that was.
func listen(r *roster, members ...Member) time.Duration {
	start := time.Now()
	for time.Since(start) < time.Minute {
		for _, m := range members {
			text, _ := json.Marshal(m)
			r.hear(&nats.Msg{Data: text})
		}
		if r.tick(); r.myTurn() {
			break
		}
		time.Sleep(heartbeat.Tick)
	}
	return time.Since(start)
}

func TestWhenAStandbyTriesForTheLog(t *testing.T) {
	const never = time.Minute
	for name, test := range map[string]struct {
		before func(*roster)
		hears  []Member
		want   time.Duration
	}{
		"the owner speaks":       {hears: []Member{itself, anOwner}, want: never},
		"the owner is silent":    {hears: []Member{itself}, want: ownerTimeout},
		"the owner is stuck":     {hears: []Member{itself, {ID: "o", Role: Stuck, Epoch: 1}}, want: ownerTimeout},
		"the owner has left":     {hears: []Member{itself, {ID: "o", Role: gone}}, want: 0},
		"another standby is due": {hears: []Member{itself, ahead}, want: ownerTimeout + stagger},
		"it is cut off":          {want: never},
		"it was cut off":         {before: func(r *roster) { listen(r) }, hears: []Member{itself}, want: ownerTimeout},
		"it was paused":          {before: func(*roster) { time.Sleep(time.Hour) }, hears: []Member{itself}, want: ownerTimeout - 5*heartbeat.Tick},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRoster(itself, nil, slog.Default())
			if listen(r, itself, anOwner); test.before != nil {
				test.before(r)
			}
			if got := listen(r, test.hears...); (got - test.want).Abs() > heartbeat.Tick {
				t.Errorf("when %s: after %v, want %v", name, got, test.want)
			}
		})
	}
}

func TestAnOwnerThatCannotCommitLetsOthersTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRoster(itself, nil, slog.Default())
		r.become(Owner, 1)
		if listen(r); r.self.Role != Stuck {
			t.Errorf("after a minute it is %s", r.self.Role)
		}
		if !r.step() || r.self.Role != Owner {
			t.Errorf("after a commit it is %s", r.self.Role)
		}
		if listen(r, Member{ID: "o", Role: Owner, Epoch: 2}); r.step() {
			t.Error("it goes on beside a newer owner")
		}
	})
}
