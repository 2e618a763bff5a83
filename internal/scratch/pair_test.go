package scratch_test

import (
	"fmt"
	"testing"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
)

// meet pairs a project with a player, who draws the later ticket.
func meet(t *testing.T, url string, project *peer, number string) *peer {
	t.Helper()
	project.set("pair.join", number)
	project.skipTo("pair.ticket=" + number)
	web := player(t, url)
	web.send(`{"op":"queue"}`)
	web.send(fmt.Sprintf(`{"op":"ready","match":%q}`, await[*wire.Offer](web).Match))
	project.expect("pair.state=2")
	project.set("pair.join", number)
	project.expect("pair.seat=1", "pair.state=3")
	if profile := string(await[*wire.Matched](web).Profiles[0]); profile != `{"name":"player"}` {
		t.Errorf("the project's profile is %s", profile)
	}
	return web
}

func TestAProjectPlaysAPlayer(t *testing.T) {
	url := duovartest.Start(t).URL
	project, bystander := join(t, url), join(t, url)
	web := meet(t, url, project, "77")

	project.set("pair.send", `"007"`)
	if data := string(await[*wire.Message](web).Data); data != `"007"` {
		t.Errorf("the player got %s", data)
	}
	web.send(`{"op":"send","data":{"no":"cloud value"}}`)
	web.send(`{"op":"send","data":8}`)
	project.expect("pair.recv=8")

	project.set("pair.state", "1")
	project.set("end", "0")
	bystander.expect("end=0")

	web.send(`{"op":"leave"}`)
	project.expect("pair.state=4")
	project.set("pair.join", "77") // the old number changes nothing
	project.set("pair.join", "78")
	project.expect("pair.seat=0", "pair.recv=0", "pair.state=1", "pair.ticket=78")
	project.set("pair.join", `"0"`)
	project.expect("pair.state=0", `pair.ticket="0"`)
}

func TestEveryWayToLeaveEndsTheMatchAtOnce(t *testing.T) {
	url := duovartest.Start(t).URL
	for name, leave := range map[string]func(*peer){
		"zero":       func(p *peer) { p.set("pair.join", "0") },
		"new number": func(p *peer) { p.set("pair.join", "2"); p.set("pair.join", "0") },
		"hanging up": func(p *peer) { _ = p.conn.Close(websocket.StatusGoingAway, "") },
	} {
		project := join(t, url)
		web := meet(t, url, project, "1")
		leave(project)
		if reason := await[*wire.Ended](web).Reason; reason != wire.ReasonOpponentLeft {
			t.Errorf("%s: the match ended with %s", name, reason)
		}
	}
}

func TestOnlyItsWritesShowThatAProjectRuns(t *testing.T) {
	url := duovartest.Start(t).URL
	project := join(t, url)
	web := meet(t, url, project, "1")
	project.conn.CloseRead(t.Context()) // which answers pings
	if state := await[*wire.Presence](web).State; state != "offline" {
		t.Fatal("the stopped project is", state)
	}
	project.set("pair.join", "1")
	if state := await[*wire.Presence](web).State; state != "present" {
		t.Fatal("the running project is", state)
	}
}

func TestAProjectThatDoesNotAnswerIsDisplaced(t *testing.T) {
	url := duovartest.Start(t, duovartest.Settings(`games: {"123": {queues: {default: {handshake: 200ms}}}}`)).URL
	stopped, first, second := join(t, url), player(t, url), player(t, url)
	stopped.set("pair.join", "1")
	stopped.expect("pair.state=1", "pair.ticket=1")
	first.send(`{"op":"queue"}`)
	first.send(fmt.Sprintf(`{"op":"ready","match":%q}`, await[*wire.Offer](first).Match))
	second.send(`{"op":"queue"}`)
	stopped.expect("pair.state=2", "pair.state=5")
	stopped.set("pair.join", "1")
	stopped.set("pair.join", "2")
	stopped.expect("pair.state=1", "pair.ticket=2")
}
