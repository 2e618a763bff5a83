package node

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/duovar/duovar/internal/backup"
	"github.com/duovar/duovar/internal/journal"
)

var addFixture = flag.Bool("add-fixture", false, "make testdata's folder for the current format, if there is none")

// cast is what a fixture's players knew when its server stopped.
type cast struct {
	Match   string
	Playing [2]string
	Waiting string
}

// Every folder in testdata was written by an earlier duovar. None may ever be changed or made again.
func TestFoldersOfEveryFormatOpen(t *testing.T) {
	for version := 1; version <= journal.Version; version++ {
		fixture := fmt.Sprint("testdata/format-", version)
		if _, err := os.Stat(fixture); err != nil && *addFixture && version == journal.Version {
			makeFixture(t, fixture)
		}
		var c cast
		text, err := os.ReadFile(filepath.Join(fixture, "cast.json"))
		check(t, errors.Join(err, json.Unmarshal(text, &c)))

		copied, restored := alone(t.TempDir()), alone(t.TempDir())
		check(t, os.CopyFS(copied.Broker.Data, os.DirFS(fixture)))
		_, err = backup.Restore(t.Context(), filepath.Join(fixture, "duovar.bak"), restored.Broker)
		check(t, err)
		c.resume(t, start(t, copied))
		c.resume(t, start(t, restored))
	}
}

func (c cast) resume(t *testing.T, n *rig) {
	back := func(token string) *player { return n.join(t, fmt.Sprintf(`{"op":"hello","token":%q}`, token)) }
	for _, token := range c.Playing {
		if got := parse(t, back(token).heard.await(t, `"ev":"matched"`)).Match; got != c.Match {
			t.Errorf("resumed match %s, want %s", got, c.Match)
		}
	}
	back(c.Waiting).heard.await(t, `"ticket":2`)
	n.want(t, `{"op":"get","name":"shared.motd"}`, `"héllo"`)
	n.want(t, addOne, "2")
}

func makeFixture(t *testing.T, fixture string) {
	data := t.TempDir()
	n := start(t, alone(data))
	n.want(t, `{"op":"set","name":"shared.motd","value":"héllo"}`, "")
	n.want(t, addOne, "1")
	a, b := n.join(t, queue), n.join(t, queue)
	pair(t, a, b)
	waiting := n.join(t, queue)
	waiting.heard.await(t, `"ev":"queued"`)
	token := func(p *player) string { return parse(t, p.heard.await(t, "welcome")).Token }
	text, err := json.Marshal(cast{parse(t, a.heard.await(t, `"ev":"matched"`)).Match, [2]string{token(a), token(b)}, token(waiting)})
	check(t, err)
	store, err := backup.Save(t.Context(), n.Messaging(), filepath.Join(data, "duovar.bak"))
	check(t, err)
	for v := range store.All() {
		if v.Expires != 0 {
			t.Fatalf("%s would expire, and the fixture with it", v.Name)
		}
	}
	n.Stop()

	check(t, os.WriteFile(filepath.Join(data, "cast.json"), text, 0o600))
	for _, name := range []string{"admin.nk", "watch.nk", "lock"} {
		check(t, os.Remove(filepath.Join(data, name)))
	}
	check(t, os.CopyFS(fixture, os.DirFS(data)))
}
