package saved

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/duovar/duovar/clients/wire"
)

const sample = "{\n\t\"☁ b\": \"007\",\n\t\"\\u2601 a\": 12345678901234567890.50\n}\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for form, content := range map[string]string{
		"plain": sample, "BOM": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": wide,
	} {
		variables, err := parse("1.json", []byte(content))
		want := `[{"name":"shared.☁ b","value":"007"},{"name":"shared.☁ a","value":12345678901234567890.50}]`
		if got := wire.MarshalString(variables); err != nil || got != want {
			t.Errorf("%s: got %s, %v", form, got, err)
		}
	}
}

func TestFileFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		``:                            `1.json:1: the file must hold one JSON object`,
		`[1]`:                         `1.json:1: the file must hold one JSON object`,
		"{}\n{}":                      `1.json:2: the file must hold one JSON object`,
		"{\"☁ a\": 1,\n":              `not valid JSON`,
		"{\"☁ a\": 1,\n\"☁ a\": 2}":   `1.json:2: "☁ a" is given twice`,
		"{\n\"\xe9\": 1}":             `1.json:2: not valid JSON in UTF-8: invalid UTF-8`,
		"{\"☁ a\": 1,\n\"score\": 2}": `1.json:2: "score": a cloud variable's name starts with`,
		"{\"☁ a\": null,\n\"☁ b\": \"hello\"}": `1.json:2: "☁ b": "hello" is no cloud value`,
		`{"☁ pair.join": 1}`:                   `are for pairing`,
	} {
		if _, err := parse("1.json", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestFilesOfAFolder(t *testing.T) {
	folder := t.TempDir()
	if _, err := Files(folder); err == nil {
		t.Error("an empty folder was accepted")
	}
	for _, name := range []string{"my.game.JSON", "._1.json", "notes.txt"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("{}"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, err := Files(folder)
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	if saved, err := Read(files[0]); err != nil || saved.Game != "my.game" {
		t.Error(saved, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, content []byte) {
		variables, err := parse("1.json", content)
		for _, v := range variables {
			if err == nil && (wire.CheckName(v.Name) != nil || !json.Valid(v.Value)) {
				t.Errorf("accepted %q = %s", v.Name, v.Value)
			}
		}
	})
}
