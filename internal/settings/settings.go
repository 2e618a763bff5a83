// Package settings holds what an operator can configure, and reads it from YAML.
package settings

import "github.com/duovar/duovar/pairing"

// Settings is a whole settings file, with defaults filled in.
type Settings struct {
	Games  map[string]Game
	Limits Limits
}

// Game is a listed game.
type Game struct {
	Queues map[string]pairing.Settings
	// Protected holds prefixes of variables that only back ends may write. * stands for a player or match.
	Protected []string
}

// Limits bound what players can cost. 0 turns one off.
type Limits struct {
	// For each connection.
	MessagesPerSecond int
	BytesPerSecond    int
	Watches           int

	// For each address, on each node.
	ConnectionsPerAddress int
	CodeGuessesPerMinute  int

	// For each node.
	Connections int

	RoomsPerGame int

	// Quotas of variables. Unlisted is shared by all games that the settings do not list, and is part of Total.
	Player, Match, Game, Unlisted, Total Quota
}

// Quota bounds a set of variables.
type Quota struct {
	Variables, Bytes int
}

// Default returns the settings of a server that has no settings file.
func Default() *Settings {
	return &Settings{Limits: Limits{
		MessagesPerSecond:     240,
		BytesPerSecond:        1 << 20,
		Watches:               32,
		ConnectionsPerAddress: 2000,
		CodeGuessesPerMinute:  60,
		Connections:           100_000,
		RoomsPerGame:          10_000,
		Player:                Quota{Variables: 1000, Bytes: 1 << 20},
		Match:                 Quota{Variables: 1000, Bytes: 1 << 20},
		Game:                  Quota{Variables: 1_000_000, Bytes: 128 << 20},
		Unlisted:              Quota{Variables: 1_000_000, Bytes: 256 << 20},
		Total:                 Quota{Variables: 2_000_000, Bytes: 512 << 20},
	}}
}

// Queue returns a queue's settings, listed or not.
func (s *Settings) Queue(game, queue string) pairing.Settings {
	if listed, ok := s.Games[game].Queues[queue]; ok {
		return listed
	}
	return pairing.Defaults()
}

// Listed reports whether the settings name a game.
func (s *Settings) Listed(game string) bool {
	_, ok := s.Games[game]
	return ok
}
