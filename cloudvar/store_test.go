package cloudvar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRevisionsNeverRepeat(t *testing.T) {
	s := New()
	first := s.Set("g", "x", "1")
	second := s.Set("g", "x", "2")
	s.Delete("g", "x")
	again := s.Set("g", "x", "3")
	if first.Rev != 1 || second.Rev != 2 || again.Rev != 4 {
		t.Errorf("revisions are %d, %d, %d; want 1, 2, 4", first.Rev, second.Rev, again.Rev)
	}
	if second.Created != 1 || again.Created != 4 {
		t.Errorf("created at %d and %d; want 1 and 4", second.Created, again.Created)
	}
}

func TestExpiry(t *testing.T) {
	s := New()
	s.SetUntil("g", "late", "1", 200)
	s.SetUntil("g", "soon", "1", 100)
	s.SetUntil("g", "renewed", "1", 100)
	s.Set("g", "renewed", "2")
	if s.Expire(99) || !s.Expire(100) || s.Expire(100) {
		t.Fatal("exactly one variable should expire, at 100")
	}
	if _, found := s.Get("g", "soon"); found || s.Len() != 2 {
		t.Errorf("left: %v", slices.Collect(s.All()))
	}
}

func TestReplayAndCloneGiveTheSameStore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s, replayed := New(), New()
	for range 200 {
		clone, before := s.Clone(), slices.Collect(s.All())
		for range random.IntN(20) {
			game, name := fmt.Sprint("g", random.IntN(3)), fmt.Sprint("v", random.IntN(40))
			if random.IntN(3) == 0 {
				s.Delete(game, name)
			} else {
				s.SetUntil(game, name, fmt.Sprint(random.Int()), random.Int64N(3))
			}
		}
		s.Expire(1)
		replayed.Replay(s.TakeChanges(), s.Rev())
		if !slices.Equal(slices.Collect(s.All()), slices.Collect(replayed.All())) || s.Size() != replayed.Size() || s.Rev() != replayed.Rev() {
			t.Fatal("replaying the changes gave another store")
		}
		if !slices.Equal(slices.Collect(clone.All()), before) {
			t.Fatal("a clone changed with its original")
		}
	}
	if games := s.Games(); !slices.Equal(games, []string{"g0", "g1", "g2"}) {
		t.Errorf("games are %q", games)
	}
}

func TestWhoReadsAndWrites(t *testing.T) {
	viewers := []Viewer{{}, {Player: "b", Match: "m"}, {Admin: true}}
	// One letter for each viewer: - nothing, r reads, w also writes.
	rights := map[string]string{
		"online": "rrr", "queue.q.length": "rrr", "match.m.handshake": "rrr", "lobby.BCD": "rrr", "player.a.beat": "rrr",
		"shared.x": "rww", "shared.player.a.data.x": "rww",
		"player.a.data.x": "--w", "player.b.data.x": "-ww", "player.c.data.x": "--w", "player..data.x": "--w",
		"match.l.data.x": "--w", "match.m.data.x": "-ww", "match.n.data.x": "--w", "match.n.handshake": "rrr",
		"room.1": "--r", "_keys": "---", "_session.b": "---",
	}
	s := New()
	for name := range rights {
		if name != "player.a.beat" { // never stored
			s.Set("g", name, "1")
		}
	}
	for i, viewer := range viewers {
		for name, right := range rights {
			if viewer.Reads(name) != (right[i] != '-') || viewer.Writes(name) != (right[i] == 'w') {
				t.Errorf("%+v on %s: reads %v, writes %v; want %c", viewer, name, viewer.Reads(name), viewer.Writes(name), right[i])
			}
		}
		var listed []Var
		s.Visible(viewer, "g", "", "", func(v Var) bool { listed = append(listed, v); return true })
		want := slices.DeleteFunc(slices.Collect(s.All()), func(v Var) bool { return !viewer.Reads(v.Name) })
		if !slices.Equal(listed, want) {
			t.Errorf("%+v lists %v, want %v", viewer, listed, want)
		}
	}
}
