// Package cluster runs three NATS servers and some duovar nodes on this machine, each as a
// child process that can be killed, for trying and testing.
package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// ServerCommand is the hidden subcommand of `duovar cluster` that calls RunServer.
const ServerCommand = "nats-server"

// Config describes a cluster.
type Config struct {
	// Program is the duovar binary.
	Program string
	// Folder takes the servers' storage and every process's log.
	Folder string
	Nodes  int
	// ServeFlags are added to each node's command line.
	ServeFlags []string
}

// Process is one member of the cluster.
type Process struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
	// URL is nats:// for a server and ws:// for a node. It stays the same through restarts.
	URL string `json:"url"`
	Log string `json:"log"`
}

// Cluster is a running cluster, as it was at its start.
type Cluster struct {
	// NATSURL names all the servers.
	NATSURL string    `json:"nats"`
	Folder  string    `json:"data"`
	Servers []Process `json:"servers"`
	Nodes   []Process `json:"nodes"`

	config         Config
	servers, nodes []*child
}

// Start returns once every node can serve players. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	if config.Nodes < 0 {
		return nil, fmt.Errorf("the number of nodes must be 0 or more, not %d", config.Nodes)
	}
	c := &Cluster{Folder: config.Folder, Nodes: []Process{}, config: config}
	if err := c.start(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	if err := os.MkdirAll(c.Folder, 0o700); err != nil {
		return err
	}
	servers, err := PlanServers(c.Folder)
	if err != nil {
		return err
	}
	var urls []string
	for _, server := range servers {
		file := filepath.Join(c.Folder, server.Name+".conf")
		if err := os.WriteFile(file, []byte(server.Config), 0o600); err != nil {
			return err
		}
		child, err := c.launch(server.Name, server.URL, "cluster", ServerCommand, file)
		if err != nil {
			return err
		}
		c.servers, c.Servers, urls = append(c.servers, child), append(c.Servers, child.Process), append(urls, server.URL)
	}
	c.NATSURL = strings.Join(urls, ",")
	if err := awaitAll(ctx, c.servers, accepts); err != nil {
		return err
	}

	addresses, err := FreeAddresses(c.config.Nodes)
	if err != nil {
		return err
	}
	for i, address := range addresses {
		args := append([]string{"serve", "--listen", address, "--nats-url", c.NATSURL}, c.config.ServeFlags...)
		child, err := c.launch(fmt.Sprintf("node-%d", i+1), "ws://"+address, args...)
		if err != nil {
			return err
		}
		c.nodes, c.Nodes = append(c.nodes, child), append(c.Nodes, child.Process)
	}
	return awaitAll(ctx, c.nodes, healthy)
}

func (c *Cluster) launch(name, url string, args ...string) (*child, error) {
	started := &child{
		Process: Process{Name: name, URL: url, Log: filepath.Join(c.Folder, name+".log")},
		program: c.config.Program, args: args, stopping: make(chan struct{}),
	}
	return started, started.start()
}

// Supervise starts each process again when it has been down for pause, unless that is 0. In the background
// it tells changed when one has ended, with PID 0, and when it is back.
func (c *Cluster) Supervise(pause time.Duration, changed func(Process)) {
	for _, child := range slices.Concat(c.servers, c.nodes) {
		child.supervise(pause, changed)
	}
}

// Stop ends the nodes, which then can still save, and after them the servers.
func (c *Cluster) Stop() {
	for _, children := range [][]*child{c.nodes, c.servers} {
		var stopped sync.WaitGroup
		for _, child := range children {
			stopped.Go(child.stop)
		}
		stopped.Wait()
	}
}
