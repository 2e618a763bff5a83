package gateway

import (
	"slices"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/link"
)

// maxStale bounds the latest values kept for a slow watcher. Past it, its watches start again.
const maxStale = 1 << 20

// watch reads a prefix page by page, and follows the changes to what it has read.
type watch struct {
	session *Session
	prefix  string
	// slot is its place in the index.
	slot int
	// unconfirmed says that the request, with this id, waits for the current values.
	unconfirmed bool
	id          wire.Raw
	// cursor is the last name read, until synced.
	cursor string
	synced bool
	// round counts fresh starts. asked says that a page of this round is on its way.
	round int
	asked bool
	// shown says that the client has had values, so a fresh start must be announced, and reset that one was.
	shown, reset bool
}

// watcher is a session's watches.
type watcher struct {
	watches []*watch
	// syncing counts the watches that have yet to be confirmed. Later requests wait for those.
	syncing int
	behind  *staleVars
	// lastChange is the last one shown, so that a change that fits two watches is shown once.
	lastChange uint64
}

// staleVars holds the latest frame for each variable that changed while the client was congested.
type staleVars struct {
	frames map[string][]byte
	order  []string
	bytes  int
}

func (s *Session) watch(r *request) {
	i := slices.IndexFunc(s.watches, func(w *watch) bool { return w.prefix == r.Prefix })
	if limit := s.g.limits.Watches; i < 0 && limit > 0 && len(s.watches) >= limit {
		s.refuse(&r.Request, wire.Errorf(wire.CodeTooMany, "a connection may have %d watches: watch a shorter prefix, or unwatch one", limit))
		return
	}
	if scope, _ := cloudvar.ScopeOf(r.Prefix); scope == cloudvar.Player && !s.viewer().Reads(r.Prefix) {
		s.refuse(&r.Request, wire.Errorf(wire.CodeForbidden, "the variables under %q are private to someone else", r.Prefix))
		return
	}
	s.unwatch(r.Prefix)
	w := &watch{session: s, prefix: r.Prefix, id: r.ID, unconfirmed: true}
	s.watches = append(s.watches, w)
	s.syncing++
	s.game.watches.add(w)
	if fitsBeats(w.prefix) {
		s.game.beatWatches++
		s.g.wantBeats(s.game)
		s.showBeats(w.prefix)
	}
	s.feedWatches()
}

func (s *Session) unwatch(prefix string) {
	s.watches = slices.DeleteFunc(s.watches, func(w *watch) bool {
		if w.prefix != prefix {
			return false
		}
		w.round++
		s.confirmWatch(w)
		s.game.watches.remove(w)
		if fitsBeats(prefix) {
			s.game.beatWatches--
		}
		return true
	})
}

func (s *Session) unwatchAll() {
	for len(s.watches) > 0 {
		s.unwatch(s.watches[0].prefix)
	}
}

func (s *Session) confirmWatch(w *watch) {
	if w.unconfirmed {
		w.unconfirmed = false
		s.syncing--
		s.tell(&wire.OK{ID: w.id})
	}
}

func (s *Session) restartWatches() {
	s.behind = nil
	for _, w := range s.watches {
		w.round++
		w.cursor, w.synced, w.asked = "", false, false
	}
}

// feedWatches gives a client that has room what its watches owe it.
func (s *Session) feedWatches() {
	if len(s.watches) == 0 || s.congested() {
		return
	}
	s.showStale()
	for _, w := range s.watches {
		if !w.synced && !w.asked && s.mayRead() {
			w.asked = true
			s.submit(link.Intent{Kind: link.Page, Prefix: w.prefix, After: w.cursor}, pending{reads: true, watch: w, round: w.round})
		}
	}
}

func (s *Session) takePage(w *watch, round int, note *link.Note) {
	if round != w.round {
		return
	}
	s.showStale() // or an older value could follow a newer one
	if w.cursor == "" && w.shown {
		w.reset = true
		s.tell(&wire.Reset{Prefix: w.prefix})
	}
	for _, v := range note.Vars {
		s.write(v.Frame)
		w.cursor = v.Name
	}
	w.asked, w.shown, w.synced = false, true, !note.More
	if !w.synced {
		return
	}
	if w.reset {
		w.reset = false
		s.tell(&wire.Synced{Prefix: w.prefix})
	}
	s.confirmWatch(w)
}

func (s *Session) viewer() cloudvar.Viewer {
	return cloudvar.Viewer{Player: s.who.Player, Match: s.match, Admin: s.who.Trusted}
}

// changed shows a change to the sessions that watch it and may read it.
func (g *Gateway) changed(game *game, v link.Var) {
	if game == nil {
		return
	}
	game.watches.changes++
	for w := range game.watches.fitting(v.Name) {
		s := w.session
		if s.lastChange != game.watches.changes && (w.synced || v.Name <= w.cursor) && s.viewer().Reads(v.Name) {
			s.lastChange = game.watches.changes
			s.show(v)
		}
	}
}

func (s *Session) show(v link.Var) {
	if s.behind == nil && !s.congested() {
		s.write(v.Frame)
		return
	}
	if s.behind == nil {
		s.behind = &staleVars{frames: map[string][]byte{}}
	}
	b := s.behind
	old, known := b.frames[v.Name]
	if !known {
		b.order = append(b.order, v.Name)
	}
	b.frames[v.Name] = v.Frame
	if b.bytes += len(v.Frame) - len(old); b.bytes > maxStale {
		s.restartWatches()
	}
}

func (s *Session) showStale() {
	if b := s.behind; b != nil {
		s.behind = nil
		for _, name := range b.order {
			s.write(b.frames[name])
		}
	}
}
