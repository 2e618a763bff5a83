//go:build linux

package main

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/internal/bench"
)

const (
	game = "speed"
	// loadLimits are the two that any load test lifts.
	loadLimits = "limits:\n  messages_per_second: 0\n  connections_per_address: 0\n"
)

var (
	source, temp, program string
	// children are the processes that are running.
	children sync.WaitGroup
)

// prepare builds duovar, and makes a certificate that this process and its children trust.
func prepare(ctx context.Context) {
	for _, variable := range os.Environ() {
		// A developer's own settings could point a command at a real server.
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "DUOVAR_") {
			check(os.Unsetenv(name))
		}
	}
	source = strings.TrimSpace(string(must(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output())))
	program = filepath.Join(temp, "duovar")
	check(execute(ctx, "go", "build", "-o", program, source+"/cmd/duovar"))

	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	claims := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(0, 0, 7)}
	claims.Subject.CommonName, claims.NotBefore = game, time.Now()
	signed := must(x509.CreateCertificate(rand.Reader, claims, claims, key.Public(), key))
	certificate := write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})))
	check(os.Setenv("SSL_CERT_FILE", certificate))
	check(os.Setenv("NODE_EXTRA_CA_CERTS", certificate))
}

func write(name, text string) (path string) {
	path = filepath.Join(temp, name)
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func execute(ctx context.Context, line ...string) error {
	if output, err := exec.CommandContext(ctx, line[0], line[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", line[1], err, output[max(0, len(output)-400):])
	}
	return nil
}

// child is a process that prints lines of JSON.
type child struct {
	*exec.Cmd
	lines *bufio.Reader
}

// launch starts a process that is killed when ctx ends.
func launch(ctx context.Context, line ...string) child {
	command := exec.Command(line[0], line[1:]...)
	command.Stderr, command.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output := must(command.StdoutPipe())
	check(command.Start())
	children.Go(func() {
		<-ctx.Done()
		_, _ = command.Process.Kill(), command.Wait()
	})
	return child{command, bufio.NewReader(output)}
}

func (c child) read(into any) {
	line, err := c.lines.ReadBytes('\n')
	if err != nil {
		check(fmt.Errorf("%s ended early: %w", filepath.Base(c.Path), err))
	}
	check(json.Unmarshal(line, into))
}

// server is a running `duovar serve`.
type server struct {
	HTTP, WS, NATS, Data string
	pid                  int
}

// setup describes a server. Without data it gets a new folder.
type setup struct {
	settings, data string
	tls            bool
	// under is a command that runs the server in the process that it was started as.
	under []string
}

func (u setup) start(ctx context.Context) server {
	if u.data == "" {
		u.data = must(os.MkdirTemp(temp, "data-"))
	}
	line := slices.Concat(u.under, []string{program, "serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--json", "--log-level", "error", "--data", u.data})
	if u.settings != "" {
		line = append(line, "--config", write("settings.yaml", u.settings))
	}
	if u.tls {
		line = append(line, "--tls-cert", temp+"/cert.pem", "--tls-key", temp+"/key.pem")
	}
	process := launch(ctx, line...)
	s := server{pid: process.Process.Pid}
	process.read(&s)
	return s
}

func (s server) players() bench.Duovar { return bench.Duovar{URL: s.WS, Game: game} }

func (s server) admin(ctx context.Context) *nats.Conn {
	conn := must(nats.Connect(s.NATS, s.adminKey(), nats.NoReconnect()))
	context.AfterFunc(ctx, conn.Close)
	return conn
}

func (s server) adminKey() nats.Option { return must(nats.NkeyOptionFromSeed(s.Data + "/admin.nk")) }

// memory is in MiB.
func (s server) memory() (now, peak float64) {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid)))
	return figure(status, "VmRSS:") / 1024, figure(status, "VmHWM:") / 1024
}

// disk is in MiB. Files may vanish while it looks.
func (s server) disk() (size float64) {
	_ = filepath.Walk(s.Data, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			size += float64(file.Size()) / (1 << 20)
		}
		return nil
	})
	return size
}

// figure returns the number on the line that starts with name.
func figure(text []byte, name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindSubmatch(text)
	if found == nil {
		check(fmt.Errorf("the server reports no %s", name))
	}
	return must(strconv.ParseFloat(string(found[1]), 64))
}
