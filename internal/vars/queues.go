package vars

import (
	"slices"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/pairing"
)

// A queue's counter outlives its players, so the queues that players can invent are capped.
const (
	maxQueuesPerGame = 1000
	maxStrayQueues   = 20_000 // of all unlisted games
	// retireSearch is how many queues are looked at for one that is idle.
	retireSearch = 256
)

type queueName struct{ game, queue string }

// countQueue notes a variable that has been made or deleted, if it is an invented queue's counter.
func (s *Service) countQueue(v cloudvar.Var) {
	name, isCounter := pairing.CounterOf(v.Name)
	if !isCounter || s.Settings.ListedQueue(v.Game, name) {
		return
	}
	q := queueName{v.Game, name}
	update := func(list []queueName) []queueName {
		if !v.Deleted() {
			return append(list, q)
		}
		for i, other := range slices.Backward(list) {
			if other == q {
				return slices.Delete(list, i, i+1)
			}
		}
		return list
	}
	if s.queues[q.game] = update(s.queues[q.game]); len(s.queues[q.game]) == 0 {
		delete(s.queues, q.game)
	}
	if !s.Settings.Listed(q.game) {
		s.strayQueues = update(s.strayQueues)
	}
}

// AdmitQueue makes room for a new queue, or refuses it. At a cap it retires the newest one that is idle,
// so that a flood of invented names neither blocks new queues nor resets the counters of old ones.
func (s *Service) AdmitQueue(game, queue string, retire func(game, queue string) bool) *wire.Error {
	hasRoom := func(list []queueName, limit int) bool {
		if len(list) < limit {
			return true
		}
		for _, q := range slices.Backward(list[len(list)-retireSearch:]) {
			if retire(q.game, q.queue) {
				return true
			}
		}
		return false
	}
	switch {
	case s.Settings.ListedQueue(game, queue):
	case !hasRoom(s.queues[game], maxQueuesPerGame):
		return wire.Errorf(wire.CodeTooMany, "a game may have %d queues in use: tell players apart by value instead", maxQueuesPerGame)
	case !s.Settings.Listed(game) && !hasRoom(s.strayQueues, maxStrayQueues):
		return wire.Errorf(wire.CodeTooMany, "this server has no room for more unlisted games: list yours in its settings")
	}
	return nil
}
