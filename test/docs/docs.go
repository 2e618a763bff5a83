// Package docs reads the manual for the tests that run its examples. They must run two folders below the root.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// Page returns the text of a page, such as "go.md".
func Page(t testing.TB, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Examples returns a page's blocks in one language, without their last newline. It fails the test if there is none.
func Examples(t testing.TB, page, language string) (blocks []string) {
	t.Helper()
	for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)\n```").FindAllStringSubmatch(Page(t, page), -1) {
		blocks = append(blocks, found[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no example in %s", page, language)
	}
	return blocks
}
