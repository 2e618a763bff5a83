package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/duovar/duovar/internal/bench"
)

// contender is a server in the comparison.
type contender struct {
	name string
	// start returns a server that is ready for one run.
	start func(context.Context, bench.Workload) (running, error)
}

type running struct {
	target bench.Target
	pid    int
	stop   func()
}

// lab is where the servers are built and run.
type lab struct {
	// source is this folder, and temp a temporary one.
	source, temp string
	serverCore   string
}

func newLab(ctx context.Context, serverCore string) (*lab, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("run this from duovar's source folder: %w", err)
	}
	temp, err := os.MkdirTemp("", "duovar-compare-")
	return &lab{filepath.Join(strings.TrimSpace(string(root)), "compare"), temp, serverCore}, err
}

func (l *lab) tool(ctx context.Context, name string, args ...string) error {
	command := exec.CommandContext(ctx, name, args...)
	command.Dir = l.source
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// pin keeps every thread of a process on some cores.
func (l *lab) pin(ctx context.Context, pid int, cores string) error {
	return l.tool(ctx, "taskset", "--all-tasks", "--cpu-list", "--pid", cores, strconv.Itoa(pid))
}

func (l *lab) duovar(ctx context.Context, text bool) (contender, error) {
	binary := filepath.Join(l.temp, "duovar")
	return contender{"duovar", func(ctx context.Context, w bench.Workload) (running, error) {
		data, err := os.MkdirTemp(l.temp, "data-")
		if err != nil {
			return running{}, err
		}
		return l.launch(ctx, func(url string) bench.Target {
			if w.Scratch {
				return bench.Scratch{URL: url}
			}
			return bench.Duovar{URL: url, Game: "bench", Text: text}
		}, binary, "serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--data", data, "--config", "limits.yaml", "--json")
	}}, l.tool(ctx, "go", "build", "-o", binary, "../cmd/duovar")
}

// colyseus runs on the Node that package.json names, since it needs a newer one than duovar's tests do.
func (l *lab) colyseus(ctx context.Context) (contender, error) {
	return contender{"Colyseus", func(ctx context.Context, _ bench.Workload) (running, error) {
		return l.launch(ctx, func(url string) bench.Target { return colyseus{url} }, "node_modules/.bin/node", "colyseus.js")
	}}, l.tool(ctx, "npm", "ci", "--no-audit", "--no-fund")
}

// launch starts a server that prints its address as a line of JSON.
func (l *lab) launch(ctx context.Context, target func(url string) bench.Target, program ...string) (running, error) {
	command := exec.CommandContext(ctx, "taskset", append([]string{"--cpu-list", l.serverCore}, program...)...)
	command.Dir, command.Stderr = l.source, os.Stderr
	command.Env = append(os.Environ(), "NODE_ENV=production")
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return running{}, err
	}
	stop := func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	var address struct{ WS string }
	for lines := bufio.NewScanner(output); address.WS == "" && lines.Scan(); {
		_ = json.Unmarshal(lines.Bytes(), &address)
	}
	if address.WS == "" {
		stop()
		return running{}, errors.New(program[0] + " stopped without printing its address")
	}
	go func() { _, _ = io.Copy(os.Stderr, output) }()
	return running{target(address.WS), command.Process.Pid, stop}, nil
}
