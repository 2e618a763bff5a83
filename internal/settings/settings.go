// Package settings holds what an operator can configure, and reads it from YAML.
package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/netip"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/pairing"
)

// Settings is a whole settings file, with defaults filled in.
type Settings struct {
	Games  map[string]Game
	Limits Limits
	// ListedGamesOnly refuses players of any game that is not in Games.
	ListedGamesOnly bool
	// Origins, if any, are the only web pages that may connect, as lower-case patterns for path.Match.
	Origins []string
	// TrustedProxies are the peers whose X-Forwarded-For header is believed.
	TrustedProxies []netip.Prefix
	// PublicMetrics serves /metrics without a token.
	PublicMetrics bool
}

// Game is a listed game.
type Game struct {
	Queues map[string]pairing.Settings
	// Protected holds prefixes of variables that only back ends may write. * stands for a player or match.
	Protected []string
	// Accounts check the tokens that the game's back end signs.
	Accounts []identity.AccountKey
	NoGuests bool
	// History keeps its match events for back ends to read later.
	History bool
}

// Limits bound what players can cost. 0 turns one off.
type Limits struct {
	// For each connection.
	MessagesPerSecond int
	BytesPerSecond    int
	Watches           int
	UpgradeTimeout    time.Duration

	// For each address, on each node.
	ConnectionsPerAddress int
	CodeGuessesPerMinute  int

	// For each node.
	Connections int

	RoomsPerGame int

	// For the match events of all games that keep a history.
	HistoryAge   time.Duration
	HistoryBytes int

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
		UpgradeTimeout:        10 * time.Second,
		ConnectionsPerAddress: 2000,
		CodeGuessesPerMinute:  60,
		Connections:           100_000,
		RoomsPerGame:          10_000,
		HistoryAge:            7 * 24 * time.Hour,
		HistoryBytes:          256 << 20,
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

// ListedQueue reports whether the settings provide for a queue, as they do for the default one of each listed game.
func (s *Settings) ListedQueue(game, queue string) bool {
	listed, ok := s.Games[game]
	_, named := listed.Queues[queue]
	return ok && (named || queue == pairing.DefaultQueue)
}

// Admits refuses a game that players may not connect to.
func (s *Settings) Admits(game string) *wire.Error {
	if err := wire.CheckGame(game); err != nil {
		return err
	}
	if s.ListedGamesOnly && !s.Listed(game) {
		return wire.Errorf(wire.CodeForbidden, "this server only has the games in its settings; check the game's name, or add it under games")
	}
	return nil
}

// Fingerprint is the same for two Settings whose queues have the same rules, however they were written.
func (s *Settings) Fingerprint() string {
	changed := map[string]pairing.Settings{}
	for name, game := range s.Games {
		for queue, rules := range game.Queues {
			if rules != pairing.Defaults() {
				changed[name+"."+queue] = rules // a queue's name has no dot
			}
		}
	}
	text, _ := json.Marshal(changed) // which sorts the keys
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
