package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute
	// stopTimeout is how long a process has to stop by itself.
	stopTimeout  = 5 * time.Second
	pollInterval = 50 * time.Millisecond
	// logTail is how much of a log explains a failed start, in bytes.
	logTail = 2000
)

// child is a process through all its runs.
type child struct {
	Process
	program string
	args    []string

	running  *os.Process
	ended    chan struct{}
	stopping chan struct{}
	watching sync.WaitGroup
}

func (c *child) start() error {
	log, err := os.OpenFile(c.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(c.program, c.args...)
	command.Stdout, command.Stderr = log, log
	// The environment's flags were meant for this command, not for its children.
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "DUOVAR_") })
	command.SysProcAttr = tiedToParent()
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	c.running, c.PID, c.ended = command.Process, command.Process.Pid, ended
	go func() {
		_ = command.Wait() // its log says why
		close(ended)
	}()
	return nil
}

func (c *child) supervise(pause time.Duration, changed func(Process)) {
	c.watching.Go(func() {
		for {
			select {
			case <-c.ended:
			case <-c.stopping:
				return
			}
			c.PID = 0
			if changed(c.Process); pause == 0 {
				return
			}
			select {
			case <-time.After(pause):
			case <-c.stopping:
				return
			}
			if c.start() == nil {
				changed(c.Process)
			}
		}
	})
}

func (c *child) stop() {
	close(c.stopping)
	c.watching.Wait()
	if c.running.Signal(syscall.SIGTERM) == nil {
		select {
		case <-c.ended:
		case <-time.After(stopTimeout):
		}
	}
	_ = c.running.Kill() // which fails if it has ended
	<-c.ended
}

// awaitAll waits until ready holds for each child's HOST:PORT.
func awaitAll(ctx context.Context, children []*child, ready func(address string) bool) error {
	timeout := time.After(startTimeout)
	for _, c := range children {
		for _, address, _ := strings.Cut(c.URL, "://"); !ready(address); {
			select {
			case <-time.After(pollInterval):
				continue
			case <-c.ended:
			case <-ctx.Done():
				return fmt.Errorf("waiting for %s: %w", c.Name, ctx.Err())
			case <-timeout:
			}
			log, _ := os.ReadFile(c.Log)
			return fmt.Errorf("%s did not start. Its log ends:\n%s", c.Name, log[max(0, len(log)-logTail):])
		}
	}
	return nil
}

func accepts(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

func healthy(address string) bool {
	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + address + "/healthz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
