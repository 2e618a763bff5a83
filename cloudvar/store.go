// Package cloudvar is a store of named variables with revisions. It does no I/O:
// the caller takes the changes that have gathered and saves them as one atomic record.
package cloudvar

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"
)

// Var is a variable, or with an empty Value its deletion. A list of them is the only thing ever saved.
type Var struct {
	Game, Name string
	// Value is JSON text.
	Value string
	// Rev comes from one counter for the whole store, so no revision is ever repeated.
	Rev uint64
	// Created is the revision that made the variable.
	Created uint64
	// Expires is a Unix time in milliseconds, or 0 for never.
	Expires int64
}

// Deleted reports whether v records a deletion.
func (v Var) Deleted() bool { return v.Value == "" }

// Expired reports whether v's time is up at the Unix millisecond now. It stays in the store until Expire reaches it.
func (v Var) Expired(now int64) bool { return v.Expires != 0 && v.Expires <= now }

// Size is the number of bytes of text in v.
func (v Var) Size() int { return len(v.Game) + len(v.Name) + len(v.Value) }

func byName(a, b *Var) bool {
	if a.Game != b.Game {
		return a.Game < b.Game
	}
	return a.Name < b.Name
}

func byExpiry(a, b *Var) bool {
	if a.Expires != b.Expires {
		return a.Expires < b.Expires
	}
	return byName(a, b)
}

// mostReused is the longest list of changes whose room is kept for another.
const mostReused = 4096

// Store holds the variables of all games in order. It is for one goroutine.
type Store struct {
	// The trees share immutable Vars, which is what makes Clone cheap.
	vars, expiring *btree.BTreeG[*Var]
	rev            uint64
	size           int64
	changes, taken []Var
	probe          Var
	hints          [32]btree.PathHint

	// Observe, if set, sees each change as it is made, with the variable that it replaces.
	Observe func(old, changed Var)
}

// New returns an empty store.
func New() *Store {
	unlocked := btree.Options{NoLocks: true}
	return &Store{vars: btree.NewBTreeGOptions(byName, unlocked), expiring: btree.NewBTreeGOptions(byExpiry, unlocked)}
}

// Rev is the newest revision given out.
func (s *Store) Rev() uint64 { return s.rev }

// Len is the number of variables.
func (s *Store) Len() int { return s.vars.Len() }

// Size is the sum of the variables' sizes.
func (s *Store) Size() int64 { return s.size }

// Get returns a variable. One that is absent has revision 0.
func (s *Store) Get(game, name string) (Var, bool) {
	s.probe.Game, s.probe.Name = game, name
	if v, ok := s.vars.GetHint(&s.probe, s.hint(name)); ok {
		return *v, true
	}
	return Var{}, false
}

// Set gives a variable a value that does not expire.
func (s *Store) Set(game, name, value string) Var { return s.SetUntil(game, name, value, 0) }

// SetUntil gives a variable a value until the Unix millisecond expires.
func (s *Store) SetUntil(game, name, value string, expires int64) Var {
	s.rev++
	v := &Var{Game: game, Name: name, Value: value, Rev: s.rev, Created: s.rev, Expires: expires}
	old := s.put(v)
	if old.Rev != 0 {
		v.Created = old.Created
	}
	return s.record(old, *v)
}

// Delete removes a variable and reports whether there was one.
func (s *Store) Delete(game, name string) bool {
	old := s.remove(game, name)
	if old.Rev == 0 {
		return false
	}
	s.rev++
	s.record(old, Var{Game: game, Name: name, Rev: s.rev})
	return true
}

// DeleteAll removes a game's variables whose names start with prefix.
func (s *Store) DeleteAll(game, prefix string) {
	var names []string
	for v := range s.Scan(game, prefix, "") {
		names = append(names, v.Name)
	}
	for _, name := range names {
		s.Delete(game, name)
	}
}

// Expire deletes the variable that is most overdue at the Unix millisecond now, and reports whether there was one.
func (s *Store) Expire(now int64) bool {
	v, ok := s.expiring.Min()
	return ok && v.Expired(now) && s.Delete(v.Game, v.Name)
}

// Scan yields, in order, a game's variables whose names start with prefix and are not before from.
// The store must not change meanwhile.
func (s *Store) Scan(game, prefix, from string) iter.Seq[Var] {
	return func(yield func(Var) bool) {
		s.vars.Ascend(&Var{Game: game, Name: max(prefix, from)}, func(v *Var) bool {
			return v.Game == game && strings.HasPrefix(v.Name, prefix) && yield(*v)
		})
	}
}

// All yields every variable in order. The store must not change meanwhile.
func (s *Store) All() iter.Seq[Var] {
	return func(yield func(Var) bool) {
		s.vars.Scan(func(v *Var) bool { return yield(*v) })
	}
}

// Games returns, in order, the games that have variables.
func (s *Store) Games() []string { return slices.Collect(s.GamesFrom("", "")) }

// GamesFrom yields, in order, the games that have variables, whose names start with prefix and are not before from.
func (s *Store) GamesFrom(prefix, from string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for next, more := max(prefix, from), true; more; {
			more = false
			s.vars.Ascend(&Var{Game: next}, func(v *Var) bool {
				next, more = v.Game+"\x00", strings.HasPrefix(v.Game, prefix) && yield(v.Game)
				return false
			})
		}
	}
}

// Changes returns the changes that have not been taken, oldest first.
func (s *Store) Changes() []Var { return s.changes }

// TakeChanges returns the same as Changes, and starts a new list. The result is valid until the next call.
func (s *Store) TakeChanges() []Var {
	changes := s.changes
	clear(s.taken)
	if s.changes, s.taken = s.taken[:0], changes; cap(changes) > mostReused {
		s.taken = nil
	}
	return changes
}

// Replay applies saved changes, and moves the revision counter to at least rev.
func (s *Store) Replay(changes []Var, rev uint64) {
	for _, v := range changes {
		if v.Deleted() {
			s.remove(v.Game, v.Name)
		} else {
			s.put(&v)
		}
		s.rev = max(s.rev, v.Rev)
	}
	s.rev = max(s.rev, rev)
}

// Clone returns, in constant time, a copy that another goroutine may use.
func (s *Store) Clone() *Store {
	return &Store{vars: s.vars.Copy(), expiring: s.expiring.Copy(), rev: s.rev, size: s.size}
}

// hint remembers the way to the last variable of a name's kind, as the next is likely to be near it.
func (s *Store) hint(name string) *btree.PathHint {
	var kind byte
	for i := range min(len(name), 3) {
		kind += name[i]
	}
	return &s.hints[int(kind)%len(s.hints)]
}

func (s *Store) record(old, changed Var) Var {
	s.changes = append(s.changes, changed)
	if s.Observe != nil {
		s.Observe(old, changed)
	}
	return changed
}

func (s *Store) put(v *Var) Var {
	replaced, _ := s.vars.SetHint(v, s.hint(v.Name))
	old := s.forget(replaced)
	s.size += int64(v.Size())
	if v.Expires != 0 {
		s.expiring.Set(v)
	}
	return old
}

func (s *Store) remove(game, name string) Var {
	s.probe.Game, s.probe.Name = game, name
	removed, _ := s.vars.DeleteHint(&s.probe, s.hint(name))
	return s.forget(removed)
}

func (s *Store) forget(v *Var) Var {
	if v == nil {
		return Var{}
	}
	s.size -= int64(v.Size())
	if v.Expires != 0 {
		s.expiring.Delete(v)
	}
	return *v
}
