package gateway_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/owner"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/pairing"
)

var backEndSecret = []byte(strings.Repeat("s", 32))

// newAccountRig has a game with accounts, whose queue "ranked" pairs equal ratings.
func newAccountRig(t *testing.T) *rig {
	key, err := identity.SecretKey(backEndSecret)
	if err != nil {
		t.Fatal(err)
	}
	ranked, s := pairing.Defaults(), settings.Default()
	ranked.Rating = &pairing.Window{Start: 1}
	s.Games = map[string]settings.Game{"game": {Accounts: []identity.AccountKey{key}, Queues: map[string]pairing.Settings{"ranked": ranked}}}
	return newRig(t, s)
}

func (r *rig) tokenFor(name string, life time.Duration, secret []byte) string {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"sub": strings.ToLower(name), "name": name, "game": "game", "rating": 1500, "exp": r.now.Add(life).Unix(),
	}).SignedString(secret)
	if err != nil {
		r.Fatal(err)
	}
	return token
}

func (r *rig) helloWith(token string) *client {
	return r.connect(fmt.Sprintf(`{"op":"hello","token":%q}`, token))
}

func (r *rig) signIn(name string) *client {
	return r.helloWith(r.tokenFor(name, time.Minute, backEndSecret))
}

func (r *rig) seat(queue string, clients ...*client) {
	for _, c := range clients {
		c.send(`{"op":"queue","queue":%q,"rating":1500}`, queue)
	}
	for _, c := range clients {
		c.send(`{"op":"ready","match":%q}`, latest[*wire.Offer](c).Match)
	}
}

// operate makes an admin's call, and returns the answer.
func (r *rig) operate(game, format string, args ...any) (answer string) {
	r.owner.Deliver(link.Packet{Subject: link.CallSubject, Reply: "me", Data: link.Encode(&link.Call{Game: game, Admin: true, Request: fmt.Appendf(nil, format, args...)})})
	for _, p := range r.owner.Cut().Packets {
		if p.Subject == "me" {
			answer = string(p.Data)
		} else if p.Subject == link.GatewaySubject("g") {
			r.gateway.Deliver(p)
		}
	}
	r.exchange()
	return answer
}

func latest[E wire.Event](c *client) E {
	c.Helper()
	events := told[E](c)
	if len(events) == 0 {
		c.Fatalf("no %T; closed with %d after %v", *new(E), c.closed, c.events)
	}
	return events[len(events)-1]
}

func (c *client) comeBack() *client {
	c.session.Closed(wire.CloseDropped)
	c.exchange()
	return c.helloWith(latest[*wire.Welcome](c).Token)
}

func (c *client) mustBeRefused(code int, words string) {
	c.Helper()
	if why := latest[*wire.Error](c); c.closed != code || !strings.Contains(why.Message, words) {
		c.Errorf("closed with %d and %v, want %d and %q", c.closed, why, code, words)
	}
}

func TestOpponentsSeeWhatTheBackEndVouchesFor(t *testing.T) {
	r := newAccountRig(t)
	ada := r.connect(fmt.Sprintf(`{"op":"hello","token":%q,"profile":{"name":"Queen","hat":1}}`, r.tokenFor("Ada.L", time.Minute, backEndSecret)))
	mimic := r.connect(`{"op":"hello","profile":{"name":"Ada.L"}}`)
	ada.send(`{"op":"queue","queue":"ranked","rating":1}`) // the token's 1500 is what pairs her
	r.seat("ranked", ada, mimic)
	const want = `[{"account":{"id":"@ada%2El","name":"Ada.L"},"hat":1,"name":"Ada.L"} {"name":"Ada.L"}]`
	if got := fmt.Sprint(latest[*wire.Matched](mimic).Profiles); got != want {
		t.Errorf("the profiles are %s", got)
	}
	r.connect(`{"op":"hello","profile":{"account":{"name":"Ada.L"}}}`).mustBeRefused(wire.CloseForbidden, "only the server writes")
	r.helloWith("@ada%2El.made-up").mustBeRefused(wire.CloseBadToken, "did not give out")
}

