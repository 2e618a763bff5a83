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
