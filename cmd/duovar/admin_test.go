package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/test/docs"
)

// shellWith returns a function that runs a script in one folder, with duovar as a command, and returns all that it prints.
func shellWith(t *testing.T, programs ...string) func(script string, environment ...string) string {
	need(t, append(programs, "sh")...)
	program := duovar(t)
	t.Chdir(program.Dir)
	return func(script string, environment ...string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", `duovar() { "$0" "$@"; }; `+script, program.Path)
		cmd.Env = append(program.Env, environment...)
		output, _ := cmd.CombinedOutput()
		return strings.TrimSpace(string(output))
	}
}

func TestTheOperationsManualRuns(t *testing.T) {
	transcript := "\n" + strings.Join(docs.Examples(t, "operations.md", "console"), "\n")
	s, run := duovartest.Start(t), shellWith(t, "curl")
	for _, step := range strings.Split(strings.ReplaceAll(transcript, "http://127.0.0.1:7420", s.HTTPURL), "\n$ ")[1:] {
		command, want, _ := strings.Cut(step, "\n")
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", `\S+`) + "$"
		if got := run(command, "DUOVAR_DATA="+s.Data, "no_proxy=*"); !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("$ %s\n%s\nwant\n%s", command, got, want)
		}
	}
}

func TestTheAccountsManualRuns(t *testing.T) {
	blocks := func(language string) []string { return docs.Examples(t, "accounts.md", language) }
	setUp, files, signer, profile := blocks("sh"), blocks("yaml"), blocks("js")[0], blocks("json")[0]
	run := shellWith(t, "openssl", "node")
	run(strings.Join(setUp, "\n"))
	token := run(`node --input-type=module --eval "$SOURCE"`, "SOURCE="+signer)
	for _, file := range files {
		s := duovartest.Start(t, duovartest.Settings(file))
		ada, err := sdk.Dial(t.Context(), s.URL, "chess", sdk.WithToken(token))
		succeed(t, err)
		room, err := ada.CreateRoom(t.Context())
		succeed(t, err)
		if got, _ := json.Marshal(room.Roster().Profiles[0]); string(got) != profile {
			t.Errorf("the profile is %s", got)
		}
		ada.Close()
	}
}

func TestAdminExplainsMistakes(t *testing.T) {
	s := duovartest.Start(t, duovartest.Settings("{listed_games_only: true, games: {chess: }}"))
	for words, args := range map[string][]string{
		"check the game's name":      {"ban", "ches", "@ada"},
		"whole days such as 7d":      {"ban", "chess", "@ada", "--for", "1w"},
		"such as @ada%2El":           {"ban", "chess", "ada.l"},
		"--for must be at least 1s":  {"ban", "chess", "@ada", "--for", "-1h"},
		"an argument is empty":       {"erase", "", "@ada"},
		"must be UTF-8":              {"ban", "chess", "@ada", "--reason", "\xff"},
		"is not banned":              {"unban", "chess", "@ada"},
		"scope dashboard or metrics": {"token", "root"},
		"keep must say":              {"retire-keys"},
	} {
		expectExit(t, duovar(t, append([]string{"admin", "--data", s.Data}, args...)...), 1, words)
	}
	expectExit(t, duovar(t, "admin", "login", "--data", filepath.Join(s.Data, "elsewhere")), 1, "no duovar is running")
}

func TestALifetimeMayBeInDays(t *testing.T) {
	for text, want := range map[string]time.Duration{"7d": 168 * time.Hour, "90m": 90 * time.Minute, "1h2d": 0, "-1d": 0, "999999d": 0} {
		var got lifetime
		if err := got.Set(text); time.Duration(got) != want || (err == nil) != (want != 0) {
			t.Errorf("%s: got %v, %v", text, time.Duration(got), err)
		}
	}
}
