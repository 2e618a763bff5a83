package natsapi_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/natstest"
)

// The commands run in order, those that subscribe in the background. Each must print the JSON that follows it.
func TestTheNATSManual(t *testing.T) {
	if _, err := exec.LookPath("nats"); err != nil && os.Getenv("CI") == "" {
		t.Skip("the nats command is not on PATH; make test installs it")
	}
	server, folder := duovartest.Start(t), t.TempDir()
	check(t, os.Symlink(server.Data, filepath.Join(folder, "duovar-data")))
	admin := connect(t, server.NATSURL, server.AdminKey)
	prints := func(output string, line string) func() bool {
		return func() bool {
			text, _ := os.ReadFile(output)
			return like(line).Match(text)
		}
	}

	var output string
	awaited := map[string]func() bool{}
	for _, example := range examples(t, "nats.md") {
		switch example.language {
		case "text":
			expect(t, wire.VarSubject(wire.PublicRoot, "v1.0", "shared.☁ high score"), example.text)
		case "json":
			for line := range strings.SplitSeq(example.text, "\n") {
				awaited[line] = prints(output, line)
			}
		case "sh":
			file, err := os.CreateTemp(folder, "output")
			check(t, err)
			t.Cleanup(func() { _ = file.Close() })
			output = file.Name()
			cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec "+example.text)
			cmd.Dir, cmd.Stdout, cmd.Stderr = folder, file, file
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "NATS_URL=" + server.NATSURL}
			if !strings.Contains(example.text, " subscribe ") {
				check(t, cmd.Run())
			} else {
				check(t, cmd.Start())
				t.Cleanup(func() { _ = cmd.Wait() })
				awaitSubscription(t, admin, example.text, func(line string) bool { return prints(output, line)() })
			}
			if strings.HasSuffix(example.text, `'{"op":"queue"}'`) {
				natstest.Await(t, "the bot is in line", func() bool {
					return strings.Contains(ask(t, admin, read, `{"op":"get","name":"queue.default.length"}`), `"value":1,`)
				})
			}
		}
	}

	a, b := newBot(t, admin, "a"), newBot(t, admin, "b")
	natstest.Await(t, "the manual's bot has left", func() bool {
		return strings.Contains(ask(t, admin, read, `{"op":"get","name":"online"}`), `"value":0,`)
	})
	pair(a, b)
	a.send(`{"op":"leave"}`)
	for line, printed := range awaited {
		natstest.Await(t, "nats prints "+line, printed)
	}
}

// awaitSubscription publishes to a command's subject until the command shows it.
func awaitSubscription(t *testing.T, admin interface{ Publish(string, []byte) error }, command string, printed func(line string) bool) {
	words := strings.Fields(command)
	subject := strings.NewReplacer("'", "", ">", "probe", "*", "probe").Replace(words[len(words)-1])
	natstest.Await(t, command, func() bool {
		check(t, admin.Publish(subject, []byte("probe")))
		return printed("probe")
	})
}

func TestTheVariablesManual(t *testing.T) {
	var settings string
	var transcript []string
	for _, example := range examples(t, "variables.md") {
		if example.language == "yaml" {
			settings = example.text
		} else {
			transcript = append(transcript, strings.Split(example.text, "\n")...)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn := dial(t, duovartest.Start(t, duovartest.Settings(settings)).URL)
	for _, line := range transcript {
		if frame, sent := strings.CutPrefix(line, "> "); sent {
			check(t, conn.Write(ctx, websocket.MessageText, []byte(frame)))
			continue
		}
		frame, err := answer(ctx, conn)
		check(t, err)
		expect(t, string(frame), strings.TrimPrefix(line, "< "))
	}
}
