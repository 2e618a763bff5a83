package pairing

import (
	"time"

	"github.com/tidwall/btree"
)

// never is later than any deadline.
const never = time.Duration(1<<63 - 1)

// alarm is the next deadline of a player, group, room, match or game server.
type alarm struct {
	at time.Duration
	// order breaks ties, so that a run does not depend on addresses. It is 0 while the alarm is off.
	order uint64
	owner ringer
}

type ringer interface{ ring(*Rules) }

type alarms struct {
	byTime *btree.BTreeG[*alarm]
	count  uint64
}

func newAlarms() alarms {
	return alarms{byTime: newTree(func(a, b *alarm) bool {
		return a.at < b.at || a.at == b.at && a.order < b.order
	})}
}

// set moves an alarm to a time, or with never turns it off.
func (s *alarms) set(a *alarm, owner ringer, at time.Duration) {
	if a.order != 0 {
		if a.at == at {
			return
		}
		s.byTime.Delete(a)
		a.order = 0
	}
	if at != never {
		s.count++
		*a = alarm{at: at, order: s.count, owner: owner}
		s.byTime.Set(a)
	}
}

// due turns off the earliest alarm and returns its owner, if its time has come.
func (s *alarms) due(now time.Duration) ringer {
	a, ok := s.byTime.Min()
	if !ok || a.at > now {
		return nil
	}
	s.set(a, nil, never)
	return a.owner
}

// when returns the time of the alarm, or never.
func (a *alarm) when() time.Duration {
	if a.order == 0 {
		return never
	}
	return a.at
}
