package script

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/world"
)

// moment is how long an expectation waits unless the script says.
const moment = 250 * time.Millisecond

// Options say where a script runs. The zero Options are virtual time and the default settings.
type Options struct {
	// URL is that of a live server.
	URL string
	// Game is by default "test", and on a live server a new name for each run.
	Game string
	// Settings apply in virtual time, where the script has none of its own.
	Settings *settings.Settings
}

// notLive is the reason why a step cannot be done on a live server.
type notLive string

func (why notLive) Error() string { return "cannot be done on a live server: " + string(why) }

// stage is where a script is played: a world.World, or a live server.
type stage interface {
	world.Network
	Step(limit time.Duration) bool
}

type run struct {
	ctx         context.Context
	script      *Script
	game        string
	stage       stage
	world       *world.World  // nil when live
	slack       time.Duration // added to every deadline
	players     map[string]*player
	gameServers map[string]*world.GameServer
	labels      labels
	beats       map[string]string // by subject
	entries     []*entry
	step        step
	finally     []step
}

type player struct {
	*world.Player
	name   string
	open   bool // the tab
	heard  []*entry
	cursor int    // in heard, after the last expected event
	offer  int    // in heard, the latest, or -1
	asked  string // the id of the latest request
	table  []string
	probes map[string]wire.Event // the answers to the runner's own requests, by id
}

// RunFile reads, parses and runs a script. A file that cannot be read or parsed is a failure.
func RunFile(ctx context.Context, path string, options Options) *Result {
	text, err := os.ReadFile(path)
	if err != nil {
		return &Result{File: path, Err: err}
	}
	s, err := Parse(path, text)
	if err != nil {
		return &Result{File: path, Err: err}
	}
	return s.Run(ctx, options)
}

// Run plays the script up to its first failure.
func (s *Script) Run(ctx context.Context, options Options) *Result {
	began := time.Now()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &run{ctx: ctx, script: s, players: map[string]*player{}, labels: labels{ids: map[string]string{}}, beats: map[string]string{}}
	err := r.play(options)
	if options.URL != "" && options.Game != "" && errors.As(err, new(*mismatch)) {
		err = fmt.Errorf("%w\nhint:     the server's own settings for %s apply, and its queues may differ from the script's", err, options.Game)
	}
	result := &Result{File: s.file, Took: time.Since(began), run: r}
	if err != nil {
		result.Err = fmt.Errorf("%s:%d: %s\n%w", s.file, r.step.line, r.step.text, err)
		if r.step.line == 0 {
			result.Err = fmt.Errorf("%s: %w", s.file, err)
		}
		result.Skipped = errors.As(err, new(notLive))
	}
	return result
}

func (r *run) play(options Options) error {
	prepare := r.buildWorld
	if options.URL != "" {
		prepare = r.goLive
	}
	if err := prepare(options); err != nil {
		return err
	}
	for i, name := range r.script.players {
		p := &player{Player: world.NewPlayer(r.stage, r.game, uint64(i)), name: name, offer: -1, probes: map[string]wire.Event{}}
		p.Hear = func(event wire.Event) { r.hear(p, event) }
		r.players[name] = p
		defer p.Quit()
	}
	if err := r.each(r.script.steps); err != nil {
		return err
	}
	r.pass(moment)
	if err := r.each(r.finally); err != nil {
		return err
	}
	for _, e := range r.entries {
		if _, refused := e.event.(*wire.Error); refused && e.expected == nil {
			r.step = e.step
			return &mismatch{expected: `no error, or a line "` + e.who + ` gets error"`, actual: r.got(r.players[e.who], e)}
		}
	}
	return nil
}

func (r *run) each(steps []step) error {
	for _, r.step = range steps {
		if err := r.step.do(r); err != nil || r.ctx.Err() != nil {
			return cmp.Or(r.ctx.Err(), err)
		}
		r.pass(0)
	}
	return nil
}

func (r *run) buildWorld(options Options) error {
	r.game = cmp.Or(options.Game, "test")
	all, err := r.script.settings(r.game)
	if err != nil {
		return err
	}
	if base := options.Settings; base != nil {
		game := all.Games[r.game]
		queues := maps.Collect(maps.All(base.Games[r.game].Queues))
		maps.Copy(queues, game.Queues)
		game.Queues, game.Protected = queues, base.Games[r.game].Protected
		all.Games[r.game] = game
		if r.script.limits == nil {
			all.Limits = base.Limits
		}
	}
	if err := r.checkQueues(all.Games[r.game].Queues); err != nil {
		return err
	}
	w := world.New(all, r.script.nodes, 0)
	w.Committed, w.Published = r.committed, r.published
	r.world, r.stage, r.gameServers = w, w, map[string]*world.GameServer{}
	for _, n := range w.Nodes {
		n.Start()
	}
	w.Run(0)
	w.Noted = r.note
	return nil
}

func (r *run) goLive(options Options) (err error) {
	if r.script.firstSet != nil && options.Game == "" {
		r.step = *r.script.firstSet
		return notLive("its settings are its own; give it these, and name their game with --game")
	}
	r.game, r.slack = cmp.Or(options.Game, "test-"+rand.Text()), liveSlack
	r.stage, err = dialLive(r.ctx, options.URL, r.game)
	return err
}

func (r *run) hear(p *player, event wire.Event) {
	var id wire.Raw
	switch e := event.(type) {
	case *wire.OK:
		id = e.ID
	case *wire.Error:
		id = e.ID
	case *wire.Offer:
		p.offer = len(p.heard)
	case *wire.Matched:
		p.table, p.offer = e.Players, -1
	}
	if _, ours := p.probes[string(id)]; ours {
		p.probes[string(id)] = event
		return
	}
	r.labels.learn(p.name, event)
	p.heard = append(p.heard, r.record(entry{kind: told, who: p.name, event: event}))
}

// probe sends a request that is no part of the story, and returns its answer if one comes.
func (r *run) probe(p *player, request wire.Request) wire.Event {
	id := p.Ask(request)
	p.probes[id] = nil
	r.await(moment, func() bool { return p.probes[id] != nil })
	return p.probes[id]
}

// settle lets the server deal with what a player has done, so that steps take effect in the script's order.
func (r *run) settle(p *player) {
	r.pass(0)
	if p.Reachable() {
		r.await(moment, func() bool { return !p.Reachable() || p.Online() && p.Unanswered() == 0 })
	}
	if r.world == nil {
		if p.Online() {
			r.probe(p, wire.Request{Op: wire.OpPing})
		} else {
			r.pass(moment) // nothing says when the server has noticed a lost socket
		}
	}
}

func (r *run) pass(d time.Duration) {
	for limit := r.stage.Now() + d; r.ctx.Err() == nil && r.stage.Step(limit); {
	}
}

// await lets time pass until done, and reports whether that was soon enough.
func (r *run) await(within time.Duration, done func() bool) bool {
	for limit := r.stage.Now() + within + r.slack; !done(); {
		if r.ctx.Err() != nil || !r.stage.Step(limit) {
			return false
		}
	}
	return true
}
