//go:build linux

package faults

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/duovar/duovar/internal/cluster"
	"github.com/duovar/duovar/internal/natstest"
)

// patience bounds what must happen in the end. It says nothing of how fast that should be.
const patience = time.Minute

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// process is a duovar command through all its runs. Its log is shown if the test fails.
type process struct {
	t    *testing.T
	name string
	args []string
	log  *os.File
	cmd  *exec.Cmd
	// address is where players connect, unless it is a NATS server.
	address string
}

func launch(t *testing.T, name string, args ...string) *process {
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	check(t, err)
	p := &process{t: t, name: name, args: args, log: log}
	p.start()
	t.Cleanup(func() {
		p.kill()
		text, _ := os.ReadFile(log.Name())
		if bytes.Contains(text, []byte("DATA RACE")) || bytes.Contains(text, []byte("panic:")) {
			t.Errorf("%s raced or panicked", name)
		}
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, text[max(0, len(text)-8000):])
		}
		_ = log.Close()
	})
	return p
}

// serve starts a node, on a port that stays free while it is down.
func serve(t *testing.T, name string, flags ...string) *process {
	addresses, err := cluster.FreeAddresses(1)
	check(t, err)
	p := launch(t, name, append([]string{"serve", "--listen", addresses[0]}, flags...)...)
	p.address = addresses[0]
	return p
}

// serveAlone returns a single server that is ready for players, and its data folder.
func serveAlone(t *testing.T, flags ...string) (*process, string) {
	data := t.TempDir()
	p := serve(t, "server", append(flags, "--data", data, "--nats-listen", "127.0.0.1:0")...)
	p.awaitReady()
	return p, data
}

func (p *process) url() string { return "ws://" + p.address }

func (p *process) start() {
	p.cmd = exec.Command(program, p.args...)
	p.cmd.Stderr = p.log
	// A developer's own DUOVAR_ variables could point a test at a real server.
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DUOVAR_") })
	p.cmd.Env = append(p.cmd.Env, "GORACE=atexit_sleep_ms=0")
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(p.t, p.cmd.Start())
}

func (p *process) awaitReady() {
	p.t.Helper()
	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	natstest.Await(p.t, p.name+" to be ready", func() bool {
		response, err := client.Get("http://" + p.address + "/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// restart starts a node that has ended, and waits until it serves.
func (p *process) restart() {
	p.t.Helper()
	p.start()
	p.awaitReady()
}

func (p *process) kill() { _, _ = p.cmd.Process.Kill(), p.cmd.Wait() }

// stop requires an orderly end.
func (p *process) stop() {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	check(p.t, p.cmd.Wait())
}

func (p *process) freeze() { check(p.t, p.cmd.Process.Signal(syscall.SIGSTOP)) }
func (p *process) thaw()   { check(p.t, p.cmd.Process.Signal(syscall.SIGCONT)) }
