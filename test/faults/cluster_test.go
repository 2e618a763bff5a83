//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/duovar/duovar/internal/cluster"
	"github.com/duovar/duovar/internal/journal"
	"github.com/duovar/duovar/internal/natstest"
	"github.com/duovar/duovar/internal/node"
)

// site is three NATS servers and three nodes. Unlike `duovar cluster`, it restarts nothing by itself,
// and each node reaches NATS through a cable of its own.
type site struct {
	t              *testing.T
	servers, nodes []*process
	cables         map[*process]*cable
	urls           []string
	conn           *nats.Conn
}

func startSite(t *testing.T, flags ...string) *site {
	s := &site{t: t, cables: map[*process]*cable{}}
	folder := t.TempDir()
	plans, err := cluster.PlanServers(folder)
	check(t, err)
	var direct []string
	for _, plan := range plans {
		// A node that was told of the servers' own addresses would go round its cable.
		file, config := filepath.Join(folder, plan.Name+".conf"), strings.Replace(plan.Config, "cluster {", "cluster {\n  no_advertise: true", 1)
		check(t, os.WriteFile(file, []byte(config), 0o600))
		s.servers = append(s.servers, launch(t, plan.Name, "cluster", cluster.ServerCommand, file))
		direct = append(direct, strings.TrimPrefix(plan.URL, "nats://"))
	}
	for _, address := range direct {
		natstest.Await(t, "NATS to listen", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	for i := range 3 {
		c := &cable{}
		var cabled []string
		for _, address := range direct {
			cabled = append(cabled, "nats://"+c.to(t, address))
		}
		n := serve(t, fmt.Sprint("node-", i+1), append(flags, "--nats-url", strings.Join(cabled, ","))...)
		s.nodes, s.urls, s.cables[n] = append(s.nodes, n), append(s.urls, n.url()), c
	}
	for _, n := range s.nodes {
		n.awaitReady()
	}
	s.conn, err = nats.Connect(strings.Join(direct, ","), nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	check(t, err)
	t.Cleanup(s.conn.Close)
	return s
}

// withRole waits for a node to say that it has a role.
func (s *site) withRole(role node.Role) *process {
	s.t.Helper()
	roster, err := s.conn.SubscribeSync("_duovar.nodes")
	check(s.t, err)
	defer func() { _ = roster.Unsubscribe() }()
	for ctx := patiently(s.t); ; {
		message, err := roster.NextMsgWithContext(ctx)
		check(s.t, err)
		var m node.Member
		check(s.t, json.Unmarshal(message.Data, &m))
		if i := slices.IndexFunc(s.nodes, func(p *process) bool { return p.cmd.Process.Pid == m.PID }); i >= 0 && m.Role == role {
			return s.nodes[i]
		}
	}
}

// leader waits until all three servers have the whole log, and returns the one that leads it.
func (s *site) leader() (leader *process) {
	s.t.Helper()
	js, err := jetstream.New(s.conn, jetstream.WithDefaultTimeout(time.Second))
	check(s.t, err)
	natstest.Await(s.t, "the log's replicas", func() bool {
		stream, err := js.Stream(s.t.Context(), journal.Stream)
		if err != nil {
			return false
		}
		group := stream.CachedInfo().Cluster
		for _, server := range s.servers {
			if server.name == group.Leader {
				leader = server
			}
		}
		return group.Leader != "" && !slices.ContainsFunc(group.Replicas, func(r *jetstream.PeerInfo) bool { return !r.Current })
	})
	return leader
}

// fault is something that goes wrong at a site. aim finds the victim, strike hurts it and heal undoes that.
type fault struct {
	name         string
	aim          func(*site) *process
	strike, heal func(*site, *process)
}

func owner(s *site) *process   { return s.withRole(node.Owner) }
func standby(s *site) *process { return s.withRole(node.Standby) }

func on(act func(*process)) func(*site, *process) { return func(_ *site, p *process) { act(p) } }
func cut(s *site, p *process)                     { s.cables[p].cut() }
func mend(s *site, p *process)                    { s.cables[p].mend(); p.awaitReady() }

var (
	killStandby  = fault{"a standby is killed", standby, on((*process).kill), on((*process).restart)}
	killOwner    = fault{"the owner is killed", owner, on((*process).kill), on((*process).restart)}
	freezeOwner  = fault{"the owner is frozen", owner, on((*process).freeze), on((*process).thaw)}
	cutOwner     = fault{"the owner is cut off", owner, cut, mend}
	cutStandby   = fault{"a standby is cut off", standby, cut, mend}
	killLeader   = fault{"the JetStream leader is killed", (*site).leader, on((*process).kill), on((*process).start)}
	freezeLeader = fault{"the JetStream leader is frozen", (*site).leader, on((*process).freeze), on((*process).thaw)}

	everyFault = []fault{killStandby, killOwner, freezeOwner, cutOwner, cutStandby, killLeader, freezeLeader}
)

// schedule is a few faults or, at full size, every fault several times.
func schedule(few ...fault) []fault {
	if *full {
		return slices.Repeat(everyFault, 3)
	}
	return few
}
