package owner

import "time"

const (
	// memory is how long a session outlives its connection, to hold news and make retries safe.
	memory = 5 * time.Minute
	// maxAbsent bounds the bytes of the sessions kept that way. Past it the oldest go early.
	maxAbsent = 200 << 20
)

// absence is a session without a connection, in line to be forgotten.
type absence struct {
	session    *session
	generation uint64
	until      time.Duration
	weight     int
}

// weight is about how much memory the session holds.
func (s *session) weight() int {
	bytes := 1 << 10
	for _, r := range s.Replies {
		bytes += 64 + 2*len(r.Frame)
	}
	return bytes
}

func (o *Owner) remember(s *session) {
	weight := s.weight()
	o.absent = append(o.absent, absence{s, s.Generation, o.now + memory, weight})
	o.absentWeight += weight
}

// forget drops a session, unless its player still has a place.
func (o *Owner) forget(s *session) bool {
	if s.player != nil {
		if s.player.Place() != "" {
			return false
		}
		o.rules.Forget(s.player)
	}
	delete(o.sessions, s.playerKey)
	o.touch(s)
	return true
}

func (o *Owner) forgetAbsent() {
	for budget := expiryBudget; budget > 0 && len(o.absent) > 0 && (o.absent[0].until <= o.now || o.absentWeight > maxAbsent); budget-- {
		a := o.absent[0]
		o.absent[0], o.absent, o.absentWeight = absence{}, o.absent[1:], o.absentWeight-a.weight
		if a.session.Generation == a.generation && o.sessions[a.session.playerKey] == a.session && !o.forget(a.session) {
			o.remember(a.session)
		}
	}
	if len(o.absent) == 0 {
		o.absent = nil
	}
}
