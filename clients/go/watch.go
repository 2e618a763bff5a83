package duovar

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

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

	c       *Client
	prefix  string
	request []byte
	call    *call
	err     error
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
	w := &Watcher{c: c, prefix: prefix, request: request, revs: map[string]uint64{}, compactAt: watchBacklog}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(c.watchers, w)
	w.renew()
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
	c := w.c
	if w.err != nil {
		return
	}
	w.err, w.pending = why, nil
	c.calls.end(w.call, nil, why)
	c.watchers = slices.DeleteFunc(slices.Clone(c.watchers), func(other *Watcher) bool { return other == w })
	if !slices.ContainsFunc(c.watchers, func(other *Watcher) bool { return other.prefix == w.prefix }) {
		c.post(&wire.Request{Op: wire.OpUnwatch, Prefix: w.prefix})
	}
	c.wake()
}

// renew asks for the current values, unless that request is still open.
func (w *Watcher) renew() {
	w.unconfirmed = maps.Clone(w.revs)
	if w.call != nil && !w.call.over {
		return
	}
	w.call = w.c.begin(wire.OpWatch, w.request, func(_ *wire.OK, err error) {
		if err != nil {
			w.stop(err)
		} else {
			w.sweep()
		}
	})
}

func (w *Watcher) handle(event wire.Event) {
	switch e := event.(type) {
	case *wire.Var:
		if strings.HasPrefix(e.Name, w.prefix) {
			w.apply(varOf(e))
		}
	case *wire.Reset:
		if e.Prefix == w.prefix {
			w.unconfirmed = maps.Clone(w.revs)
		}
	case *wire.Synced:
		// Until its own request is answered, this is for another watcher of the prefix.
		if e.Prefix == w.prefix && w.call.over {
			w.sweep()
		}
	}
}

// sweep reports the deletion of the variables that were not among the current values.
func (w *Watcher) sweep() {
	for _, name := range slices.Sorted(maps.Keys(w.unconfirmed)) {
		w.apply(Var{Name: name, Deleted: true})
	}
	w.unconfirmed = nil
}

func (w *Watcher) apply(v Var) {
	delete(w.unconfirmed, v.Name)
	rev, known := w.revs[v.Name]
	switch {
	case v.Deleted && !known, v.Rev != 0 && v.Rev == rev && !v.Deleted:
		return
	case v.Deleted:
		delete(w.revs, v.Name)
	case v.Rev != 0:
		w.revs[v.Name] = v.Rev
	}
	if w.pending = append(w.pending, change{v, !known}); len(w.pending) >= w.compactAt {
		w.compact()
		w.compactAt = max(watchBacklog, 2*len(w.pending))
	}
}

// compact keeps the last change of each variable, and none of beats or of a variable that came and went unseen.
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
		if passing := ch.Deleted && ch.created || !ch.Deleted && ch.Rev == 0; last[ch.Name] == i && !passing {
			kept = append(kept, ch)
		}
	}
	w.pending = kept
}
