// These tests check what holds for every page. Examples of one feature are run by that feature's tests.

package docs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/test/docs"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// find returns the first group of each match in a page.
func find(t *testing.T, page, pattern string) (found []string) {
	text, err := os.ReadFile(page)
	check(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	return found
}

func pages(t *testing.T) []string {
	found, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	return append(found, "../../README.md")
}

func TestLinksLeadSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, page := range pages(t) {
		for _, link := range find(t, page, `\]\(([^):]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			_, err := os.Stat(target)
			found := err == nil && anchor == ""
			if err == nil && anchor != "" {
				for _, heading := range find(t, target, `(?m)^#+ (.*)`) {
					found = found || strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
				}
			}
			if !found {
				t.Errorf("%s links to %s", page, link)
			}
		}
	}
}

func TestMatchmakingSettingsAreValid(t *testing.T) {
	s, err := settings.Parse("matchmaking.md", []byte(docs.Examples(t, "matchmaking.md", "yaml")[0]))
	check(t, err)
	if s.Queue("arena", "party").MinSize != 3 || s.Queue("arena", "ranked").Rating.Max != 500 {
		t.Errorf("read as %+v", s.Games)
	}
}

// The page shows one side. Each event must arrive in its order, with at least the fields shown.
func TestTheWebSocketTranscript(t *testing.T) {
	url := duovartest.Start(t).URL + "/v1/chess"
	dial := func() *websocket.Conn {
		conn, _, err := websocket.Dial(t.Context(), url, nil)
		check(t, err)
		t.Cleanup(func() { _ = conn.CloseNow() })
		return conn
	}
	player, opponent, match := dial(), dial(), ""
	send := func(conn *websocket.Conn, frame string) {
		check(t, conn.Write(t.Context(), websocket.MessageText, []byte(strings.ReplaceAll(frame, `"M"`, `"`+match+`"`))))
	}
	opponentsCue := map[any]string{"queued": `{"op":"queue"}`, "offer": `{"op":"ready","match":"M"}`, "beat": `{"op":"send","data":{"move":"e5"}}`}
	for _, line := range find(t, "../../docs/websocket.md", `(?m)^([<>] \{.*)`) {
		if line[0] == '>' {
			send(player, line[2:])
			continue
		}
		var shown, got map[string]any
		check(t, json.Unmarshal([]byte(line[2:]), &shown))
		for got["ev"] != shown["ev"] {
			_, frame, err := player.Read(t.Context())
			check(t, err)
			clear(got)
			check(t, json.Unmarshal(frame, &got))
		}
		for field := range shown {
			if _, ok := got[field]; !ok {
				t.Errorf("%v lacks %s", got, field)
			}
		}
		if id, ok := got["match"].(string); ok {
			match = id
		}
		if frame, ok := opponentsCue[got["ev"]]; ok {
			send(opponent, frame)
		}
	}
}
