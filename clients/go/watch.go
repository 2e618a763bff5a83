package duovar

import (
	"maps"
	"slices"
	"strings"

	"github.com/duovar/duovar/clients/wire"
)

// watch is the server's one watch of a prefix, which all its Watchers share.
//
// Current values say nothing of what was deleted unseen. So before they arrive every known
// variable is doubted, and afterwards those still in doubt are reported deleted.
type watch struct {
	c        *Client
	prefix   string
	request  []byte
	watchers []*Watcher
	// asked counts the open requests, each of which brings the current values.
	asked int
}

func (w *watch) ask() {
	w.doubt()
	w.asked++
	w.c.begin(wire.OpWatch, w.request, func(_ *wire.OK, err error) {
		switch w.asked--; {
		case err != nil:
			for _, watcher := range slices.Clone(w.watchers) {
				watcher.stop(err)
			}
		case w.asked > 0:
			w.doubt()
		default:
			w.sweep()
		}
	})
}

// resume watches again on a new connection, where any open request is repeated anyway.
func (w *watch) resume() {
	if w.asked > 0 {
		w.doubt()
	} else {
		w.ask()
	}
}

func (w *watch) remove(watcher *Watcher) {
	w.watchers = slices.DeleteFunc(w.watchers, func(other *Watcher) bool { return other == watcher })
	if len(w.watchers) == 0 {
		delete(w.c.watches, w.prefix)
		w.c.post(&wire.Request{Op: wire.OpUnwatch, Prefix: w.prefix})
	}
}

func (w *watch) handle(event wire.Event) {
	switch e := event.(type) {
	case *wire.Var:
		for _, watcher := range w.watchers {
			if strings.HasPrefix(e.Name, w.prefix) {
				watcher.apply(varOf(e))
			}
		}
	case *wire.Reset:
		if e.Prefix == w.prefix {
			w.doubt()
		}
	case *wire.Synced:
		if e.Prefix == w.prefix && w.asked == 0 {
			w.sweep()
		}
	}
}

func (w *watch) doubt() {
	for _, watcher := range w.watchers {
		watcher.unconfirmed = maps.Clone(watcher.revs)
	}
}

func (w *watch) sweep() {
	for _, watcher := range w.watchers {
		for _, name := range slices.Sorted(maps.Keys(watcher.unconfirmed)) {
			watcher.apply(Var{Name: name, Deleted: true})
		}
		watcher.unconfirmed = nil
	}
}
