package pairing

// worklist is a set that keeps its order, where a map would make runs differ.
type worklist[T comparable] struct {
	items  []T
	listed map[T]struct{}
}

func (w *worklist[T]) add(item T) {
	if _, listed := w.listed[item]; listed {
		return
	}
	if w.listed == nil {
		w.listed = map[T]struct{}{}
	}
	w.listed[item] = struct{}{}
	w.items = append(w.items, item)
}

// take empties the list and returns what it held.
func (w *worklist[T]) take() []T {
	items := w.items
	w.items = make([]T, 0, len(items))
	for _, item := range items {
		delete(w.listed, item)
	}
	return items
}
