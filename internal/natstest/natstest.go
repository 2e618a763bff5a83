// Package natstest runs real NATS servers inside a test, as the existing cluster that a node joins.
package natstest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/duovar/duovar/internal/cluster"
)

// Start runs one server, on a free port of loopback, with the text of a NATS configuration file.
func Start(t testing.TB, config string) *server.Server {
	t.Helper()
	return run(t, fmt.Sprintf("listen: \"127.0.0.1:-1\"\nstore_dir: %q\n%s", t.TempDir(), config))
}

// Cluster is the three servers of `duovar cluster`.
type Cluster struct {
	Servers []*server.Server
	// URL names them all.
	URL string
}

// StartCluster returns once JetStream has a leader that knows all three servers.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	plans, err := cluster.PlanServers(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c := &Cluster{}
	var urls []string
	for _, plan := range plans {
		c.Servers, urls = append(c.Servers, run(t, plan.Config)), append(urls, plan.URL)
	}
	c.URL = strings.Join(urls, ",")
	Await(t, "JetStream's first election", func() bool {
		for _, s := range c.Servers {
			if s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) == len(c.Servers) {
				return true
			}
		}
		return false
	})
	return c
}

// Leader returns the server that leads a stream.
func (c *Cluster) Leader(t testing.TB, stream string) (leader *server.Server) {
	t.Helper()
	Await(t, "a leader of "+stream, func() bool {
		for _, leader = range c.Servers {
			if leader.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, stream) {
				return true
			}
		}
		return false
	})
	return leader
}

func run(t testing.TB, config string) *server.Server {
	t.Helper()
	options := &server.Options{}
	if err := options.ProcessConfigString(config); err != nil {
		t.Fatal(err)
	}
	options.NoSigs, options.NoLog = true, true
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return s
}

// Await waits until a condition holds, and fails the test if that takes a minute.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
