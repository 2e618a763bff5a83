package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	client "github.com/duovar/duovar/clients/go"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// launch starts a command that prints JSON, decodes its first line into first, and returns the rest.
func launch(t *testing.T, cmd *exec.Cmd, first any) *json.Decoder {
	t.Helper()
	out, err := cmd.StdoutPipe()
	succeed(t, err)
	cmd.Stderr = t.Output()
	succeed(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := json.NewDecoder(out)
	succeed(t, lines.Decode(first))
	return lines
}

// serveFolder runs a server on a data folder, and returns it with its URL.
func serveFolder(t *testing.T, data, listen string) (*exec.Cmd, string) {
	t.Helper()
	cmd := duovar(t, "serve", "--listen", listen, "--nats-listen", "127.0.0.1:0", "--data", data, "--json")
	var addresses struct{ WS string }
	launch(t, cmd, &addresses)
	return cmd, addresses.WS
}

// playFolder also connects a player.
func playFolder(t *testing.T, data string) (*exec.Cmd, *client.Client) {
	t.Helper()
	cmd, url := serveFolder(t, data, "127.0.0.1:0")
	player, err := client.Dial(t.Context(), url, "game")
	succeed(t, err)
	t.Cleanup(player.Disconnect)
	return cmd, player
}

func count(ctx context.Context, player *client.Client, by int) (int, error) {
	sum, err := player.Add(ctx, "shared.count", by)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(sum.Value))
}

func TestWhatWasAcknowledgedSurvivesKills(t *testing.T) {
	data, acknowledged := t.TempDir(), 0
	for round := range 8 {
		server, player := playFolder(t, data)
		found, err := count(t.Context(), player, 0)
		succeed(t, err)
		if found != acknowledged && found != acknowledged+1 {
			t.Fatalf("after kill %d the count is %d, but %d was acknowledged", round, found, acknowledged)
		}
		ctx, cancel := context.WithCancel(t.Context())
		for acknowledged = found; ; {
			if acknowledged == found+5+round {
				go func() { _, _ = server.Process.Kill(), server.Wait(); cancel() }()
			}
			sum, err := count(ctx, player, 1)
			if err != nil {
				break
			}
			acknowledged = sum
		}
		<-ctx.Done()
		cancel()
		player.Disconnect()
	}
}

// example returns the lines of the first block in a language on a page of the docs.
func example(t *testing.T, page, language string) string {
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	succeed(t, err)
	return string(regexp.MustCompile(fmt.Sprintf("(?s)```%s\n(.*?)\n```", language)).FindSubmatch(text)[1])
}

func TestTheDocsBackupAndRestore(t *testing.T) {
	home := t.TempDir()
	run := func(line string, code int, words string) {
		t.Helper()
		cmd := duovar(t, strings.Fields(line)[1:]...)
		cmd.Dir = home
		expectExit(t, cmd, code, words)
	}
	save, restore, _ := strings.Cut(example(t, "storage.md", "sh"), "\n")
	run(save, 1, "no duovar is running")
	_, player := playFolder(t, filepath.Join(home, "duovar-data"))
	_, err := count(t.Context(), player, 7)
	succeed(t, err)
	run(save, 0, "Saved")
	run(save, 0, "Saved")
	run("duovar backup duovar-data/admin.nk", 1, "is not a backup")
	run("duovar backup nowhere/duovar.bak", 1, "cannot write in the folder")
	run("duovar restore duovar.bak", 1, "another duovar is using")
	run(restore, 0, "Restored")
	run(restore, 1, "never overwrites")

	_, player = playFolder(t, filepath.Join(home, "restored"))
	if got, err := count(t.Context(), player, 0); got != 7 {
		t.Errorf("the restored count is %d: %v", got, err)
	}
	succeed(t, os.Truncate(filepath.Join(home, "duovar.bak"), 100))
	run("duovar restore duovar.bak --data untouched", 1, "cut short")
	if _, err := os.Stat(filepath.Join(home, "untouched")); err == nil {
		t.Error("a damaged backup made a data folder")
	}
}
