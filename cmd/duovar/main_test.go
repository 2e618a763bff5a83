package main

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_DUOVAR") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// duovar returns a command that runs the program in an empty folder, and is killed when the test ends.
func duovar(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	program, err := os.Executable()
	succeed(t, err)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	// A developer's own DUOVAR_ variables could point a test at a real server.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DUOVAR_") })
	cmd.Env = append(cmd.Env, "RUN_AS_DUOVAR=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serveOnFreePorts(t *testing.T, args ...string) *exec.Cmd {
	return duovar(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"}, args...)...)
}

// need skips a test whose programs are missing, except in CI.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip("SKIPPED:", err)
		}
	}
}

func startWithOutput(t *testing.T, cmd *exec.Cmd) io.Reader {
	t.Helper()
	output, err := cmd.StdoutPipe()
	succeed(t, err)
	succeed(t, cmd.Start())
	return output
}

// launch starts a command that prints JSON, decodes its first line into first, and returns the rest.
func launch(t *testing.T, cmd *exec.Cmd, first any) *json.Decoder {
	t.Helper()
	cmd.Stderr = t.Output()
	lines := json.NewDecoder(startWithOutput(t, cmd))
	t.Cleanup(func() { _ = cmd.Wait() })
	succeed(t, lines.Decode(first))
	return lines
}

func expectExit(t *testing.T, cmd *exec.Cmd, code int, words string) {
	t.Helper()
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code || !strings.Contains(string(output), words) {
		t.Errorf("%q exited with %d and printed:\n%s\nwant %d and %q", cmd.Args[1:], got, output, code, words)
	}
}

func TestVersionAndCompletion(t *testing.T) {
	expectExit(t, duovar(t, "version"), 0, "NATS server 2.")
	expectExit(t, duovar(t, "completion", "bash"), 0, "__start_duovar")
	expectExit(t, duovar(t, "vresion"), 1, "Did you mean this?\n\tversion")
}

func TestCheck(t *testing.T) {
	file := filepath.Join(t.TempDir(), "duovar.yaml")
	expectExit(t, duovar(t, "check", file), 1, "there is no settings file")
	for _, test := range []struct {
		text  string
		code  int
		words string
	}{
		{"games: {chess: {queues: {default: {size: 2}}}}", 0, "is valid (games: 1, queues: 1"},
		{"limits:\n  wacthes: 1", 1, file + `:2: "wacthes" is not a setting of limits; did you mean "watches"?`},
	} {
		succeed(t, os.WriteFile(file, []byte(test.text), 0o600))
		expectExit(t, duovar(t, "check", file), test.code, test.words)
	}
}
