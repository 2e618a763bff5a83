package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/test/docs"
)

func TestTestAndSimulate(t *testing.T) {
	dir := t.TempDir()
	wrong, report := filepath.Join(dir, "wrong.duo"), filepath.Join(dir, "report.xml")
	succeed(t, os.WriteFile(wrong, []byte("players ann\nann queues\nann gets offer\n"), 0o600))
	right, err := filepath.Abs("../../docs/scenarios/pairing.duo")
	succeed(t, err)
	for _, c := range []struct {
		args []string
		exit int
		want string
	}{
		{[]string{"test", "--diagram", right}, 0, "sequenceDiagram\n"},
		{[]string{"test", "--junit", report, right, dir}, 1, "wrong.duo:3: ann gets offer"},
		{[]string{"simulate", "--seeds", "2"}, 0, "2 seeds from 1"},
	} {
		cmd := duovar(t, c.args...)
		out, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != c.exit || !strings.Contains(string(out), c.want) {
			t.Errorf("%v: want exit %d and %q, got %v:\n%s", c.args, c.exit, c.want, err, out)
		}
	}
	if xml, err := os.ReadFile(report); err != nil || !strings.Contains(string(xml), `tests="2" failures="1"`) {
		t.Errorf("the JUnit report is %s (%v)", xml, err)
	}
}

func TestTestNeverPassesOnNothing(t *testing.T) {
	server, arena := duovartest.Start(t), filepath.Join(t.TempDir(), "arena.duo")
	succeed(t, os.WriteFile(arena, []byte(docs.Examples(t, "testing.md", "duo")[0]), 0o600))
	expectExit(t, duovar(t, "test", t.TempDir()), 1, "holds no .duo file")
	expectExit(t, duovar(t, "test", "--url", server.URL, arena), 1, "nothing was tested")

	cmd := duovar(t, "test", arena)
	cmd.Env = append(cmd.Env, "DUOVAR_URL="+server.URL, "DUOVAR_CONFIG=missing.yaml")
	expectExit(t, cmd, 0, "1 passed")
	cmd = duovar(t, "test", arena)
	cmd.Env = append(cmd.Env, "DUOVAR_TEST_URL="+server.URL)
	expectExit(t, cmd, 1, "nothing was tested")

	line := regexp.MustCompile(`(?m)^duovar (test --url .*)`).FindStringSubmatch(strings.Join(docs.Examples(t, "testing.md", "sh"), "\n"))[1]
	cmd = duovar(t, strings.Fields(strings.Replace(line, "ws://localhost:7420", server.URL, 1))...)
	cmd.Dir = "../.."
	expectExit(t, cmd, 0, "1 passed, 0 failed, 0 skipped")
}
