package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/test/docs"
)

// playFolder runs a server on a data folder, and connects a player to it.
func playFolder(t *testing.T, data string) (*exec.Cmd, *sdk.Client) {
	t.Helper()
	cmd := serveOnFreePorts(t, "--data", data, "--json")
	var addresses struct{ WS string }
	launch(t, cmd, &addresses)
	player, err := sdk.Dial(t.Context(), addresses.WS, "game")
	succeed(t, err)
	t.Cleanup(player.Disconnect)
	return cmd, player
}

func count(ctx context.Context, player *sdk.Client, by int) (int, error) {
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

func TestTheDocsBackupAndRestore(t *testing.T) {
	home := t.TempDir()
	run := func(line string, code int, words string) {
		t.Helper()
		cmd := duovar(t, strings.Fields(line)[1:]...)
		cmd.Dir = home
		expectExit(t, cmd, code, words)
	}
	save, restore, _ := strings.Cut(docs.Examples(t, "storage.md", "sh")[0], "\n")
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
