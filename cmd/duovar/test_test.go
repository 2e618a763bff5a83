package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTestAndSimulate(t *testing.T) {
	dir := t.TempDir()
	wrong, report := filepath.Join(dir, "wrong.duo"), filepath.Join(dir, "report.xml")
	if err := os.WriteFile(wrong, []byte("players ann\nann queues\nann gets offer\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	right, err := filepath.Abs("../../docs/scenarios/pairing.duo")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args []string
		exit int
		want string
	}{
		{[]string{"test", "--diagram", right}, 0, "sequenceDiagram\n"},
		{[]string{"test", "--junit", report, right, dir}, 1, "wrong.duo:3: ann gets offer"},
		{[]string{"test", t.TempDir()}, 1, "0 passed, 1 failed"},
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
