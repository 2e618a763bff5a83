package census

import (
	"slices"
	"time"
)

const (
	sampleInterval = 2 * time.Second
	keptSamples    = int(30 * time.Minute / sampleInterval)
)

// Sample is the whole server at the Unix millisecond At, and what happened since the sample before.
type Sample struct {
	At      int64 `json:"at"`
	Online  int   `json:"online"`
	Waiting int   `json:"waiting"`
	Playing int   `json:"playing"`

	Started int            `json:"started,omitzero"`
	Ended   map[string]int `json:"ended,omitzero"`
	// Seated players waited WaitSeconds in all.
	Seated      int     `json:"seated,omitzero"`
	WaitSeconds float64 `json:"wait_seconds,omitzero"`
	LongestWait float64 `json:"longest_wait,omitzero"`
}

type history struct {
	now     Sample
	samples []Sample
}

// Tick closes the present sample if it is due.
func (h *history) Tick(now time.Time) {
	h.now.At = now.UnixMilli()
	// Going by the clock's own divisions keeps the samples from drifting, which would leave gaps in a chart.
	if n, every := len(h.samples), sampleInterval.Milliseconds(); n > 0 && h.now.At/every == h.samples[n-1].At/every {
		return
	}
	h.samples = append(h.samples[max(len(h.samples)+1-keptSamples, 0):], h.now)
	h.now = Sample{At: h.now.At, Online: h.now.Online, Waiting: h.now.Waiting, Playing: h.now.Playing}
}

func (h *history) after(at int64) []Sample {
	if i := slices.IndexFunc(h.samples, func(s Sample) bool { return s.At > at }); i >= 0 {
		return h.samples[i:]
	}
	return []Sample{}
}
