package gateway

import "maps"

// Counts says what a gateway has done since it started. The maps' keys are the server's own codes.
type Counts struct {
	// Sessions are open now, of all that were Opened.
	Sessions int
	Opened   uint64
	Refusals map[string]uint64
	HangUps  map[int]uint64
}

// Counts takes the same time however many are connected.
func (g *Gateway) Counts() Counts {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Counts{len(g.sessions), g.lastConn, maps.Clone(g.refusals), maps.Clone(g.hangUps)}
}