func TestAnExpiredTokenFinishesItsMatchAndNoMore(t *testing.T) {
	r := newAccountRig(t)
	older := r.tokenFor("Ada", time.Second, backEndSecret)
	ada, bo := r.signIn("Ada"), r.signIn("Bo")
	r.seat("default", ada, bo)
	r.pass(2 * time.Minute)

	r.helloWith(older).mustBeRefused(wire.CloseBadToken, "expired")
	r.helloWith(r.tokenFor("Ada", time.Hour, []byte("a guess"))).mustBeRefused(wire.CloseBadToken, "none of this game's keys")
	if ada.closed != 0 {
		t.Fatalf("a refused token closed the player's connection with %d", ada.closed)
	}
	if ada = ada.comeBack(); !latest[*wire.Matched](ada).Resumed {
		t.Fatal("not resumed")
	}
	bo.send(`{"op":"leave"}`)
	if ada = ada.comeBack(); latest[*wire.Ended](ada).Reason != wire.ReasonOpponentLeft {
		t.Error("she was not told how it ended")
	}
	ada.send(`{"op":"queue"}`)
	ada.mustBeRefused(0, "connect with a new one")
	bo.comeBack().mustBeRefused(wire.CloseBadToken, "expired")

	ada = r.signIn("Ada")
	ada.send(`{"op":"queue"}`)
	latest[*wire.Queued](ada)
}

func TestOvertimeEndsEvenIfTheMatchDoesNot(t *testing.T) {
	r := newAccountRig(t)
	ada := r.signIn("Ada")
	r.seat("default", ada, r.signIn("Bo"))
	r.now = r.now.Add(24 * time.Hour) // a pause of the server's, which times nobody out
	latest[*wire.Matched](ada.comeBack())
	r.now = r.now.Add(time.Minute)
	r.helloWith(latest[*wire.Welcome](ada).Token).mustBeRefused(wire.CloseBadToken, "expired")
}

func TestRotatingTheServersKeysLosesNothing(t *testing.T) {
	r := newAccountRig(t)
	stranger, seats := r.connect(`{"op":"ping"}`), r.match(2)
	first := latest[*wire.Welcome](seats[0])
	seats[0].send(`{"op":"set","name":"player.%s.data.level","value":7}`, first.Player)

	r.operate("", `{"op":"rotate_keys"}`)
	if got := r.operate("", `{"op":"retire_keys","keep":1}`); !strings.Contains(got, wire.CodeConflict) {
		t.Errorf("retiring while the new key waits: %s", got)
	}
	guest := seats[0].comeBack()
	if latest[*wire.Welcome](guest).Token != first.Token {
		t.Error("the new key signed before every node could have it")
	}
	r.pass(owner.KeyWait + time.Second)
	guest = guest.comeBack()
	if renewed := latest[*wire.Welcome](guest); renewed.Token == first.Token || renewed.Player != first.Player {
		t.Errorf("after the rotation: %+v", renewed)
	}

	r.operate("", `{"op":"retire_keys","keep":1}`)
	guest = guest.comeBack()
	guest.send(`{"op":"get","name":"player.%s.data.level"}`, first.Player)
	if !latest[*wire.Matched](guest).Resumed || string(latest[*wire.OK](guest).Value) != "7" {
		t.Errorf("the guest came back to %v", guest.events)
	}
	stranger.comeBack().mustBeRefused(wire.CloseBadToken, "did not give out")
}

func TestANodeWithStaleKeysCondemnsNoToken(t *testing.T) {
	r := newAccountRig(t)
	r.loseMail = 1000
	r.pass(link.Lease + time.Second)
	r.helloWith("of.a-newer-key").mustBeRefused(wire.CloseRestart, "reconnect")
}

func TestABanEndsTheMatchAndLastsItsTime(t *testing.T) {
	r := newAccountRig(t)
	ada, bo := r.signIn("Ada"), r.signIn("Bo")
	r.seat("default", ada, bo)
	r.operate("game", `{"op":"ban","player":"@ada","reason":"cheating","ttl_ms":5000}`)
	ada.mustBeRefused(wire.CloseForbidden, "UTC: cheating")
	if got := latest[*wire.Ended](bo).Reason; got != wire.ReasonOpponentLeft {
		t.Errorf("the opponent heard %s", got)
	}
	r.signIn("Ada").mustBeRefused(wire.CloseForbidden, "you were banned until")
	bo.send(`{"op":"list"}`)
	if got := wire.MarshalString(latest[*wire.OK](bo)); strings.Contains(got, "cheating") {
		t.Errorf("a player reads the ban: %s", got)
	}
	r.pass(5 * time.Second)
	latest[*wire.Welcome](r.signIn("Ada"))

	r.operate("game", `{"op":"ban","player":"@cy"}`)
	r.signIn("Cy").mustBeRefused(wire.CloseForbidden, "banned")
	r.operate("game", `{"op":"unban","player":"@cy"}`)
	latest[*wire.Welcome](r.signIn("Cy"))
}

