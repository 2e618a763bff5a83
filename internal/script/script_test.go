package script_test

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/duovar/duovar/internal/script"
	"github.com/duovar/duovar/internal/settings"
)

func play(t *testing.T, text string, options script.Options) *script.Result {
	t.Helper()
	s, err := script.Parse("t.duo", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s.Run(t.Context(), options)
}

func TestFaultyLines(t *testing.T) {
	for line, want := range map[string]string{
		"ann qeues":                          `"qeues" is not a player (ann, bob), nor something that players do`,
		"zed queues":                         `"zed" is not a player (ann, bob)`,
		"ann, zed queue":                     `"zed" is not a player`,
		"ann kicks zed":                      "zed is not a player",
		"ann gets message from=zed":          "zed is not a player",
		"var player.zed.beat is 0":           "zed is not a player",
		"ann":                                "the line ends before",
		"ann gets":                           "name the event",
		"ann gets no":                        "name the event",
		"ann gets no ofer":                   `"ofer" is not an event`,
		"ann gets queued tiket=0":            "the fields are: ticket, ahead",
		"ann gets queued ticket=first":       "wrong type",
		"ann gets queued ticket = 0":         "without spaces",
		"ann gets queued ahead<few":          "needs a number",
		"ann never gets ended reason=gone":   "reason is one of",
		"ann gets no offer within 1s":        "one word too many",
		"ann queues vaule=blitz":             "does not exist",
		"ann queues size>2":                  "only an expectation can",
		"ann hides now":                      "one word too many",
		"ann sends":                          "send needs: data",
		"ann sends {move: e4":                "no partner",
		"ann sends “e4”":                     "not a quotation mark",
		"ann sends \"caf\xe9\"":              "UTF-8",
		"wait 5":                             "is not a time",
		"ann gets offer within 2 seconds":    `"2 seconds" is not a time`,
		"var online is 1 within 2 s":         `"2 s" is not a time`,
		"var queue.default.lenght is absent": "no variable can be named",
		"var match.m1.handshake is absent":   "no variable can be named",
		"ann never gets var name=onlin":      "no variable can be named",
		"wait -1s":                           "is not a time",
		"var online = 2":                     "var NAME is VALUE",
		"server explodes":                    "not something that a server does",
		"node 2 crashes":                     "there is no node 2",
		"queue default siez=3":               "siez",
		"queue default size=1":               "size",
		"gameserver east dies":               "no line before this one starts",
		"gameserver east starts many":        "starts [CAPACITY]",
		"\x1b[1mann queues":                  "control character",
		"players wait":                       "scripts use that word",
		"players ann":                        "named twice",
	} {
		_, err := script.Parse("t.duo", []byte("players ann, bob\n\n"+line+"\nvar online is absent\n"))
		if err == nil || !strings.HasPrefix(err.Error(), "t.duo:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant t.duo:3: …%s…", line, err, want)
		}
	}
}

