package settings

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/duovar/duovar/pairing"
)

func find(t *testing.T, page, section, pattern string) [][]string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(text), section)
	rest, _, _ = strings.Cut(rest, "\n## ")
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(rest, -1)
	if len(found) == 0 {
		t.Fatalf("%s has no %s under %q", page, pattern, section)
	}
	return found
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	for page, section := range map[string]string{"settings.md": "# Settings", "deployment.md": "## Behind a proxy"} {
		for _, example := range find(t, page, section, "(?s)```yaml\n(.*?)```") {
			if len(parse(t, example[1]).TrustedProxies) == 0 {
				t.Errorf("%s: the example names no proxy", page)
			}
		}
	}
}

func TestTheManualHasEveryLimitAndItsDefault(t *testing.T) {
	defaults, off := "limits:\n", "limits:\n"
	for _, row := range find(t, "settings.md", "## Limits", "\\| `(\\w+)` \\| `(.+?)` \\|") {
		defaults += "  " + row[1] + ": " + row[2] + "\n"
		off += "  " + row[1] + ": " + regexp.MustCompile(`\d\w*`).ReplaceAllString(row[2], "0") + "\n"
	}
	if got := parse(t, defaults).Limits; got != Default().Limits {
		t.Errorf("the manual says %+v", got)
	}
	if got := parse(t, off).Limits; got != (Limits{}) {
		t.Errorf("the manual leaves out those that are not 0 in %+v", got)
	}
}

func TestTheManualHasEveryQueueSettingAndItsDefault(t *testing.T) {
	var entries []string
	for _, row := range find(t, "settings.md", "## Queues", "(?m)^\\| `(\\w+)` \\| `(.+?)` \\|") {
		entries = append(entries, row[1]+": "+row[2])
	}
	if got := parse(t, "games: {g: {queues: {q: {"+strings.Join(entries, ", ")+"}}}}").Queue("g", "q"); got != pairing.Defaults() {
		t.Errorf("the manual says %+v", got)
	}
	if want := reflect.TypeFor[pairing.Settings]().NumField() - 1; len(entries) != want { // rating has no default
		t.Errorf("the manual has %d settings, want %d", len(entries), want)
	}
}
