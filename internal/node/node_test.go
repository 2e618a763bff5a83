package node

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/duovar/duovar/internal/journal"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/natstest"
	"github.com/duovar/duovar/internal/settings"
)

func TestAnOrderlyStopTellsPlayersAndSavesTheirRequests(t *testing.T) {
	config := alone(t.TempDir())
	n := start(t, config)
	p := n.join(t)
	for range 100 {
		p.says <- addOne
	}
	p.says <- `{"op":"get","name":"shared.n","id":"last"}`
	p.heard.await(t, `"last"`)
	n.Stop()
	p.heard.await(t, "closed with 1012")
	if len(n.log.lines) > 0 {
		t.Errorf("a single node logged %q", n.log.lines)
	}
	start(t, config).want(t, addOne, "101")
}

func TestAFullStoreFailsTheNodeWithoutAnAnswer(t *testing.T) {
	config := alone(t.TempDir())
	config.Broker.MaxStore = 30_000
	n := start(t, config)
	// JetStream takes the write that crosses its limit, and none after it.
	big := fmt.Sprintf("%q", strings.Repeat("x", 40_000))
	p := n.join(t, `{"op":"set","name":"shared.big","id":"saved","value":`+big+`}`)
	p.heard.await(t, `"saved"`)
	p.says <- `{"op":"delete","name":"shared.big","id":"unsaved"}`
	if err := <-n.Failed(); !errors.Is(err, journal.ErrRefused) || n.Ready() {
		t.Errorf("ready: %v, after %v", n.Ready(), err)
	}
	n.Stop()
	if p.heard.await(t, "closed with 1012"); strings.Contains(fmt.Sprint(p.heard.lines), `"unsaved"`) {
		t.Errorf("the player heard %q", p.heard.lines)
	}
	start(t, alone(config.Broker.Data)).want(t, `{"op":"get","name":"shared.big"}`, big)
}

func TestNodesActAsOneThroughAHandOver(t *testing.T) {
	t.Parallel()
	config := joining(natstest.Start(t, "jetstream {}").ClientURL(), 1)
	first, second, third := start(t, config), start(t, config), start(t, config)
	natstest.Await(t, "three nodes", func() bool { return len(second.Nodes()) == 3 && len(third.Nodes()) == 3 })
	if first.self().Role != Owner || second.self().Role != Standby || first.reigns.Load() != 1 || second.reigns.Load() != 0 {
		t.Fatalf("the nodes are %+v", third.Nodes())
	}
	a, b := second.join(t, queue), third.join(t, queue)
	pair(t, a, b)
	third.want(t, addOne, "1")

	first.Stop()
	a.says <- `{"op":"send","data":"e4"}`
	b.heard.await(t, `"data":"e4"`)
	natstest.Await(t, "a new owner", func() bool { return second.reigns.Load()+third.reigns.Load() == 1 })
	third.want(t, addOne, "2")
	a.says <- `{"op":"leave"}`
	b.heard.await(t, "opponent_left")
	if first.reigns.Load() != 0 || second.self().Epoch+third.self().Epoch != 2 {
		t.Errorf("the nodes are %+v", third.Nodes())
	}
}

func TestAReplacedOwnerStandsByAndForgetsWhatItDidNotSave(t *testing.T) {
	t.Parallel()
	n := start(t, joining(natstest.Start(t, "jetstream {}").ClientURL(), 1))
	n.want(t, addOne, "1")
	rival, err := journal.Open(t.Context(), n.broker, slog.Default())
	check(t, err)
	for reader := rival.Reader(); ; {
		check(t, reader.CatchUp(t.Context()))
		if _, err := reader.TakeOver(t.Context()); !errors.Is(err, journal.ErrReplaced) {
			check(t, err)
			break
		}
	}
	check(t, n.Messaging().Publish(link.CallSubject, link.Encode(&link.Call{Game: "chess", Admin: true, Request: []byte(addOne)})))
	n.log.await(t, "standing by")
	n.want(t, addOne, "2")
	if self := n.self(); self.Epoch != 3 {
		t.Errorf("it came back as %+v", self)
	}
}

func TestDifferentSettingsAreLogged(t *testing.T) {
	t.Parallel()
	config := joining(natstest.Start(t, "jetstream {}").ClientURL(), 1)
	first := start(t, config)
	var err error
	config.Settings, err = settings.Parse("f", []byte("games: {chess: {queues: {default: {size: 3}}}}"))
	check(t, err)
	for _, n := range []*rig{first, start(t, config)} {
		n.log.await(t, "different queue settings")
	}
}

func TestANodeThatIsCutOffSendsItsPlayersAway(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "jetstream {}")
	n := start(t, joining(server.ClientURL(), 1))
	p := n.join(t, queue)
	p.heard.await(t, `"ev":"queued"`)
	server.Shutdown()
	if p.heard.await(t, "closed with 1012"); n.Ready() {
		t.Error("it says that it is ready")
	}
}
