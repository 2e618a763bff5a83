package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

const serverCount = 3

// serverConfig has the settings that docs/cluster.md asks for.
const serverConfig = `server_name: %q
listen: %q
jetstream {
  store_dir: %q
  sync_interval: always
}
cluster {
  name: duovar
  listen: %q
  routes: ["nats://%s"]
}
`

// Server is the plan for one NATS server.
type Server struct {
	Name, URL string
	// Config is the text of its configuration file.
	Config string
}

// PlanServers lays out a JetStream cluster on loopback, with its storage under folder.
func PlanServers(folder string) ([]Server, error) {
	addresses, err := FreeAddresses(2 * serverCount)
	if err != nil {
		return nil, err
	}
	clients, routes := addresses[:serverCount], addresses[serverCount:]
	var servers []Server
	for i, client := range clients {
		name := fmt.Sprintf("nats-%d", i+1)
		config := fmt.Sprintf(serverConfig, name, client, filepath.Join(folder, name), routes[i], strings.Join(routes, `", "nats://`))
		servers = append(servers, Server{Name: name, URL: "nats://" + client, Config: config})
	}
	return servers, nil
}

// FreeAddresses picks ports below those that systems hand out for port 0, so that
// nothing is given one of them before its server starts or while it is down.
func FreeAddresses(count int) ([]string, error) {
	const lowest, span = 20_000, 12_000
	var free []string
	for range span {
		if len(free) == count {
			return free, nil
		}
		address := fmt.Sprintf("127.0.0.1:%d", lowest+rand.N(span))
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil && !slices.Contains(free, address) {
			free = append(free, address)
		}
	}
	return nil, errors.New("cannot find free ports on 127.0.0.1")
}

// RunServer is a NATS server with the given configuration file, until ctx ends.
func RunServer(ctx context.Context, configFile string) error {
	options, err := server.ProcessConfigFile(configFile)
	if err != nil {
		return err
	}
	options.NoSigs, options.Logtime = true, true
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	<-ctx.Done()
	s.Shutdown()
	s.WaitForShutdown()
	return nil
}
