package scratch_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"sync"
	"testing"

	nats "github.com/nats-io/nats-server/v2/server"
	natsrun "github.com/nats-io/nats-server/v2/test"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/natstest"
)

// Nobody reads before writing, so the writes all cross. Some outgrow their variable, and some the quota.
func TestClientsOfTwoNodesEndOnTheStoredValues(t *testing.T) {
	cluster := duovartest.Cluster(natstest.Start(t, "jetstream: {}").ClientURL(), 1)
	quota := duovartest.Settings("limits: {messages_per_second: 0, game: {bytes: 300}}")
	urls := []string{duovartest.Start(t, cluster, quota).URL, duovartest.Start(t, cluster, quota).URL}
	names := []string{"a", "b", "c"}
	web := player(t, urls[0])
	for _, name := range names {
		web.store(name, "0")
	}

	var clients [4]*peer
	var held [len(clients)]sync.Map
	for i := range clients {
		clients[i] = join(t, urls[i%2])
		for _, name := range names {
			clients[i].expect(name + "=0")
			held[i].Store(name, "0")
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 600 {
		i, name := random.IntN(len(clients)), names[random.IntN(len(names))]
		value := fmt.Sprintf(`"%0*d"`, []int{4, 4, 4, 20, 90, 300}[random.IntN(6)], n)
		held[i].Store(name, value)
		clients[i].set(name, value)
	}
	for i, c := range clients {
		go func() {
			for frame, err := c.read(); err == nil; frame, err = c.read() {
				for _, line := range setPattern.FindAllStringSubmatch(string(frame), -1) {
					held[i].Store(line[1], line[2])
				}
			}
		}()
	}
	natstest.Await(t, "all hold the stored values", func() bool {
		web.send(`{"op":"list","id":1,"prefix":"shared."}`)
		for n, v := range await[*wire.OK](web).Vars {
			for i := range held {
				if value, _ := held[i].Load(names[n]); value != string(v.Value) {
					return false
				}
			}
		}
		return true
	})
}

var setPattern = regexp.MustCompile(`"☁ (\w)","value":(.+)}`)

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
