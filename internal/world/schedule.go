package world

import (
	"container/heap"
	"time"
)

// Schedule is a virtual clock and what is due on it. Things due together run in the order they were added.
type Schedule struct {
	now   time.Duration
	added uint64
	tasks tasks
}

// Now is the time since the start.
func (s *Schedule) Now() time.Duration { return s.now }

// After runs f when d has passed.
func (s *Schedule) After(d time.Duration, f func()) {
	s.added++
	// Appending and fixing is heap.Push without the allocation of an interface value.
	s.tasks = append(s.tasks, task{due: s.now + max(d, 0), order: s.added, run: f})
	heap.Fix(&s.tasks, len(s.tasks)-1)
}

// Step runs the next thing that is due by limit. If there is none, it moves the clock to limit and returns false.
func (s *Schedule) Step(limit time.Duration) bool {
	if len(s.tasks) == 0 || s.tasks[0].due > limit {
		s.now = max(s.now, limit)
		return false
	}
	next := s.tasks[0]
	heap.Pop(&s.tasks)
	s.now = next.due
	next.run()
	return true
}

// Run lets d pass.
func (s *Schedule) Run(d time.Duration) {
	for limit := s.now + d; s.Step(limit); {
	}
}

type task struct {
	due   time.Duration
	order uint64
	run   func()
}

type tasks []task

func (t *tasks) Len() int      { return len(*t) }
func (t *tasks) Swap(i, j int) { (*t)[i], (*t)[j] = (*t)[j], (*t)[i] }
func (t *tasks) Push(x any)    { *t = append(*t, x.(task)) }

func (t *tasks) Less(i, j int) bool {
	a, b := &(*t)[i], &(*t)[j]
	return a.due < b.due || a.due == b.due && a.order < b.order
}

func (t *tasks) Pop() any {
	*t = (*t)[:len(*t)-1]
	return nil
}

// lane delivers in order, whatever the delays, as one TCP stream does.
type lane struct{ free time.Duration }

func (l *lane) carry(s *Schedule, delay time.Duration, arrive func()) {
	l.free = max(l.free, s.now+delay)
	s.After(l.free-s.now, arrive)
}
