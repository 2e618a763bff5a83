//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/spf13/pflag"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/server"
	"github.com/duovar/duovar/test/docs"
)

// follow starts a command, and returns a function that reads its output up to a pattern's first group.
func follow(t *testing.T, cmd *exec.Cmd) func(pattern string) string {
	t.Helper()
	output, input, err := os.Pipe()
	succeed(t, err)
	defer input.Close()
	cmd.Stdout, cmd.Stderr = input, input
	succeed(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Wait(), output.Close() })
	_ = output.SetReadDeadline(time.Now().Add(time.Minute))
	lines := bufio.NewScanner(output)
	return func(pattern string) string {
		t.Helper()
		for lines.Scan() {
			t.Log(lines.Text())
			if found := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); found != nil {
				return found[1]
			}
		}
		t.Fatalf("%q never printed %s (%v)", cmd.Args, pattern, lines.Err())
		return ""
	}
}

// joinLine returns a player who has been welcomed.
func joinLine(t *testing.T, url string) *websocket.Conn {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url+"/v1/chess", nil)
	succeed(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	_ = conn.Write(t.Context(), websocket.MessageText, []byte(`{"op":"queue"}`))
	if _, frame, err := conn.Read(t.Context()); !bytes.Contains(frame, []byte("welcome")) {
		t.Fatalf("heard %s (%v)", frame, err)
	}
	return conn
}

func TestTheBannersNATSCommandWorksAsPrinted(t *testing.T) {
	need(t, "nats") // make test installs it
	banner := follow(t, serveOnFreePorts(t, "--data", "it's (my) data"))
	url := banner(`WebSocket +(ws://\S+)/v1/GAME`)
	sub := exec.CommandContext(t.Context(), "sh", "-c", "exec "+banner(`Watch +(nats sub .*)`))
	sub.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()} // without the developer's NATS contexts
	joinLine(t, url)
	follow(t, sub)(`Received on "(duovar\.chess\..*)"`) // a game in use publishes its position regularly
}

func TestSIGTERMStopsInGoodOrderAndInSilence(t *testing.T) {
	cmd := serveOnFreePorts(t, "--temp", "--json")
	var log bytes.Buffer
	cmd.Stderr = &log
	output := startWithOutput(t, cmd)
	_ = output.(*os.File).SetReadDeadline(time.Now().Add(time.Minute))
	var addresses server.Addresses
	succeed(t, json.NewDecoder(output).Decode(&addresses))
	conn := joinLine(t, addresses.WebSocket)

	err := cmd.Process.Signal(syscall.SIGTERM)
	for err == nil {
		_, _, err = conn.Read(t.Context())
	}
	if websocket.CloseStatus(err) != wire.CloseRestart {
		t.Errorf("the player heard %v", err)
	}
	if err := cmd.Wait(); err != nil || log.Len() > 0 {
		t.Errorf("exit: %v; log:\n%s", err, &log)
	}
	if _, err := os.Stat(addresses.Data); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the temporary folder is still there (%v)", err)
	}
}

func TestFlagsComeFromTheEnvironment(t *testing.T) {
	data := t.TempDir()
	cmd := serveOnFreePorts(t)
	cmd.Env = append(cmd.Env, "DUOVAR_JSON=true", "DUOVAR_DATA="+data, "DUOVAR_NATS_LISTEN=overruled")
	if got := follow(t, cmd)(`"data":"(.*)"`); got != data {
		t.Errorf("the data is in %s", got)
	}

	cmd = serveOnFreePorts(t)
	cmd.Env = append(cmd.Env, "DUOVAR_NATS_REPLICAS=few")
	expectExit(t, cmd, 1, `DUOVAR_NATS_REPLICAS: invalid argument "few"`)
}

func TestServeRefusesBadFlags(t *testing.T) {
	for flags, words := range map[string]string{
		"--temp --data d":  "cannot go with --data",
		"--nats-creds c":   "--nats-url",
		"--log-level loud": "debug, info, warn or error",
		"--log-format xml": "text or json",
		"--config c.yaml":  "no settings file c.yaml",
		"--tls-cert c.pem": "--tls-key",
	} {
		expectExit(t, serveOnFreePorts(t, strings.Fields(flags)...), 1, words)
	}
}

func TestTheManualHasEveryFlagOfServe(t *testing.T) {
	manual := docs.Page(t, "settings.md")
	serve, _, _ := root.Find([]string{"serve"})
	serve.Flags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(manual, "`--"+flag.Name+"`") {
			t.Errorf("--%s is missing", flag.Name)
		}
	})
}
