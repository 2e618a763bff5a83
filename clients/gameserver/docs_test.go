package gameserver_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/natstest"
	"github.com/duovar/duovar/test/docs"
)

// like matches a line of the manual, in which … is anything and M any match.
func like(line string) *regexp.Regexp {
	return regexp.MustCompile(strings.NewReplacer("…", ".+", `"M"`, `"([\w-]+)"`).Replace(regexp.QuoteMeta(line)))
}

// test/js/handoff.test.js runs the manual's player against the example server.
func TestTheManual(t *testing.T) {
	r := start(t)
	example := func(language string) string { return docs.Examples(t, "handoff.md", language)[0] }
	shipped, err := os.ReadFile("example/duovar.yaml")
	r.check(err)
	if strings.TrimSpace(string(shipped)) != example("yaml") {
		t.Error("the manual shows other settings than the example has")
	}
	r.game = "auction"
	r.Restart(duovartest.Settings(string(shipped)))
	admin := r.connect(r.AdminKey)
	orders, err := admin.SubscribeSync("duovar-admin.auction.server.east")
	r.check(err)
	r.queue()
	r.queue()

	var match string
	var answer *nats.Msg
	for line := range strings.SplitSeq(example("text"), "\n") {
		switch kind, text := line[0], line[2:]; kind {
		case '>':
			answer, err = admin.RequestWithContext(r.ctx, "duovar-admin.auction.request", []byte(strings.ReplaceAll(text, `"M"`, `"`+match+`"`)))
			r.check(err)
		case '<':
			if !like(text).Match(answer.Data) {
				t.Fatalf("got %s, want %s", answer.Data, text)
			}
		case '!':
			var found [][]byte
			for found == nil { // past any repeats
				order, err := orders.NextMsgWithContext(r.ctx)
				r.check(err)
				found = like(text).FindSubmatch(order.Data)
			}
			match = string(found[1])
		}
	}

	if _, err := exec.LookPath("nats"); err != nil && os.Getenv("CI") == "" {
		t.Skip("the nats command is not on PATH; make test installs it")
	}
	folder := t.TempDir()
	r.check(os.Symlink(r.Data, filepath.Join(folder, "duovar-data")))
	natstest.Await(t, "nats to print the history", func() bool {
		cmd := exec.CommandContext(r.ctx, "sh", "-c", example("sh"))
		cmd.Dir, cmd.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "NATS_URL=" + r.NATSURL}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(errors.Join(err, errors.New(string(output))))
		}
		return like(example("json")).Match(output)
	})
}
