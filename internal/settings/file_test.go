package settings

import (
	"errors"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/duovar/duovar/pairing"
)

const everything = `games:
  chess:
    protected: [shared.top., player.*.data.rating]
    history: true
    queues:
      default:
        size: 4
        max_size: 8
        min_size: 3
        fill_wait: 1m
        max_matches: 5
        handshake: 1500ms
        grace: 2s
        max_away: 7s
        countdown: 0
        rating: {start: 50, growth: 2.5, max: 400}
        input_delay: 6
        turn_timeout: 9s
        hand_off: true
limits:
  messages_per_second: 1
  bytes_per_second: 2KiB
  watches: 3
  upgrade_timeout: 4s
  connections_per_address: 0
  code_guesses_per_minute: 6
  connections: 7_000
  rooms_per_game: 8
  history_age: 2h
  history_bytes: 1MiB
  player: {variables: 9, bytes: 10}
  match: {variables: 11, bytes: 12}
  game: {variables: 13, bytes: 14}
  unlisted: {variables: 15, bytes: 16}
  total: {variables: 17, bytes: 1.5MiB}
listed_games_only: true
origins: [HTTPS://Example.com/]
trusted_proxies: [127.0.0.1, 10.0.0.0/8]
`

func parse(t *testing.T, text string) *Settings {
	t.Helper()
	s, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEveryFieldIsReadHoweverTheFileWasSaved(t *testing.T) {
	want := &Settings{
		Games: map[string]Game{"chess": {
			History:   true,
			Protected: []string{"shared.top.", "player.*.data.rating"},
			Queues: map[string]pairing.Settings{"default": {
				Size: 4, MaxSize: 8, MinSize: 3, FillWait: time.Minute, MaxMatches: 5,
				Handshake: 1500 * time.Millisecond, Grace: 2 * time.Second, MaxAway: 7 * time.Second,
				Rating:     &pairing.Window{Start: 50, Growth: 2.5, Max: 400},
				InputDelay: 6, TurnTimeout: 9 * time.Second, HandOff: true,
			}},
		}},
		Limits: Limits{
			MessagesPerSecond: 1, BytesPerSecond: 2048, Watches: 3, UpgradeTimeout: 4 * time.Second,
			CodeGuessesPerMinute: 6, Connections: 7000, RoomsPerGame: 8, HistoryAge: 2 * time.Hour, HistoryBytes: 1 << 20,
			Player: Quota{9, 10}, Match: Quota{11, 12}, Game: Quota{13, 14}, Unlisted: Quota{15, 16}, Total: Quota{17, 3 << 19},
		},
		ListedGamesOnly: true,
		Origins:         []string{"https://example.com"},
		TrustedProxies:  []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("10.0.0.0/8")},
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + everything)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"clean":   everything,
		"BOM":     "\ufeff" + everything,
		"CRLF":    strings.ReplaceAll(everything, "\n", "\r\n"),
		"UTF-16":  string(wide),
		"markers": "---\n" + everything + "---\n",
	} {
		if got := parse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestWhatIsLeftOutHasItsDefault(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "games:\nlimits:\n", "games: {chess: {queues: {default: }}}"} {
		s := parse(t, text)
		if s.Limits != Default().Limits || s.Queue("chess", "default") != pairing.Defaults() {
			t.Errorf("%q gave %+v", text, s)
		}
	}
}

func TestSizeAloneFixesTheTable(t *testing.T) {
	if q := parse(t, "games: {007: {queues: {party: {size: 4}}}}").Queue("007", "party"); q.Size != 4 || q.MaxSize != 4 {
		t.Errorf("got %+v", q)
	}
}

func TestAnchorsShareRules(t *testing.T) {
	q := parse(t, "games: {g: {queues: {a: &base {size: 3, grace: 4s}, b: {size: 5, <<: *base}}}}").Queue("g", "b")
	if q.Size != 5 || q.Grace != 4*time.Second {
		t.Errorf("got %+v", q)
	}
}

