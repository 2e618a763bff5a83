package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/pairing"
)

// Load reads a settings file. With no name, it returns the defaults.
func Load(file string) (*Settings, error) {
	if file == "" {
		return Default(), nil
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no settings file %s; check the path", file)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	return Parse(file, text)
}

// Parse reads settings from YAML. Its error joins an *Error for each mistake, which cites file.
func Parse(file string, text []byte) (*Settings, error) {
	s := Default()
	s.Games = map[string]Game{}
	var listedLine int
	err := read(file, text, fields{
		"games": func(v value) {
			v.each(func(name string, v value) {
				v.check(wire.CheckGame(name))
				s.Games[name] = readGame(v, filepath.Dir(file))
			})
		},
		"limits":            func(v value) { readLimits(v, &s.Limits) },
		"listed_games_only": func(v value) { listedLine = v.line; flag(&s.ListedGamesOnly)(v) },
		"public_metrics":    flag(&s.PublicMetrics),
		"origins":           list(&s.Origins, parseOrigin),
		"trusted_proxies":   list(&s.TrustedProxies, parseNetwork),
	})
	if err != nil {
		return nil, err
	}
	if s.ListedGamesOnly && len(s.Games) == 0 {
		return nil, &Error{file, listedLine, "listed_games_only is true and no game is listed, so nobody could play; name yours under games"}
	}
	return s, nil
}

func readGame(v value, folder string) Game {
	game := Game{Queues: map[string]pairing.Settings{}}
	guests := true
	given := v.fill(fields{
		"queues": func(v value) {
			v.each(func(name string, v value) {
				v.check(wire.CheckQueue(name))
				game.Queues[name] = readQueue(v)
			})
		},
		"protected": list(&game.Protected, parsePrefix),
		"history":   flag(&game.History),
		"accounts":  accounts(&game.Accounts, folder),
		"guests":    flag(&guests),
	})
	if game.NoGuests = !guests; game.NoGuests && len(game.Accounts) == 0 {
		given["guests"].fail("is false, so nobody could play; give the back end's key under accounts")
	}
	return game
}

func readQueue(v value) pairing.Settings {
	const moment, day = 100 * time.Millisecond, 24 * time.Hour
	q := pairing.Defaults()
	given := v.fill(fields{
		"size":         number(&q.Size, 2, wire.MaxSeats),
		"max_size":     number(&q.MaxSize, 2, wire.MaxSeats),
		"min_size":     number(&q.MinSize, 0, wire.MaxSeats),
		"fill_wait":    duration(&q.FillWait, 0, day),
		"max_matches":  number(&q.MaxMatches, 0, plenty),
		"handshake":    duration(&q.Handshake, moment, day),
		"grace":        duration(&q.Grace, moment, day),
		"max_away":     duration(&q.MaxAway, 0, day),
		"countdown":    duration(&q.Countdown, 0, day),
		"rating":       func(v value) { q.Rating = readWindow(v) },
		"input_delay":  number(&q.InputDelay, 0, 64),
		"turn_timeout": duration(&q.TurnTimeout, moment, day),
		"hand_off":     flag(&q.HandOff),
	})
	_, hasSize := given["size"]
	if _, hasMax := given["max_size"]; hasSize && !hasMax {
		q.MaxSize = q.Size
	}
	switch {
	case q.MaxSize < q.Size:
		given["max_size"].fail("must be at least size (%d), not %d", q.Size, q.MaxSize)
	case q.MinSize == 1 || q.MinSize > q.MaxSize:
		given["min_size"].fail("must be 0 (off) or from 2 to the largest table (%d), not %d", q.MaxSize, q.MinSize)
	}
	return q
}

func readWindow(v value) *pairing.Window {
	w := &pairing.Window{Start: 100, Growth: 10}
	given := v.fill(fields{
		"start":  number(&w.Start, 0, plenty),
		"growth": number(&w.Growth, 0, plenty),
		"max":    number(&w.Max, 0, plenty),
	})
	if w.Max != 0 && w.Max < w.Start {
		given["max"].fail("must be 0 (no end) or at least start (%v), not %v", w.Start, w.Max)
	}
	return w
}

func readLimits(v value, l *Limits) {
	given := v.fill(fields{
		"messages_per_second":     number(&l.MessagesPerSecond, 0, plenty),
		"bytes_per_second":        size(&l.BytesPerSecond),
		"watches":                 number(&l.Watches, 0, plenty),
		"upgrade_timeout":         duration(&l.UpgradeTimeout, 0, time.Hour),
		"connections_per_address": number(&l.ConnectionsPerAddress, 0, plenty),
		"code_guesses_per_minute": number(&l.CodeGuessesPerMinute, 0, plenty),
		"connections":             number(&l.Connections, 0, plenty),
		"rooms_per_game":          number(&l.RoomsPerGame, 0, plenty),
		"history_age":             duration(&l.HistoryAge, 0, 10*365*24*time.Hour),
		"history_bytes":           size(&l.HistoryBytes),
		"player":                  quota(&l.Player),
		"match":                   quota(&l.Match),
		"game":                    quota(&l.Game),
		"unlisted":                quota(&l.Unlisted),
		"total":                   quota(&l.Total),
	})
	if l.HistoryAge > 0 && l.HistoryAge < time.Second {
		given["history_age"].fail("must be 0 (no end) or at least 1s, not %v", l.HistoryAge)
	}
	if l.HistoryBytes > 0 && l.HistoryBytes < 64<<10 {
		given["history_bytes"].fail("must be 0 (no end) or at least 64KiB, which holds any one event, not %d", l.HistoryBytes)
	}
}

func quota(q *Quota) func(value) {
	return func(v value) {
		v.fill(fields{"variables": number(&q.Variables, 0, plenty), "bytes": size(&q.Bytes)})
	}
}

// writable matches a prefix of variables that players could otherwise write.
var writable = regexp.MustCompile(`^(shared(\.|$)|(player|match)\.[^.]+\.data(\.|$))`)

func parsePrefix(text string) (string, error) {
	if !writable.MatchString(text) || strings.HasSuffix(text, "*") {
		return "", errors.New("a prefix that starts with shared., player.*.data. or match.*.data. and has no * at its end")
	}
	return text, nil
}

var origin = regexp.MustCompile(`^(null|[a-z*][a-z0-9+.-]*://[^/\s]+)$`)

func parseOrigin(text string) (string, error) {
	pattern := strings.ToLower(strings.TrimSuffix(text, "/"))
	pattern = strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern) // IPv6, not a character class
	if _, err := path.Match(pattern, ""); err != nil || !origin.MatchString(pattern) {
		return "", errors.New("a scheme and a host with no path, such as https://example.com or https://*.example.com")
	}
	return pattern, nil
}

func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, errors.New("an address or a network, such as 127.0.0.1 or 10.0.0.0/8")
	}
	return network, nil
}
