package duovar_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duovar/duovar/test/docs"
)

const guideImports = `package main
import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	duovar "github.com/duovar/duovar/clients/go"
	"github.com/nats-io/nats.go"
)
`

// TestGuideRunsInAnotherModule also shows that the client can be imported from outside.
func TestGuideRunsInAnotherModule(t *testing.T) {
	r := start(t)
	repository, err := filepath.Abs("../..")
	r.ok(err)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(repository, name))
		r.ok(err)
		return string(text)
	}
	examples := docs.Examples(t, "go.md", "go")
	module := t.TempDir()
	for name, text := range map[string]string{
		// The repository's own requirements stand in for `go mod tidy`, which would use the network.
		"go.mod":        strings.Replace(read("go.mod"), "github.com/duovar/duovar", "game", 1),
		"go.sum":        read("go.sum"),
		"main.go":       strings.Replace(examples[0], "ws://localhost:7420", r.URL, 1),
		"guide.go":      guideImports + strings.Join(examples[1:], "\n"),
		"guide_test.go": read("clients/go/testdata/guide_test.go"),
	} {
		r.ok(os.WriteFile(filepath.Join(module, name), []byte(text), 0o600))
	}
	run := func(program string, args ...string) (string, error) {
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir, command.Stderr = module, t.Output()
		command.Env = append(os.Environ(), "GOWORK=off", "URL="+r.URL, "NATS_URL="+r.NATSURL, "ADMIN_KEY="+r.AdminKey)
		output, err := command.Output()
		return string(output), err
	}
	r.ok(second(run("go", "mod", "edit", "-require", "github.com/duovar/duovar@v0.0.0", "-replace", "github.com/duovar/duovar="+repository)))
	r.ok(second(run("go", "build")))

	play := func() (string, error) { return run(filepath.Join(module, "game")) }
	for _, wait := range []func() (string, error){later(play), later(play)} {
		output, err := wait()
		r.ok(err)
		equal(r, output, "the opponent played \"e4\"\n")
	}
	if output, err := run("go", "test", "-timeout", "1m"); err != nil {
		t.Fatal(output)
	}
}
