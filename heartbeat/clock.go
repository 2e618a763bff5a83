package heartbeat

import "time"

// Tick is how often the server looks at its deadlines.
const Tick = 50 * time.Millisecond

// longestStep is the most that one stretch without a reading can count for.
const longestStep = 5 * Tick

// Clock measures the time for which the server was running. It all but stands still while the
// process is paused or stuck on a commit, so that nobody is timed out for the server's own silence.
type Clock struct {
	last    time.Time
	elapsed time.Duration
}

// Read advances the clock to now. Call it at least once a Tick.
func (c *Clock) Read(now time.Time) time.Duration {
	if step := now.Sub(c.last); step > 0 {
		c.elapsed += min(step, longestStep)
		c.last = now
	}
	return c.elapsed
}
