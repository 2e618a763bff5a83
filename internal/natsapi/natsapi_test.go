package natsapi_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/natstest"
)

const read, write = "duovar.chess.read", "duovar-admin.chess.request"

func TestTheReadSubjectShowsOnlyWhatIsPublic(t *testing.T) {
	server := duovartest.Start(t)
	admin, watcher := connect(t, server.NATSURL, server.AdminKey), connect(t, server.NATSURL, server.WatchKey)
	expect(t, ask(t, admin, write, `{"op":"set","name":"player.p.data.save","value":1}`), `{"ev":"ok",…`)
	expect(t, ask(t, admin, write, `{"op":"set","name":"shared.x","value":"007"}`), `{"ev":"ok",…`)
	expect(t, ask(t, admin, write, `{"op":"get","name":"player.p.data.save"}`), `{"ev":"ok","value":1,…`)

	expect(t, ask(t, watcher, read, `{"op":"list","id":1}`), `{"ev":"ok","id":1,"vars":[{"name":"shared.x","value":"007","rev":…}],"epoch":…`)
	expect(t, ask(t, watcher, read, `{"op":"get","name":"player.p.data.save"}`), `…"code":"forbidden"…`)
	expect(t, ask(t, watcher, read, `{"op":"set","name":"shared.x","value":2}`), `…"code":"forbidden"…`)
}

func TestBadRequestsAreNamed(t *testing.T) {
	server := duovartest.Start(t)
	admin := connect(t, server.NATSURL, server.AdminKey)
	expect(t, ask(t, admin, read, `list`), `…"code":"bad_json"…`)
	expect(t, ask(t, admin, write, `{"op":"queue"}`), `…"code":"unknown_op"…`)
	expect(t, ask(t, admin, write, strings.Repeat(" ", wire.MaxFrame+1)), `…"code":"too_large"…`)
	for _, game := range []string{"%", "%zz", "%63hess", "a%2eb", "%0A"} {
		expect(t, ask(t, admin, "duovar."+game+".read", `{"op":"list","id":7}`), `{"ev":"error","id":7,"code":"bad_name"…`)
	}
}

func TestAnswersGoOnlyToInboxes(t *testing.T) {
	server := duovartest.Start(t)
	admin := connect(t, server.NATSURL, server.AdminKey)
	changes := subscribe(t, admin, "duovar.chess.var.>")
	check(t, admin.PublishRequest(write, "duovar.chess.var.shared.first", []byte(`{"op":"set","name":"shared.first","value":1}`)))
	ask(t, admin, write, `{"op":"set","name":"shared.second","value":2}`)
	expect(t, string(next(t, changes).Data), `{"ev":"var","name":"shared.second",…`)
}

func TestFollowingRevealsEveryGap(t *testing.T) {
	server := duovartest.Start(t)
	admin, watcher := connect(t, server.NATSURL, server.AdminKey), connect(t, server.NATSURL, server.WatchKey)
	add := func() { ask(t, admin, write, `{"op":"add","name":"shared.n","by":1}`) }
	type position struct {
		Epoch uint64 `json:"epoch"`
		Pos   uint64 `json:"pos"`
	}
	at := func(text []byte) (p position) {
		check(t, wire.Unmarshal(text, &p))
		return p
	}
	add()
	start := at([]byte(ask(t, watcher, read, `{"op":"list"}`)))
	changes, positions := subscribe(t, watcher, "duovar.chess.var.>"), subscribe(t, watcher, "duovar.chess.position")
	ask(t, admin, write, `{"op":"set","name":"player.p.data.x","value":1}`)
	for i := range uint64(3) {
		add()
		if got := at(next(t, changes).Data); got != (position{start.Epoch, start.Pos + i + 1}) {
			t.Fatalf("change %d after %v is at %v", i+1, start, got)
		}
	}
	// A last change that was lost shows in the position, and a restart in its epoch.
	for at(next(t, positions).Data).Pos != start.Pos+3 {
	}
	server.Restart()
	for at(next(t, positions).Data).Epoch == start.Epoch {
	}
}

