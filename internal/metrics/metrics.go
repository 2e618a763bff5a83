// Package metrics shows a node to Prometheus. Every label's values come from the server or its settings, never from a player.
package metrics

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/census"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/node"
)

const (
	// censusWait keeps a stuck owner from hiding the node's own metrics.
	censusWait = 2 * time.Second
	// censusLife bounds what scrapers can ask of the owner.
	censusLife = time.Second
	maxScrapes = 4
	// unlisted is the label for census.Other.
	unlisted = "(unlisted)"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("duovar_"+name, help, labels, nil)
}

var (
	ready    = describe("ready", "1 if this node can serve players.")
	owner    = describe("owner", "1 if this node is the owner.")
	nodes    = describe("nodes", "Live nodes that this one hears, itself included.")
	sessions = describe("sessions", "Sessions open at this node.")
	opened   = describe("sessions_opened_total", "Sessions opened at this node.")
	hangUps  = describe("hang_ups_total", "Sessions that this node closed, by close code.", "code")
	refusals = describe("refusals_total", "Requests refused at this node, by error code.", "code")

	online    = describe("players_online", "Connected players.", "game")
	waiting   = describe("players_waiting", "Players in line.", "game", "queue")
	playing   = describe("matches_running", "Matches being played.", "game", "queue")
	started   = describe("matches_started_total", "Matches started.", "game", "queue")
	ended     = describe("matches_ended_total", "Matches ended, by reason.", "game", "queue", "reason")
	waits     = describe("wait_seconds", "Each player's time from a ticket to a match.", "game", "queue")
	variables = describe("store_variables", "Stored variables, the server's own included.")
	bytes     = describe("store_bytes", "Bytes in those variables.")
)

// Handler serves a node's metrics. It does not check who asks.
func Handler(n *node.Node) http.Handler {
	registry := prometheus.NewRegistry()
	c := &collector{node: n}
	registry.MustRegister(c, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes, ErrorHandling: promhttp.ContinueOnError})
}

type collector struct {
	node *node.Node

	mu      sync.Mutex
	report  *census.Report
	askedAt time.Time
}

// Describe says nothing, since what a node exports changes with its role.
func (*collector) Describe(chan<- *prometheus.Desc) {}

type sink chan<- prometheus.Metric

func (s sink) gauge(d *prometheus.Desc, value int, labels ...string) {
	s <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(value), labels...)
}

func (s sink) counter(d *prometheus.Desc, value uint64, labels ...string) {
	s <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, float64(value), labels...)
}

func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	out, members, counts := sink(metrics), c.node.Nodes(), c.node.Gateway().Counts()
	owning := false
	for _, m := range members {
		owning = owning || m.ID == c.node.ID() && m.Role == node.Owner
	}
	out.gauge(ready, oneIf(c.node.Ready()))
	out.gauge(owner, oneIf(owning))
	out.gauge(nodes, len(members))
	out.gauge(sessions, counts.Sessions)
	out.counter(opened, counts.Opened)
	for code, n := range counts.HangUps {
		out.counter(hangUps, n, strconv.Itoa(code))
	}
	for code, n := range counts.Refusals {
		out.counter(refusals, n, code)
	}
	// Only the owner speaks for the cluster, so that a sum over nodes counts each player once.
	if owning {
		if report := c.census(); report != nil {
			out.census(report)
		}
	}
}

func (c *collector) census() *census.Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.askedAt) < censusLife {
		return c.report
	}
	ctx, cancel := context.WithTimeout(context.Background(), censusWait)
	defer cancel()
	var answer struct {
		Census *census.Report `json:"census"`
	}
	text, err := c.node.Call(ctx, &link.Call{Admin: true, Request: wire.Marshal(&wire.AdminRequest{Op: wire.OpCensus})})
	if err != nil || wire.Unmarshal(text, &answer) != nil {
		answer.Census = nil
	}
	c.report, c.askedAt = answer.Census, time.Now()
	return c.report
}

func (s sink) census(report *census.Report) {
	s.gauge(variables, report.Variables)
	s.gauge(bytes, int(report.Bytes))
	for game, n := range report.Online {
		s.gauge(online, n, label(game))
	}
	for _, t := range report.Queues {
		game, queue := label(t.Game), label(t.Queue)
		s.gauge(waiting, t.Waiting, game, queue)
		s.gauge(playing, t.Playing, game, queue)
		s.counter(started, t.Started, game, queue)
		for reason, n := range t.Ended {
			s.counter(ended, n, game, queue, reason)
		}
		buckets, count := map[float64]uint64{}, uint64(0)
		for i, bound := range census.WaitBounds {
			count += t.Waits[i]
			buckets[bound] = count
		}
		s <- prometheus.MustNewConstHistogram(waits, count+t.Waits[len(buckets)], t.WaitSeconds, buckets, game, queue)
	}
}

func label(name string) string {
	if name == census.Other {
		return unlisted
	}
	return name
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
