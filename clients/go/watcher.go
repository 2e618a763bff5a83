package duovar

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// watchBacklog is how many changes wait for a slow reader before older ones give way to newer.
	watchBacklog = 1024
	allPending   = math.MaxInt
)

// Watcher follows the variables under a prefix, across reconnects.
type Watcher struct {
	// Current holds the values at the start of the watch, in order of name.
	Current []Var

	c     *Client
	watch *watch
	err   error
	// revs has the revision of each variable that exists.
	revs map[string]uint64
	// unconfirmed is set while current values arrive, and holds the names not yet among them.
	unconfirmed map[string]uint64
	pending     []change
	// compactAt is the length of pending at which it is next cut down.
	compactAt int
}

type change struct {
	Var
	created bool
}

// Watch returns once the current values have arrived. ctx bounds only this call.
func (c *Client) Watch(ctx context.Context, prefix string) (*Watcher, error) {
	request, err := encode(&wire.Request{Op: wire.OpWatch, Prefix: prefix}, nil)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watches[prefix] == nil {
		c.watches[prefix] = &watch{c: c, prefix: prefix, request: request}
	}
	w := &Watcher{c: c, watch: c.watches[prefix], revs: map[string]uint64{}, compactAt: watchBacklog}
	w.watch.watchers = append(w.watch.watchers, w)
	w.watch.ask()
	if err := cmp.Or(c.await(ctx, func() bool { return w.unconfirmed == nil || w.err != nil }), w.err); err != nil {
		w.stop(err)
		return nil, err
	}
	w.compact()
	for _, latest := range w.pending {
		w.Current = append(w.Current, latest.Var)
	}
	w.pending, w.compactAt = nil, watchBacklog
	slices.SortFunc(w.Current, func(a, b Var) int { return cmp.Compare(a.Name, b.Name) })
	return w, nil
}

// Next waits for the next change, which may be a deletion. After a reconnect, or if the reader
// falls far behind, changes may be skipped, but each variable ends on its current value.
func (w *Watcher) Next(ctx context.Context) (Var, error) {
	changes, err := w.take(ctx, 1)
	if err != nil {
		return Var{}, err
	}
	return changes[0], nil
}

func (w *Watcher) take(ctx context.Context, most int) ([]Var, error) {
	w.c.mu.Lock()
	defer w.c.mu.Unlock()
	if err := cmp.Or(w.c.await(ctx, func() bool { return len(w.pending) > 0 || w.err != nil }), w.err); err != nil {
		return nil, err
	}
	taken := make([]Var, min(most, len(w.pending)))
	for i := range taken {
		taken[i] = w.pending[i].Var
	}
	w.pending = w.pending[len(taken):]
	return taken, nil
}

// Stop ends the watch. Next then returns [ErrClosed].
func (w *Watcher) Stop() {
	w.c.mu.Lock()
	defer w.c.mu.Unlock()
	w.stop(ErrClosed)
}

func (w *Watcher) stop(why error) {
	if w.err == nil {
		w.err, w.pending = why, nil
		w.watch.remove(w)
		w.c.wake()
	}
}

func (w *Watcher) apply(v Var) {
	delete(w.unconfirmed, v.Name)
	rev, known := w.revs[v.Name]
	switch {
	case v.Deleted && !known, v.Rev != 0 && v.Rev == rev && !v.Deleted:
		return
	case v.Deleted:
		delete(w.revs, v.Name)
	default:
		w.revs[v.Name] = v.Rev
	}
	if w.pending = append(w.pending, change{v, !known}); len(w.pending) >= w.compactAt {
		w.compact()
		w.compactAt = max(watchBacklog, 2*len(w.pending))
	}
}

// compact keeps the last change of each variable, and none of a variable that came and went unseen.
func (w *Watcher) compact() {
	last, created := map[string]int{}, map[string]bool{}
	for i, ch := range w.pending {
		if _, seen := last[ch.Name]; !seen {
			created[ch.Name] = ch.created
		}
		last[ch.Name] = i
	}
	kept := make([]change, 0, len(last))
	for i, ch := range w.pending {
		ch.created = created[ch.Name]
		if passing := ch.Deleted && ch.created; last[ch.Name] == i && !passing {
			kept = append(kept, ch)
		}
	}
	w.pending = kept
}
