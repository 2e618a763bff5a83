package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/test/docs"
)

// importing returns the command that imports a folder "saved" with these files.
func importing(t *testing.T, url string, files map[string]string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := duovar(t, append([]string{"import", "saved/", "--url", url}, args...)...)
	folder := filepath.Join(cmd.Dir, "saved")
	succeed(t, os.Mkdir(folder, 0o700))
	for name, content := range files {
		succeed(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return cmd
}

func expectStored(t *testing.T, url, game, want string) {
	t.Helper()
	output, err := duovar(t, "var", "list", game, "shared.", "--json", "--url", url).Output()
	got := regexp.MustCompile(`\{"name":"shared\.|,"rev":\d+}|","value"`).ReplaceAllString(string(output), "")
	if err != nil || got != want {
		t.Errorf("%s holds %.300q (%v), want %q", game, got, err, want)
	}
}

func TestImportTakesEachFileWholeOrNamesItsFault(t *testing.T) {
	example := docs.Examples(t, "scratch-protocol.md", "json")[0]
	url := duovartest.Start(t).URL
	files := map[string]string{"1.json": "{\"☁ good\": 1,\n\"☁ bad\": true}", "2.json": example}
	expectExit(t, importing(t, url, files), 1, `1.json:2: "☁ bad": true is no cloud value`)
	expectStored(t, url, "1", "")
	expectStored(t, url, "2", "☁ high score:\"00420\"\n☁ plays:17\n")
	expectExit(t, importing(t, url, map[string]string{"2.json": example}), 0, "0 stored, 2 already there")

	files = map[string]string{"2.json": `{"☁ big": 12345678901234567890.10, "☁ plays": 18}`}
	expectExit(t, importing(t, url, files), 1, `"☁ plays" is 17 on the server and 18 here; pass --overwrite`)
	expectExit(t, importing(t, url, files, "--overwrite"), 0, "2 stored")
	expectStored(t, url, "2", "☁ big:12345678901234567890.10\n☁ high score:\"00420\"\n☁ plays:18\n")
}

func TestImportUndoesALargeFileThatIsRefusedPartWay(t *testing.T) {
	server := duovartest.Start(t, duovartest.Settings(`games: {"1": {protected: ["shared.☁ last"]}}`))
	expectExit(t, importing(t, server.URL, map[string]string{"1.json": `{"☁ 0": 5}`}), 0, "1 stored")
	var content strings.Builder
	for i := range 150 {
		fmt.Fprintf(&content, `"☁ %d": "%0*d",`, i, 100_000/(i*i+1), i)
	}
	files := map[string]string{"1.json": "{" + content.String() + `"☁ last": 1}`}
	expectExit(t, importing(t, server.URL, files, "--overwrite"), 1, "forbidden")
	expectStored(t, server.URL, "1", "☁ 0:5\n")
	expectExit(t, importing(t, server.NATSURL, files, "--overwrite", "--nkey", server.AdminKey), 0, "151 stored")
}