func TestBotsPlayInTextAndBinary(t *testing.T) {
	server := duovartest.Start(t)
	admin := connect(t, server.NATSURL, server.AdminKey)
	numbered := subscribe(t, admin, "duovar-admin.chess.bot.b.out")
	a, b := newBot(t, admin, "a"), newBot(t, admin, "b")
	pair(a, b)
	a.send(`{"op":"send","data":{"move":"e4"}}`)
	expect(t, string(await[*wire.Message](b).Data), `{"move":"e4"}`)
	a.send("\xff", "Duovar-Binary", "1")
	if got := string(b.header("Duovar-Binary").Data); got != "\x00\x00\x00\x00\x02\xff" {
		t.Errorf("got the binary frame %q", got)
	}
	a.send(`{"op":"set","id":1,"name":"player.someone.data.rating","value":1500}`)
	await[*wire.OK](a)
	a.send("", "Duovar-Close", "1000")
	expect(t, await[*wire.Ended](b).Reason, wire.ReasonOpponentLeft)
	for i := 1; i <= 6; i++ {
		expect(t, next(t, numbered).Header.Get("Duovar-Seq"), strconv.Itoa(i))
	}
}

func TestALostFrameIsADroppedSocket(t *testing.T) {
	server := duovartest.Start(t)
	admin := connect(t, server.NATSURL, server.AdminKey)
	b := newBot(t, admin, "b")
	b.send(`{"op":"queue"}`, "Duovar-Seq", "1")
	token := await[*wire.Welcome](b).Token
	await[*wire.Queued](b)
	b.send(`{"op":"leave"}`, "Duovar-Seq", "3")
	expect(t, b.header("Duovar-Close").Header.Get("Duovar-Close"), "1012")

	hello := fmt.Sprintf(`{"op":"hello","token":%q}`, token)
	again, newest := newBot(t, admin, "again"), newBot(t, admin, "newest")
	again.send(hello, "Duovar-Seq", "1")
	expect(t, await[*wire.Welcome](again).Place, wire.PlaceLine)
	newest.send(hello)
	expect(t, again.header("Duovar-Close").Header.Get("Duovar-Close"), "4409")
	newest.send(strings.Repeat(" ", wire.MaxFrame+1))
	expect(t, newest.header("Duovar-Close").Header.Get("Duovar-Close"), "1009")
}

func TestOneNodeOfSeveralServesEachRequestAndBot(t *testing.T) {
	url := natstest.Start(t, "jetstream: {}").ClientURL()
	cluster := duovartest.Cluster(url, 1)
	first := duovartest.Start(t, cluster)
	duovartest.Start(t, cluster)
	conn := connect(t, url, "")
	for i := 1; i <= 20; i++ {
		expect(t, ask(t, conn, write, `{"op":"add","name":"shared.n","by":1}`), fmt.Sprintf(`{"ev":"ok","value":%d,…`, i))
	}
	b := newBot(t, conn, "b")
	for i := 1; i <= 20; i++ {
		b.send(`{"op":"add","id":1,"name":"shared.m","by":1}`)
		expect(t, string(await[*wire.OK](b).Value), strconv.Itoa(i))
	}

	first.Stop()
	expect(t, b.header("Duovar-Close").Header.Get("Duovar-Close"), "1012")
	natstest.Await(t, "the other node serves bots", func() bool {
		b.send(`{"op":"get","id":1,"name":"shared.m"}`)
		waiting, _, _ := b.out.Pending()
		return waiting > 0
	})
	expect(t, string(await[*wire.OK](b).Value), "20")
}

func TestANarrowSubscriptionIsEnoughToBeAnnouncedTo(t *testing.T) {
	server := duovartest.Start(t)
	admin, watcher := connect(t, server.NATSURL, server.AdminKey), connect(t, server.NATSURL, server.WatchKey)
	started, beats := subscribe(t, watcher, "duovar.*.match.started"), subscribe(t, watcher, "duovar.chess.var.player.*.beat")
	a := newBot(t, admin, "a")
	pair(a, newBot(t, admin, "b"))
	expect(t, string(next(t, started).Data), `{"ev":"started",…`)
	a.send(`{"op":"beat","v":2}`)
	expect(t, string(next(t, beats).Data), `{"ev":"var","name":"player.….beat","value":…}`)
}
