package scratch

import (
	"sync"
	"time"
)

// Sending is mostly system calls, and one call can carry many lines. So after working for a time,
// the pump rests restFactor times as long while lines gather. A quiet node never notices.
const (
	restFactor   = 3
	shortestRest = time.Millisecond // timers are no finer than this, so less is owed until later
	longestRest  = 4 * time.Millisecond
)

// pump is the one goroutine that steps hubs, in the order in which they asked.
type pump struct {
	wake, quit, done chan struct{}

	mu  sync.Mutex
	due []*hub
}

func startPump() *pump {
	p := &pump{wake: make(chan struct{}, 1), quit: make(chan struct{}), done: make(chan struct{})}
	go p.run()
	return p
}

func (p *pump) stop() {
	close(p.quit)
	<-p.done
}

// schedule has a hub stepped soon. It may be called under any lock.
func (p *pump) schedule(h *hub) {
	if !h.scheduled.CompareAndSwap(false, true) {
		return
	}
	p.mu.Lock()
	p.due = append(p.due, h)
	p.mu.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *pump) run() {
	defer close(p.done)
	var owed time.Duration
	for finished := time.Now(); ; {
		select {
		case <-p.wake:
		case <-p.quit:
			return
		}
		began := time.Now()
		owed = max(owed-began.Sub(finished), 0)
		p.round()
		finished = time.Now()
		if owed = min(owed+restFactor*finished.Sub(began), longestRest); owed >= shortestRest {
			time.Sleep(owed)
		}
	}
}

func (p *pump) round() {
	p.mu.Lock()
	due := p.due
	p.due = nil
	p.mu.Unlock()
	for _, h := range due {
		h.scheduled.Store(false)
		h.step()
	}
}
