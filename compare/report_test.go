package main

import (
	"strings"
	"testing"

	"github.com/duovar/duovar/internal/bench"
)

func TestTableHasMediansSpreadAndRatios(t *testing.T) {
	var trials []trial
	for server, costs := range map[string][]float64{"duovar": {30, 10, 20}, "Colyseus": {100, 200}} {
		for _, cost := range costs {
			trials = append(trials, trial{server, bench.Result{Workload: "new", Server: bench.CPU{MicrosEach: cost}}})
		}
	}
	const want = "|\n| New match, µs of CPU | 20.0 (10.0–30.0) | Colyseus | 150 (100–200) | 7.5× |\n"
	if table := markdown(summarize(trials)); !strings.HasSuffix(table, want) {
		t.Errorf("got\n%s\nwant the last row%s", table, want)
	}
}

func TestChartHasABarToScaleForEachRatio(t *testing.T) {
	svg := chart([]row{{Figure: "a < b", PeerName: "P", Ratio: 4}, {Figure: "alone"}, {Figure: "c", PeerName: "P", Ratio: 0.5}})
	for _, want := range []string{">a &lt; b<", `width="360.0"`, ">4.0×<", `width="45.0"`, ">0.5×<"} {
		if !strings.Contains(svg, want) || strings.Contains(svg, "alone") {
			t.Errorf("want %s, and no row without a ratio, in\n%s", want, svg)
		}
	}
}
