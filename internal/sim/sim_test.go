package sim_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/duovar/duovar/internal/sim"
)

func explain(t *testing.T, failure *sim.Failure) {
	t.Helper()
	timeline := sim.Trace(failure.Seed).Timeline
	t.Errorf("%v\n%s", failure, strings.Join(timeline[max(0, len(timeline)-100):], "\n"))
}

func TestFixedSeeds(t *testing.T) {
	const seeds = 100
	totals := sim.Hunt(t.Context(), 1, seeds, 2, 1)
	for _, failure := range totals.Failures {
		explain(t, failure)
	}
	// A simulator in which nothing happens would find nothing.
	if !t.Failed() && (totals.Seeds != seeds || totals.Matches < seeds || totals.Messages < 10*seeds || totals.Faults < seeds) {
		t.Errorf("too little happened: %+v", totals)
	}
}

// Each of these once broke a promise, in a way too rare for a script to reach.
func TestSeedsThatFoundFaults(t *testing.T) {
	for _, seed := range []uint64{18710, 44144, 44584, 65874, 79533, 85375, 88041, 93776, 94582, 97947, 98742, 206566, 226588, 226717, 230509, 236420, 256960, 309994} {
		for _, failure := range sim.Hunt(t.Context(), seed, 1, 1, 1).Failures {
			explain(t, failure)
		}
	}
}

func TestOneSeedIsOneRun(t *testing.T) {
	for seed := range uint64(10) {
		first, again, untraced := sim.Trace(seed), sim.Trace(seed), sim.Run(seed)
		if !slices.Equal(first.Timeline, again.Timeline) || first.Messages != untraced.Messages || first.Played != untraced.Played {
			t.Errorf("runs of seed %d differ", seed)
		}
	}
}
