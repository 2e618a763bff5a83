package sim

import (
	"strconv"
	"time"
)

const (
	inspectEvery = 250 * time.Millisecond
	// prompt is ample for news to cross a quiet cluster.
	prompt = 500 * time.Millisecond
	// settling is ample for what the server sends, or repairs, once a second.
	settling = 2500 * time.Millisecond
	// silenceReported is the promised 2.25 s, and the network's part.
	silenceReported = 2250*time.Millisecond + 4*fairDelay
)

// inspect checks what must have settled. It asks nothing of a cluster in trouble, nor on behalf of a player who is.
func (s *sim) inspect() {
	for _, name := range queues {
		s.checkProgress(name)
	}
	if !s.quiet() {
		return
	}
	online, sure := 0, true
	for _, a := range s.actors {
		if !a.steady(settling) {
			if sure = false; !a.silent && s.Now()-max(a.since, s.trouble.until) > recovery {
				s.broke(FairTimeouts, "%s cannot get back in", a.name)
			}
			continue
		}
		online++
		a.excused = a.hidden || a.seat != nil && a.seat.turns.lost
		a.checkBelief()
		if a.watch != nil {
			a.checkWatch()
		}
		if a.seat != nil {
			a.checkOthers()
			a.checkTurns()
		}
	}
	if saved := s.ledger.latest["online"].Value; sure && saved != strconv.Itoa(online) {
		s.broke(Watched, "online is %s, but %d are connected", saved, online)
	}
	s.checkLengths()
	s.checkRooms()
}

func (s *sim) checkLengths() {
	for _, name := range queues {
		length := 0
		for _, t := range s.ledger.tickets {
			if t.Queue == name && s.ledger.inLine(t) {
				length += len(t.Members)
			}
		}
		if saved, _ := strconv.Atoi(s.ledger.latest["queue."+name+".length"].Value); saved != length { // absent is 0
			s.broke(Watched, "queue.%s.length is %d, but %d are in line", name, saved, length)
		}
	}
}

// checkAnswered ends the calm: no request may still be waiting.
func (s *sim) checkAnswered() {
	for _, a := range s.actors {
		if a.steady(settling) && a.Unanswered() > 0 && s.Now()-a.askedAt > prompt {
			s.broke(Durable, "%s has %d requests that were never answered", a.name, a.Unanswered())
		}
	}
}