func TestAPlayerIsRemovedFromAnyPlace(t *testing.T) {
	for place, enter := range map[string]func(r *rig, c *client){
		"nowhere": func(*rig, *client) {},
		"line":    func(_ *rig, c *client) { c.send(`{"op":"queue"}`) },
		"room":    func(_ *rig, c *client) { c.send(`{"op":"create"}`) },
		"offer":   func(r *rig, c *client) { c.send(`{"op":"queue"}`); r.connect(`{"op":"queue"}`) },
		"match":   func(r *rig, c *client) { r.seat("default", c, r.signIn("Bo")) },
		"offline": func(r *rig, c *client) { c.send(`{"op":"queue"}`); c.session.Closed(wire.CloseDropped); r.exchange() },
	} {
		r := newAccountRig(t)
		ada := r.signIn("Ada")
		enter(r, ada)
		if got := r.operate("game", `{"op":"remove","player":"@ada"}`); got != `{"ev":"ok","removed":true}` {
			t.Errorf("%s: %s", place, got)
		}
		if place != "offline" {
			ada.mustBeRefused(wire.CloseForbidden, "you were removed")
		}
		if got := latest[*wire.Welcome](r.signIn("Ada")).Place; got != "" {
			t.Errorf("removed from %s, and back in %s", place, got)
		}
	}
}

func TestErasingLeavesOthersData(t *testing.T) {
	r := newAccountRig(t)
	for _, name := range []string{"ada", "adam"} {
		r.signIn(name).send(`{"op":"set","name":"player.@%s.data.save","value":1}`, name)
	}
	if got := r.operate("game", `{"op":"erase","player":"@ada"}`); got != `{"ev":"ok","removed":true,"deleted":1}` {
		t.Error(got)
	}
	left := r.operate("game", `{"op":"list"}`) + r.operate("game", `{"op":"survey","of":"players"}`)
	if strings.Count(left, "@ada") != strings.Count(left, "@adam") || !strings.Contains(left, "player.@adam.data.save") {
		t.Errorf("left: %s", left)
	}
	for _, id := range []string{"ada", "", "@", "@a.b", "@%61"} {
		if got := r.operate("game", `{"op":"erase","player":%q}`, id); !strings.Contains(got, wire.CodeBadName) {
			t.Errorf("%q: %s", id, got)
		}
	}
}

func TestSurveysPageThroughEverything(t *testing.T) {
	r := newAccountRig(t)
	for range 60 {
		r.match(2)
		r.connect(`{"op":"create"}`)
	}
	for of, want := range map[string]int{"players": 180, "matches": 60, "rooms": 60, "queues": 1, "bans": 0} {
		seen := map[string]bool{}
		for after, more := "", true; more; {
			var page wire.AdminOK
			if err := wire.Unmarshal([]byte(r.operate("game", `{"op":"survey","of":%q,"after":%q}`, of, after)), &page); err != nil || page.Rows == nil || len(page.Rows) > 50 {
				t.Fatalf("%s: %d rows, %v", of, len(page.Rows), err)
			}
			for _, row := range page.Rows {
				seen[string(row)] = true
			}
			after, more = page.Next, page.Next != ""
		}
		if len(seen) != want {
			t.Errorf("%d %s, want %d", len(seen), of, want)
		}
	}
}

// BenchmarkDashboardPoll shows that a poll costs the owner the same however many are playing.
func BenchmarkDashboardPoll(b *testing.B) {
	for _, players := range []int{200, 10_000} {
		r := newRig(b, unlimited())
		for range players / 2 {
			r.match(2)
		}
		b.Run(fmt.Sprint(players), func(b *testing.B) {
			for b.Loop() {
				r.operate("", `{"op":"census","since":0}`)
				r.operate("", `{"op":"survey","of":"games"}`)
				for _, of := range []string{"queues", "matches", "players"} {
					r.operate("game", `{"op":"survey","of":%q}`, of)
				}
			}
		})
	}
}
