package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestAccountKeysComeFromFilesAndTheEnvironment(t *testing.T) {
	folder, secret := t.TempDir(), strings.Repeat("hush", 8)
	t.Setenv("CHESS_SECRET", secret)
	for name, text := range map[string]string{"good": secret, "short": "hush"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	read := func(game string) (*Settings, error) {
		return Parse(filepath.Join(folder, "duovar.yaml"), []byte("games:\n  chess: "+game))
	}
	s, err := read("{guests: false, accounts: {secret_file: [good, good], secret_env: CHESS_SECRET}}")
	if err != nil || len(s.Games["chess"].Accounts) != 3 || !s.Games["chess"].NoGuests {
		t.Errorf("got %+v, %v", s, err)
	}
	for game, want := range map[string]string{
		"{guests: false}":                           ":2: guests is false, so nobody could play",
		"{accounts: }":                              ":2: accounts must give",
		"{accounts: " + secret + "}":                ":2: accounts must give",
		"{accounts: {secret_file: short}}":          ":2: secret_file holds 4 characters",
		"{accounts: {secret_file: .}}":              "names no key file",
		"{accounts: {secret_file: " + secret + "}}": "names no key file",
		"{accounts: {secret_env: " + secret + "}}":  "is not set",
		"{accounts: {secret: " + secret + "}}":      `"secret" is not a setting of accounts`,
		"{accounts: {public_key_file: good}}":       "must hold one PEM PUBLIC KEY",
	} {
		if _, err := read(game); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q and no secret", game, err, want)
		}
	}
}

func TestOwnKeysReplaceMergedOnes(t *testing.T) {
	t.Setenv("CHESS_SECRET", strings.Repeat("hush", 8))
	t.Setenv("GO_SECRET", strings.Repeat("mute", 8))
	for _, games := range []string{
		"{chess: &chess {accounts: {secret_env: CHESS_SECRET}}, go: {<<: *chess, accounts: {secret_env: GO_SECRET}}}",
		"{chess: {accounts: &chess {secret_env: CHESS_SECRET}}, go: {accounts: {secret_env: GO_SECRET, <<: *chess}}}",
		"{chess: &chess {accounts: {secret_env: CHESS_SECRET}}, go: {<<: [{accounts: {secret_env: GO_SECRET}}, *chess]}}",
	} {
		want := parse(t, "games: {go: {accounts: {secret_env: GO_SECRET}}}").Games["go"].Accounts
		if got := parse(t, "games: "+games).Games["go"].Accounts; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: go has %d keys, want only its own", games, len(got))
		}
	}
}