func TestScriptMustExpectSomething(t *testing.T) {
	for text, want := range map[string]string{"": "t.duo:1: ", "players ann\nann queues\nwait 1s\n\n": "t.duo:3: "} {
		if _, err := script.Parse("t.duo", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want+"the script ends without expecting") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestEachKindOfExpectationCanFail(t *testing.T) {
	for steps, want := range map[string]string{
		"ann gets matched":                               "expected: ann gets matched\nactual:   ann got nothing new",
		"bob sends 1\nann gets message data=2":           "ann got message from=1 seq=1 data=1",
		"bob sends {a: 1}\nann gets message data={a: 0}": "data={a: 1}",
		"bob sends 1\nann gets message from=ann":         "expected: ann gets message from=ann",
		"bob sends 1\nann gets message seq>1":            "seq>1",
		"bob sends 1\nann gets no message":               "expected: ann gets no message\nactual:   ann got message",
		"ann never gets offer":                           "ann got offer match=M1",
		"var online is 3":                                "expected: online is 3\nactual:   online is 2",
		"var online is absent":                           "online is 2",
		"var shared.x is null":                           "shared.x is absent",
		"var match.M2.handshake is absent":               "no player has heard of M2",
		"ann answers":                                    "has an offer to answer",
		"ann begins":                                     `no error, or a line "ann gets error"`,
		"ann freezes\nann leaves":                        "ann is frozen",
		"bob freezes\nann gets ended within 9s":          "ann gets ended within 9s",
		"bob sends 1\nbob sends 2\nann gets message data=2\nann gets message data=1": "ann got nothing new",
	} {
		text := "players ann, bob\nann, bob pair\n" + steps
		lines := strings.Split(text, "\n")
		at := fmt.Sprintf("t.duo:%d: %s\n", len(lines), lines[len(lines)-1])
		result := play(t, text, script.Options{})
		if !result.Failed() {
			t.Errorf("%q passed", steps)
			continue
		}
		for _, part := range []string{at, want, "> queue  (line 2)", "match.M1.handshake is ready"} {
			if !strings.Contains(result.Report(), part) {
				t.Errorf("the report of %q lacks %q:\n%s", steps, part, result.Report())
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := read(t, scenario("messages"))
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	want := mustPass(t, play(t, clean, script.Options{})).Timeline()
	for name, text := range map[string]string{
		"CRLF": windows, "BOM": "\ufeff" + windows, "UTF-16": utf16, "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"indented": strings.ReplaceAll(clean, "\n", " \n\t"), "no last newline": strings.TrimSpace(clean),
		"no-break spaces": strings.NewReplacer("ann ", "ann\u00a0", ": ", ":\u00a0").Replace(clean),
	} {
		if got := mustPass(t, play(t, text, script.Options{})).Timeline(); strings.ReplaceAll(got, "\u00a0", " ") != want {
			t.Errorf("%s gives another run:\n%s", name, got)
		}
	}
}

func TestScriptsSettingsLieOverTheFile(t *testing.T) {
	base, err := settings.Parse("s.yaml", []byte("games: {chess: {queues: {a: {size: 3}, b: {size: 4}}}}"))
	if err != nil {
		t.Fatal(err)
	}
	mustPass(t, play(t, "queue b size=5\nplayers ann\nann queues a\nann gets queued size=3\nann queues b\nann gets queued size=5",
		script.Options{Game: "chess", Settings: base}))
}

func TestAScriptThatDeclaresQueuesKeepsToThem(t *testing.T) {
	for _, line := range []string{
		"ann, bob pair rankd", "ann, bob pair", "ann creates rankd", "var queue.rankd.length is absent", "ann requests queue queue=rankd",
	} {
		result := play(t, "queue ranked size=3\nplayers ann, bob\n"+line+"\nann never gets error", script.Options{})
		if !result.Failed() || !strings.HasPrefix(result.Report(), "t.duo:3: ") || !strings.Contains(result.Report(), "those declared (ranked)") {
			t.Errorf("%s: %v", line, result.Err)
		}
	}
	mustPass(t, play(t, "queue ranked size=3\nqueue default\nplayers ann, bob\nann, bob pair", script.Options{}))
	mustPass(t, play(t, "players ann, bob\nann, bob pair any", script.Options{}))
}

func TestDiagramKeepsTextAsText(t *testing.T) {
	result := mustPass(t, play(t, "players end, bob\nend, bob pair\nend sends \"<b>;#\"\nbob gets message", script.Options{}))
	if want := `P1->>S: send "#60;b#62;#59;#35;"`; !strings.Contains(result.Diagram(), want) {
		t.Errorf("no %s in:\n%s", want, result.Diagram())
	}
}

func TestJUnit(t *testing.T) {
	text, err := script.JUnit([]*script.Result{
		play(t, "var online is absent", script.Options{}),
		play(t, `var online is "<1>"`, script.Options{}),
		script.RunFile(t.Context(), "missing.duo", script.Options{}),
	})
	var suite struct {
		Tests    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Reports  []string `xml:"testcase>failure"`
	}
	if err = errors.Join(err, xml.Unmarshal(text, &suite)); err != nil {
		t.Fatal(err)
	}
	if suite.Tests != 3 || suite.Failures != 2 || !strings.Contains(suite.Reports[0], `expected: online is "<1>"`) {
		t.Errorf("got %s", text)
	}
}

// FuzzScript also runs what parses, since that feeds the real gateway and owner with odd stories.
func FuzzScript(f *testing.F) {
	for _, name := range []string{"pairing", "lockstep", "lobby", "variables", "owner-dies"} {
		f.Add(read(f, scenario(name)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := script.Parse("t.duo", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "t.duo:") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if result := s.Run(ctx, script.Options{}); result.Failed() && !strings.HasPrefix(result.Report(), "t.duo:") {
			t.Errorf("the report names no file: %s", result.Report())
		} else if !strings.HasPrefix(result.Diagram(), "sequenceDiagram\n") {
			t.Error("there is no diagram")
		}
	})
}
