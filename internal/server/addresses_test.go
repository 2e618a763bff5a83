package server

import (
	"net"
	"testing"

	"github.com/duovar/duovar/internal/web"
)

func TestAddressesCanBeOpenedAsPrinted(t *testing.T) {
	domain := Config{Certificates: web.Certificates{Domains: []string{"play.duovar.test"}}}
	for want, got := range map[string]Addresses{
		"ws://127.0.0.1:7420":    addresses(Config{}, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7420}, false, ""),
		"wss://[::1]:7420":       addresses(Config{}, &net.TCPAddr{IP: net.IPv6loopback, Port: 7420}, true, ""),
		"ws://localhost:7420":    addresses(Config{}, &net.TCPAddr{IP: net.IPv6unspecified, Port: 7420}, false, ""),
		"wss://play.duovar.test": addresses(domain, &net.TCPAddr{IP: net.IPv6unspecified, Port: 443}, true, ""),
	} {
		if got.WebSocket != want {
			t.Errorf("got %s, want %s", got.WebSocket, want)
		}
	}
}
