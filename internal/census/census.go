// Package census keeps the running totals behind the metrics and the dashboard's charts. Each change
// costs at most logarithmic time, and only games and queues that the settings list are counted apart. It does no I/O.
package census

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/btree"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/pairing"
)

// Other is the label of all games, or of all a game's queues, that are not listed. No real name is empty.
const Other = ""

// Prefixes cover the variables that Observe needs to see.
var Prefixes = []string{pairing.OnlineName, pairing.QueuePrefix}

// WaitBounds are the upper ends of the classes of wait, in seconds.
var WaitBounds = [...]float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300}

// Label names a queue.
type Label struct {
	Game  string `json:"game"`
	Queue string `json:"queue"`
}

// Tally is what has happened in a queue since this owner took over.
type Tally struct {
	Label
	Waiting int               `json:"waiting"`
	Playing int               `json:"playing"`
	Started uint64            `json:"started"`
	Ended   map[string]uint64 `json:"ended"`
	// Waits counts players by the class of their wait for a match. The last has no upper end.
	Waits       [len(WaitBounds) + 1]uint64 `json:"waits"`
	WaitSeconds float64                     `json:"wait_seconds"`
}

// Report answers a census request: with Samples if it had a since, and otherwise with Online and Queues.
type Report struct {
	Online  map[string]int `json:"online,omitzero"`
	Queues  []*Tally       `json:"queues,omitzero"`
	Samples []Sample       `json:"samples,omitzero"`
	// Now is the sample that is being gathered.
	Now Sample `json:"now"`
	// Sessions counts the connections of each node.
	Sessions  map[string]int `json:"sessions"`
	Variables int            `json:"variables"`
	Bytes     int64          `json:"bytes"`
}

// Census is for one goroutine.
type Census struct {
	settings *settings.Settings
	online   map[string]int
	queues   map[Label]*Tally
	// playing is by real name, and has only the games with a match.
	playing map[string]int
	// busy has the ranks of the unlisted games that have players.
	busy btree.Set[string]
	history
}

// New returns a census of nobody.
func New(s *settings.Settings) *Census {
	return &Census{settings: s, online: map[string]int{Other: 0}, queues: map[Label]*Tally{}, playing: map[string]int{}}
}

func (c *Census) label(game, queue string) Label {
	switch {
	case c.settings.ListedQueue(game, queue):
		return Label{game, queue}
	case c.settings.Listed(game):
		return Label{game, Other}
	}
	return Label{Other, Other}
}

func (c *Census) tally(game, queue string) *Tally {
	label := c.label(game, queue)
	if c.queues[label] == nil {
		c.queues[label] = &Tally{Label: label, Ended: map[string]uint64{}}
	}
	return c.queues[label]
}

// Observe follows the variables that count players.
func (c *Census) Observe(old, changed cloudvar.Var) {
	if changed.Name == pairing.OnlineName {
		grown := number(changed) - number(old)
		c.online[c.label(changed.Game, "").Game] += grown
		c.now.Online += grown
		c.rerank(changed.Game, number(old), number(changed))
	} else if queue, ok := pairing.LengthOf(changed.Name); ok {
		grown := number(changed) - number(old)
		c.tally(changed.Game, queue).Waiting += grown
		c.now.Waiting += grown
	}
}

func number(v cloudvar.Var) int {
	n, _ := strconv.Atoi(cmp.Or(v.Value, "0")) // the rules write only numbers
	return n
}

// Resumed counts a match that an earlier owner started.
func (c *Census) Resumed(m *pairing.Match) { c.play(m, 1) }

// Started counts a new match, and its players' waits.
func (c *Census) Started(m *pairing.Match) {
	t := c.play(m, 1)
	t.Started++
	c.now.Started++
	for i := range m.Seats {
		wait := m.Seats[i].Waited.Seconds()
		class, _ := slices.BinarySearch(WaitBounds[:], wait)
		t.Waits[class]++
		t.WaitSeconds += wait
		c.now.Seated, c.now.WaitSeconds, c.now.LongestWait = c.now.Seated+1, c.now.WaitSeconds+wait, max(c.now.LongestWait, wait)
	}
}

// Ended counts the end of a match, by its reason.
func (c *Census) Ended(m *pairing.Match) {
	c.play(m, -1).Ended[m.Reason]++
	if c.now.Ended == nil {
		c.now.Ended = map[string]int{}
	}
	c.now.Ended[m.Reason]++
}

func (c *Census) play(m *pairing.Match, change int) *Tally {
	if c.playing[m.Game()] += change; c.playing[m.Game()] == 0 {
		delete(c.playing, m.Game())
	}
	t := c.tally(m.Game(), m.Queue())
	t.Playing += change
	c.now.Playing += change
	return t
}

// Playing is the number of a game's running matches.
func (c *Census) Playing(game string) int { return c.playing[game] }

// Report returns what the census knows, valid until its next change.
func (c *Census) Report(since *wire.Count) Report {
	if since != nil {
		return Report{Now: c.now, Samples: c.after(int64(*since))}
	}
	return Report{Now: c.now, Online: c.online, Queues: slices.SortedFunc(maps.Values(c.queues), func(a, b *Tally) int {
		return cmp.Or(cmp.Compare(a.Game, b.Game), cmp.Compare(a.Queue, b.Queue))
	})}
}
