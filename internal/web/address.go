package web

import (
	"net/netip"
	"slices"
	"strings"
)

// forwardedClient returns the last hop that is not a trusted proxy. Anything before it is the client's own invention.
func forwardedClient(peer netip.Addr, forwardedFor []string, proxies []netip.Prefix) netip.Addr {
	for _, hop := range slices.Backward(strings.Split(strings.Join(forwardedFor, ","), ",")) {
		next := parseAddress(strings.TrimSpace(hop))
		if !next.IsValid() || !within(peer, proxies) {
			break
		}
		peer = next
	}
	return peer
}

// parseAddress reads an IP address, with or without a port. Anything else gives the zero Addr.
func parseAddress(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(text)
	}
	return address.Unmap().WithZone("")
}

func within(address netip.Addr, networks []netip.Prefix) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

// household is what limits count by: an IPv4 address, or the /64 that one IPv6 subscriber can roam in.
func household(address netip.Addr) netip.Addr {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}
