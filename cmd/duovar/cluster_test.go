//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	sdk "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/cluster"
	"github.com/duovar/duovar/internal/natstest"
	"github.com/duovar/duovar/internal/node"
	"github.com/duovar/duovar/test/docs"
)

// processes is a running `duovar cluster`.
type processes struct {
	cluster.Cluster
	t       *testing.T
	changes *json.Decoder
	conn    *nats.Conn
}

func startProcesses(t *testing.T) *processes {
	c := &processes{t: t}
	cmd := duovar(t, append(strings.Fields(docs.Examples(t, "cluster.md", "sh")[0])[1:], "--json", "--restart-after", "2s", "--data", t.TempDir())...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	c.changes = launch(t, cmd, &c.Cluster)
	var err error
	c.conn, err = nats.Connect(c.NATSURL, nats.ReconnectWait(50*time.Millisecond))
	succeed(t, err)
	t.Cleanup(c.conn.Close)
	return c
}

// member waits for a node to say something of itself.
func (c *processes) member(wanted func(node.Member) bool) (m node.Member) {
	c.t.Helper()
	roster, err := c.conn.SubscribeSync("_duovar.nodes")
	succeed(c.t, err)
	defer func() { _ = roster.Unsubscribe() }()
	natstest.Await(c.t, "a node", func() bool {
		m = node.Member{}
		message, err := roster.NextMsg(time.Second)
		return err == nil && json.Unmarshal(message.Data, &m) == nil && wanted(m)
	})
	return m
}

func (c *processes) owner() node.Member {
	return c.member(func(m node.Member) bool { return m.Role == node.Owner })
}

// awaitRestart waits until the node that ended is back, and stands by.
func (c *processes) awaitRestart() {
	var back cluster.Process
	for back.PID == 0 {
		succeed(c.t, c.changes.Decode(&back))
	}
	c.member(func(m node.Member) bool { return m.PID == back.PID && m.Role == node.Standby })
}

// What players see of such faults is tested in test/faults.
func TestTheLocalClusterBringsBackAKilledOwner(t *testing.T) {
	c := startProcesses(t)
	killed := c.owner()
	succeed(t, syscall.Kill(killed.PID, syscall.SIGKILL))
	c.awaitRestart()
	if heir := c.owner(); heir.PID == killed.PID || len(c.Servers) != 3 {
		t.Errorf("the owner is %+v, on %d NATS servers", heir, len(c.Servers))
	}
}

func TestANodeThatCannotStartExplainsItself(t *testing.T) {
	expectExit(t, duovar(t, "cluster", "--nodes", "1", "--", "--config", "missing.yaml"), 1, "there is no settings file")
	expectExit(t, duovar(t, "cluster", "--nodes", "-1"), 1, "0 or more")
}

func TestTheDocsNATSConfiguration(t *testing.T) {
	for _, user := range []string{"NODE", "ADMIN", "WATCH"} {
		t.Setenv(user+"_PASSWORD", "secret")
	}
	// One server stands in for three.
	config := docs.Examples(t, "cluster.md", "conf")[0]
	before, rest, _ := strings.Cut(strings.Replace(config, `store_dir: "/var/lib/nats"`, "", 1), "cluster {")
	_, after, _ := strings.Cut(rest, "}")
	server := natstest.Start(t, before+after)
	if !server.JetStreamConfig().SyncAlways {
		t.Error("writes are not synced")
	}
	url := func(user string) string { return fmt.Sprintf("nats://%s:secret@%s", user, server.Addr()) }
	n, err := node.Start(t.Context(), node.Config{Broker: broker.Config{Remote: broker.Remote{URL: url("node")}, Replicas: 1}})
	succeed(t, err)
	defer n.Stop()
	expectExit(t, duovar(t, "backup", "file", "--nats-url", url("admin")), 0, "Saved")
	expectExit(t, duovar(t, "backup", "file", "--nats-url", url("watch")), 1, "admin's credentials")
}

func TestMovingOneNodesDataToACluster(t *testing.T) {
	data, file := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "duovar.bak")
	_, player := playFolder(t, data)
	_, err := count(t.Context(), player, 7)
	succeed(t, err)
	expectExit(t, duovar(t, "backup", file, "--data", data), 0, "Saved")

	var empty cluster.Cluster
	cmd := duovar(t, "cluster", "--nodes", "0", "--json", "--data", t.TempDir())
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	launch(t, cmd, &empty)
	expectExit(t, duovar(t, "restore", file, "--nats-url", empty.NATSURL), 0, "Restored")

	var started struct{ WS string }
	launch(t, duovar(t, "serve", "--listen", "127.0.0.1:0", "--nats-url", empty.NATSURL, "--json"), &started)
	player, err = sdk.Dial(t.Context(), started.WS, "game")
	succeed(t, err)
	defer player.Disconnect()
	if got, err := count(t.Context(), player, 0); got != 7 {
		t.Errorf("the count in the cluster is %d: %v", got, err)
	}
}
