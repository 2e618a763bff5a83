package gateway

import (
	"iter"
	"slices"
)

// watchIndex finds the watches that a name fits, however many others a game has.
type watchIndex struct {
	byPrefix map[string][]*watch
	// lengths are those of the prefixes, in order, and uses counts the watches of each.
	lengths []int
	uses    map[int]int
	changes uint64
}

func (x *watchIndex) add(w *watch) {
	if x.byPrefix == nil {
		x.byPrefix, x.uses = map[string][]*watch{}, map[int]int{}
	}
	n := len(w.prefix)
	if x.uses[n]++; x.uses[n] == 1 {
		at, _ := slices.BinarySearch(x.lengths, n)
		x.lengths = slices.Insert(x.lengths, at, n)
	}
	w.slot = len(x.byPrefix[w.prefix])
	x.byPrefix[w.prefix] = append(x.byPrefix[w.prefix], w)
}

func (x *watchIndex) remove(w *watch) {
	n := len(w.prefix)
	if x.uses[n]--; x.uses[n] == 0 {
		x.lengths = slices.DeleteFunc(x.lengths, func(length int) bool { return length == n })
	}
	list := x.byPrefix[w.prefix]
	last := len(list) - 1
	list[w.slot], list[last].slot = list[last], w.slot
	if list[last], x.byPrefix[w.prefix] = nil, list[:last]; last == 0 {
		delete(x.byPrefix, w.prefix)
	}
}

func (x *watchIndex) fitting(name string) iter.Seq[*watch] {
	return func(yield func(*watch) bool) {
		for _, n := range x.lengths {
			if n > len(name) {
				return
			}
			for _, w := range x.byPrefix[name[:n]] {
				if !yield(w) {
					return
				}
			}
		}
	}
}
