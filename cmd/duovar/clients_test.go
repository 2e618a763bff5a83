package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/test/docs"
)

// TestCLIPage runs the commands of docs/cli.md in order, and compares what they print.
func TestCLIPage(t *testing.T) {
	t.Parallel()
	server := duovartest.Start(t, duovartest.Settings("limits: {messages_per_second: 0}"))
	program := duovar(t)
	for name, target := range map[string]string{"duovar": program.Path, "duovar-data": server.Data} {
		succeed(t, os.Symlink(target, filepath.Join(program.Dir, name)))
	}
	steps := regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(docs.Page(t, "cli.md"), -1)
	if len(steps) == 0 {
		t.Fatal("the page has no commands")
	}
	seats := strings.NewReplacer(`"from":1`, `"from":0`)
	for _, step := range steps {
		line, background := strings.CutSuffix(strings.ReplaceAll(step[1], "nats://127.0.0.1:4222", server.NATSURL), "&")
		endless := strings.HasPrefix(line, "duovar watch")
		if background || endless {
			line = "exec " + line
		}
		shell := exec.CommandContext(t.Context(), "sh", "-c", line)
		shell.Dir, shell.Stderr = program.Dir, t.Output()
		shell.Env = append(program.Environ(), "DUOVAR_URL="+server.URL, "PATH="+program.Dir+":"+os.Getenv("PATH"))
		output := bufio.NewReader(startWithOutput(t, shell))
		finish := func(printed []byte) {
			rest, _ := io.ReadAll(output)
			if got, err := seats.Replace(string(printed)+string(rest)), shell.Wait(); err != nil || got != step[2] {
				t.Fatalf("%s\nprinted %q and ended with %v; the page has %q", step[1], got, err, step[2])
			}
		}
		switch {
		case background:
			defer finish(nil)
		case endless:
			printed := make([]byte, len(step[2]))
			_, _ = io.ReadFull(output, printed)
			_ = shell.Process.Signal(os.Interrupt)
			finish(printed)
		default:
			finish(nil)
		}
	}
}

func TestClientCommandsExplainMistakes(t *testing.T) {
	t.Parallel()
	server := duovartest.Start(t)
	for line, words := range map[string]string{
		"var get g shared.none":            "not_found",
		"var set g online 1":               "forbidden",
		`var set g shared.a {"a":`:         "--string",
		"var set g shared.a two words":     "usage: duovar var set GAME NAME VALUE",
		"var set g shared.a 1 --if-rev 99": "conflict",
		"var set g shared.a 1 --ttl -1s":   "at least 1ms, not -1s",
		"var set g shared.a 1 --if-rev -1": `invalid argument "-1"`,
		"var add g online --json -1":       "forbidden",
		"var add g shared.a 1,5":           "is not a number",
		"var get g shared.a --ttl 1s":      "unknown flag",
		"var gte g shared.a":               "unknown command",
		"var list g --nkey admin.nk":       "add --url nats://",
		"watch g --token forged":           "bad_token",
		"play g --vanish":                  "add --bot",
		"play g --bot --when later":        "--when must be",
		"play g --profile {":               "JSON",
		"bench fast":                       "there is no workload",
		"bench memory --players 2":         "--pid",
		"bench paced --players 3":          "multiple of 2",
		"bench saturated --players 2":      "messages_per_second",

		"var list g --url " + server.NATSURL:                                "admin.nk",
		"var list g --url " + server.NATSURL + " --nkey " + server.WatchKey: "no admin",
	} {
		cmd := duovar(t, strings.Fields(line)...)
		cmd.Env = append(cmd.Env, "DUOVAR_URL="+server.URL)
		expectExit(t, cmd, 1, words)
	}
	expectExit(t, duovar(t, "var", "set", "--help"), 0, "--if-rev")
	server.Stop()
	expectExit(t, duovar(t, "play", "g", "--url", server.URL), 1, "duovar serve")
}
