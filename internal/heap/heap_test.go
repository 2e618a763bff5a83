package heap

import "testing"

func TestPlan(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name                string
		garbage, live, held uint64
		percent             int
		release             bool
	}{
		{"before the first collection", mib, 0, mib, 100, false},
		{"a rush", 400 * mib, 40 * mib, 200 * mib, 320, false},
		{"a rush on a large heap", 900 * mib, 500 * mib, 900 * mib, 100, false},
		{"just after it", mib, 40 * mib, 100 * mib, minPercent, true},
		{"settled", mib, 40 * mib, 50 * mib, minPercent, false},
		{"steady play", 10 * mib, 40 * mib, 55 * mib, 25, false},
		{"empty", 0, 2 * mib, 8 * mib, 100, false},
	} {
		if percent, release := plan(c.garbage, c.live, c.held); percent != c.percent || release != c.release {
			t.Errorf("%s: got %d%%, %v; want %d%%, %v", c.name, percent, release, c.percent, c.release)
		}
	}
}
