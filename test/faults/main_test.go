//go:build linux

package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	duovar "github.com/duovar/duovar/clients/go"
	// So that a change to the server outdates go test's cached result.
	_ "github.com/duovar/duovar/internal/server"
)

var full = flag.Bool("full", false, "run at full size, which takes some minutes")

// program is the duovar command, built for this run.
var program string

func TestMain(m *testing.M) {
	if url := os.Getenv(victimURL); url != "" {
		playUntilKilled(url)
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "duovar-faults-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	program = filepath.Join(folder, "duovar")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", race), "-o", program, "../../cmd/duovar")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building duovar: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

// sized chooses between the default size and the full one.
func sized(small, large int) int {
	if *full {
		return large
	}
	return small
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// together runs count calls at once, and stops the test if any fails.
func together(t *testing.T, count int, call func(i int) error) {
	t.Helper()
	failures := make([]error, count)
	var calls sync.WaitGroup
	for i := range count {
		calls.Go(func() { failures[i] = call(i) })
	}
	calls.Wait()
	for _, err := range failures {
		check(t, err)
	}
}

// dial connects a player, who vanishes when the test ends.
func dial(t *testing.T, url, game string, with ...duovar.Option) (*duovar.Client, error) {
	client, err := duovar.Dial(t.Context(), url, game, with...)
	if err == nil {
		t.Cleanup(client.Disconnect)
	}
	return client, err
}

func dialOne(t *testing.T, url, game string) *duovar.Client {
	t.Helper()
	client, err := dial(t, url, game)
	check(t, err)
	return client
}

// dialAll connects players to the servers in turn. They turn to others if theirs fails.
func dialAll(t *testing.T, count int, urls []string, game string, others ...string) []*duovar.Client {
	t.Helper()
	clients := make([]*duovar.Client, count)
	together(t, count, func(i int) (err error) {
		clients[i], err = dial(t, urls[i%len(urls)], game, duovar.WithURLs(others...))
		return err
	})
	return clients
}

// queueBoth has two players queue at once, and returns each one's match.
func queueBoth(ctx context.Context, a, b *duovar.Client) (matches [2]*duovar.Match, _ error) {
	var failures [2]error
	var queueing sync.WaitGroup
	for i, player := range []*duovar.Client{a, b} {
		queueing.Go(func() { matches[i], failures[i] = player.Queue(ctx) })
	}
	queueing.Wait()
	return matches, errors.Join(failures[:]...)
}