func TestMistakesNameTheLineAndTheRemedy(t *testing.T) {
	const queue = "games:\n  g:\n    queues:\n      q:\n        "
	for text, want := range map[string]string{
		queue + "max_matchs: 1":                  `f.yaml:5: "max_matchs" is not a setting of q; did you mean "max_matches"?`,
		queue + "maxMatches: 1":                  `did you mean "max_matches"?`,
		queue + "size: 1":                        `f.yaml:5: size must be a whole number from 2 to 64, not "1"`,
		queue + "size: 2.5":                      `size must be a whole number`,
		queue + "size:":                          `not empty`,
		queue + "size: [2]":                      `not a list`,
		queue + "{size:2}":                       `put a space after the colon`,
		queue + "grace: 10":                      `f.yaml:5: grace must be a time with its unit (500ms, 3s, 2m) from 100ms to 24h, not "10"`,
		queue + "hand_off: maybe":                `must be true or false`,
		queue + "{size: 4, max_size: 3}":         `max_size must be at least size (4)`,
		queue + "{size: 4, min_size: 5}":         `min_size must be 0 (off) or from 2 to the largest table (4)`,
		queue + "rating: {start: NaN}":           `start must be a number from 0`,
		queue + "rating: {start: 9, max: 5}":     `max must be 0 (no end) or at least start (9)`,
		queue + "size: 2\n        size: 3":       `f.yaml:6: not valid YAML: mapping key "size" already defined at line 5`,
		"games:\n  g:\n    size: 2":              `f.yaml:3: "size" is not a setting of g; check the indentation, or use one of accounts, guests, history, protected, queues`,
		"games:\n\tg: {}":                        `in "\tg: {}"; use plain spaces`,
		"limits: {history_age: 5ms}":             `history_age must be 0 (no end) or at least 1s`,
		"limits: {history_bytes: 100}":           `history_bytes must be 0 (no end) or at least 64KiB`,
		"games:\nlisted_games_only: true":        `f.yaml:2: listed_games_only is true and no game is listed`,
		"games: [chess]":                         `f.yaml:1: games must be lines of "key: value", not a list`,
		"games: {g: {queues: {a.b: {}}}}":        `cannot contain a dot`,
		"games: {g: {protected: [top]}}":         `each of protected must be a prefix that starts with shared.`,
		"limits: {watches: -1, conections: 2}":   "from 0 to 1000000000, not \"-1\"\nf.yaml:1: \"conections\"",
		"limits:\n  bytes_per_second: 1,5MiB":    `f.yaml:2: bytes_per_second must be a size`,
		"origins:\n  - https://a.b\n  - a.b":     `f.yaml:3: each of origins must be a scheme and a host`,
		"trusted_proxies: localhost":             `must be an address or a network`,
		"limits: {}\n---\ngames: {}":             `f.yaml:2: a second document`,
		"games: &loop {g: {queues: {q: *loop}}}": `f.yaml:1: `,
	} {
		_, err := Parse("f.yaml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestFingerprintFollowsOnlyTheQueuesRules(t *testing.T) {
	same := func(a, b string) bool { return parse(t, a).Fingerprint() == parse(t, b).Fingerprint() }
	if !same("", "{limits: {watches: 1}, games: {g: {queues: {q: {grace: 10000ms}}}}}") {
		t.Error("limits or spelled-out defaults changed the fingerprint")
	}
	if same("games: {g: {queues: {q: {rating: {start: 1}}}}}", "games: {g: {queues: {q: {rating: {start: 2}}}}}") {
		t.Error("different rules have one fingerprint")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everything))
	f.Add([]byte("games: {g: {queues: {a: &a {size: 3}, b: {<<: [*a]}}}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := Parse("f", text)
		if err != nil {
			if mistake, ok := errors.AsType[*Error](err); !ok || mistake.Line < 1 {
				t.Fatalf("no line in %v", err)
			}
			return
		}
		for _, game := range s.Games {
			for _, q := range game.Queues {
				if q.Size < 2 || q.Size > q.MaxSize || q.MinSize > q.MaxSize {
					t.Fatalf("accepted %+v", q)
				}
			}
		}
	})
}
