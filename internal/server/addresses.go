package server

import (
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/broker"
)

// Addresses say how to reach a server.
type Addresses struct {
	HTTP      string `json:"http"`
	WebSocket string `json:"ws"`
	NATS      string `json:"nats"`
	Data      string `json:"data"`
	// Network holds HTTP's equivalents for other machines, if the server listens on every interface.
	Network []string `json:"-"`
	// Watch is a shell command that prints everything public as it happens.
	Watch string `json:"-"`
}

func addresses(config Config, bound *net.TCPAddr, secure bool, natsURL string) Addresses {
	link := func(host string) string {
		u := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(bound.Port))}
		if secure {
			u.Scheme, u.Host = "https", strings.TrimSuffix(u.Host, ":443")
		}
		return u.String()
	}
	a := Addresses{NATS: natsURL, Data: config.Data, Watch: watchCommand(config, natsURL)}
	switch domains := config.Certificates.Domains; {
	case len(domains) > 0:
		a.HTTP = link(domains[0])
	case bound.IP.IsUnspecified():
		a.HTTP = link("localhost")
		own, _ := net.InterfaceAddrs()
		for _, address := range own {
			if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
				a.Network = append(a.Network, link(network.IP.String()))
			}
		}
	default:
		a.HTTP = link(bound.IP.String())
	}
	a.WebSocket = "ws" + strings.TrimPrefix(a.HTTP, "http")
	return a
}

func watchCommand(config Config, natsURL string) string {
	user := config.NATS
	if user.URL == "" {
		user = broker.Remote{NKey: filepath.Join(config.Data, broker.WatchKey)}
	}
	command := "nats sub " + quote(wire.PublicRoot+".>")
	for _, flag := range [][2]string{
		{"server", natsURL}, {"nkey", user.NKey}, {"creds", user.Creds}, {"tlsca", user.CA}, {"tlscert", user.Cert}, {"tlskey", user.Key},
	} {
		if flag[1] != "" {
			command += " --" + flag[0] + " " + quote(flag[1])
		}
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

// quote makes text one word of this system's shell.
func quote(text string) string {
	switch {
	case plainWord.MatchString(text):
		return text
	case runtime.GOOS == "windows":
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
