package script_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/script"
	"github.com/duovar/duovar/test/docs"
)

var update = flag.Bool("update", false, "redraw the diagrams in docs/")

const docsFolder = "../../docs"

func scenario(name string) string { return filepath.Join(docsFolder, "scenarios", name+".duo") }

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return files
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustPass(t *testing.T, result *script.Result) *script.Result {
	t.Helper()
	if result.Err != nil {
		t.Fatal(result.Report())
	}
	return result
}

func TestScenarios(t *testing.T) {
	for _, file := range glob(t, scenario("*")) {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".duo"), func(t *testing.T) {
			first := mustPass(t, script.RunFile(t.Context(), file, script.Options{}))
			if again := script.RunFile(t.Context(), file, script.Options{}); again.Timeline() != first.Timeline() {
				t.Errorf("two runs differ:\n%s\n%s", first.Timeline(), again.Timeline())
			}
		})
	}
}

func TestScenariosLive(t *testing.T) {
	server := duovartest.Start(t, duovartest.Settings("games: {trio: {queues: {default: {size: 3}}}}"))
	for name, game := range map[string]string{
		"pairing": "", "messages": "", "variables": "", "resume": "", "reload": "", "newer-connection": "", "host-leaves": "", "party": "trio",
	} {
		t.Run(name, func(t *testing.T) {
			mustPass(t, script.RunFile(t.Context(), scenario(name), script.Options{URL: server.URL, Game: game}))
		})
	}
	for _, c := range []struct{ text, want string }{
		{"players ann\nann connects\nserver restarts\nvar online is 1", "t.duo:3: server restarts\ncannot be done on a live server"},
		{"queue default size=3\nvar online is 0", "t.duo:1: queue default size=3\ncannot be done on a live server"},
		{"var online is 0", "no player who may read the variable is connected"},
	} {
		if result := play(t, c.text, script.Options{URL: server.URL}); !result.Skipped || !strings.Contains(result.Report(), c.want) {
			t.Errorf("%q: got %v, want it skipped with %q", c.text, result.Err, c.want)
		}
	}
	if result := play(t, "players ann\nann queues\nann gets offer", script.Options{URL: server.URL}); !result.Failed() {
		t.Error("a lone player's offer did not fail")
	}
	result := play(t, "queue default size=4\nplayers ann\nann queues\nann never gets queued size=3", script.Options{URL: server.URL, Game: "trio"})
	if !result.Failed() || !strings.Contains(result.Report(), "may differ from the script's") {
		t.Errorf("with other settings than the server's: %v", result.Err)
	}
	server.Stop()
	if result := play(t, "var online is 0", script.Options{URL: server.URL}); !result.Failed() || !strings.Contains(result.Report(), "cannot reach") {
		t.Errorf("with the server stopped: %v", result.Err)
	}
}

var diagramBlock = regexp.MustCompile("(?s)<!-- scenario: (\\S+) -->\n(\\s*```mermaid\n.*?```\n)?")

func TestDiagramsInDocs(t *testing.T) {
	for _, page := range glob(t, filepath.Join(docsFolder, "*.md")) {
		text := read(t, page)
		drawn := diagramBlock.ReplaceAllStringFunc(text, func(block string) string {
			name := diagramBlock.FindStringSubmatch(block)[1]
			result := mustPass(t, script.RunFile(t.Context(), scenario(name), script.Options{}))
			return "<!-- scenario: " + name + " -->\n```mermaid\n" + result.Diagram() + "```\n"
		})
		switch {
		case drawn == text:
		case *update:
			if err := os.WriteFile(page, []byte(drawn), 0o600); err != nil {
				t.Fatal(err)
			}
		default:
			t.Errorf("%s has a stale diagram; run: go test ./internal/script -run Diagrams -update", page)
		}
	}
}

func TestScriptsInDocs(t *testing.T) {
	for _, text := range docs.Examples(t, "testing.md", "duo") {
		mustPass(t, play(t, text, script.Options{}))
	}
}
