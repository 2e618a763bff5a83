package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duovar/duovar/internal/bench"
)

// trial is one run on one server.
type trial struct {
	Server string `json:"server"`
	bench.Result
}

// figures are the table's rows. For each of them, less is better.
var figures = []struct {
	workload, title string
	of              func(bench.Result) float64
}{
	{"new", "New match, µs of CPU", cpu},
	{"open", "Match on an open connection, µs of CPU", cpu},
	{"saturated", "Message, saturated, µs of CPU", cpu},
	{"paced", "Message at a set rate, µs of CPU", cpu},
	{"paced", "Message at a set rate, p50 ms", p50},
	{"paced", "Message at a set rate, p99 ms", p99},
	{"memory", "Player in a match, KiB", func(r bench.Result) float64 { return r.KiBPerPlayer }},
	{"silence", "Silent opponent reported, p50 ms", p50},
	{"scratch-small", "Scratch, projects of 8, µs of CPU an update", cpu},
	{"scratch-small", "Scratch, projects of 8, p99 ms", p99},
	{"scratch-large", "Scratch, a project of 100, µs of CPU an update", cpu},
	{"scratch-large", "Scratch, a project of 100, p99 ms", p99},
	{"scratch-saturated", "Scratch, saturated, µs of CPU an update", cpu},
}

func cpu(r bench.Result) float64 { return r.Server.MicrosEach }
func p50(r bench.Result) float64 { return r.Delay.P50 }
func p99(r bench.Result) float64 { return r.Delay.P99 }

type row struct {
	Figure   string  `json:"figure"`
	Duovar   *spread `json:"duovar,omitempty"`
	Peer     *spread `json:"peer,omitempty"`
	PeerName string  `json:"peer_name,omitempty"`
	// Ratio is the peer's median over duovar's.
	Ratio float64 `json:"ratio,omitempty"`
}

type spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func summarize(trials []trial) (rows []row) {
	for _, f := range figures {
		r := row{Figure: f.title}
		var ours, theirs []float64
		for _, t := range trials {
			if t.Workload == f.workload && t.Server == "duovar" {
				ours = append(ours, f.of(t.Result))
			} else if t.Workload == f.workload {
				theirs, r.PeerName = append(theirs, f.of(t.Result)), t.Server
			}
		}
		r.Duovar, r.Peer = spreadOf(ours), spreadOf(theirs)
		if r.Duovar != nil && r.Peer != nil && r.Duovar.Median > 0 {
			r.Ratio = r.Peer.Median / r.Duovar.Median
		}
		if r.Duovar != nil || r.Peer != nil {
			rows = append(rows, r)
		}
	}
	return rows
}

func spreadOf(values []float64) *spread {
	n := len(values)
	if n == 0 {
		return nil
	}
	slices.Sort(values)
	return &spread{(values[(n-1)/2] + values[n/2]) / 2, values[0], values[n-1]}
}

func (s *spread) String() string {
	if s == nil {
		return ""
	}
	decimals := 0
	for limit := 100.0; s.Median < limit && decimals < 2; limit /= 10 {
		decimals++
	}
	return fmt.Sprintf("%.*f (%.*f–%.*f)", decimals, s.Median, decimals, s.Min, decimals, s.Max)
}

func markdown(rows []row) string {
	var table strings.Builder
	table.WriteString("| Median (lowest–highest) | duovar | Peer | Peer's figure | Peer ÷ duovar |\n|---|--:|---|--:|--:|\n")
	for _, r := range rows {
		ratio := ""
		if r.Ratio > 0 {
			ratio = fmt.Sprintf("%.1f×", r.Ratio)
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", r.Figure, r.Duovar, r.PeerName, r.Peer, ratio)
	}
	return table.String()
}
