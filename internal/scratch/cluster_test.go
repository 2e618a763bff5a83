package scratch_test

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	nats "github.com/nats-io/nats-server/v2/server"
	natsrun "github.com/nats-io/nats-server/v2/test"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/natstest"
)

func TestClientsOfTwoNodesEndOnOneValue(t *testing.T) {
	cluster := duovartest.Cluster(natstest.Start(t, "jetstream: {}").ClientURL(), 1)
	one, two := duovartest.Start(t, cluster, unlimited).URL, duovartest.Start(t, cluster, unlimited).URL
	clients := []*peer{join(t, one), join(t, one), join(t, two), join(t, two)}
	// Nobody reads before writing, so every write crosses the others.
	var held [4]atomic.Value
	for round := range 20 {
		for i, c := range clients {
			value := strconv.Itoa(1000 + 10*round + i)
			held[i].Store(`"value":` + value + "}")
			c.set("x", value)
		}
	}
	for i, c := range clients {
		go func() {
			for frame, err := c.read(); err == nil; frame, err = c.read() {
				held[i].Store(string(frame))
			}
		}()
	}
	web := player(t, one)
	natstest.Await(t, "all hold the stored value", func() bool {
		web.send(`{"op":"txn","id":1,"ops":[{"op":"get","name":"shared.☁ x"}]}`)
		stored := string(await[*wire.OK](web).Results[0].Value)
		agreed := strings.HasPrefix(stored, "119") // from the last round
		for i := range held {
			agreed = agreed && strings.HasSuffix(held[i].Load().(string), `"value":`+stored+"}")
		}
		return agreed
	})
}

// A node that is cut off from NATS closes its gateway's sessions, but not these connections.
func TestWritesAndPairingGoOnAfterAnOutage(t *testing.T) {
	options := &nats.Options{Host: "127.0.0.1", Port: nats.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true}
	broker := natsrun.RunServer(options)
	t.Cleanup(func() { broker.Shutdown(); broker.WaitForShutdown() })
	url := duovartest.Start(t, duovartest.Cluster(broker.ClientURL(), 1)).URL
	writer, reader := join(t, url), join(t, url)
	writer.set("x", "1")
	reader.expect("x=1")
	writer.set("pair.join", "1")
	writer.expect("pair.state=1", "pair.ticket=1")

	broker.Shutdown()
	broker.WaitForShutdown()
	writer.set("x", "2")
	reader.expect("x=2")
	writer.set("new", "3")
	writer.expect("pair.state=5")

	broker = natsrun.RunServer(options) // which now hold the port
	reader.expect("new=3")
	web := player(t, url)
	web.send(`{"op":"watch","prefix":"shared.☁ x"}`)
	for string(await[*wire.Var](web).Value) != "2" {
	}
	writer.set("pair.join", "2")
	writer.skipTo("pair.ticket=2")
}
