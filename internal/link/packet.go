// Package link holds what gateways and the owner say to each other over NATS.
// Any packet may be lost; docs/architecture.md explains how each loss is repaired.
package link

import "time"

// Packet is a NATS message, kept apart from any connection so that the simulator can carry it too.
type Packet struct {
	Subject string
	// Reply is where a Call wants its answer.
	Reply string
	Data  []byte
}

// The subjects. No user of the embedded server may touch those under Root.
const (
	Root = "_duovar"
	// OwnerSubject takes Intents.
	OwnerSubject = Root + ".owner"
	// CallSubject takes Calls.
	CallSubject = Root + ".call"
	// EveryGatewaySubject takes the Mail with which a new owner announces itself.
	EveryGatewaySubject = Root + ".gateways"
)

// GatewaySubject takes the Mail for one run of one gateway.
func GatewaySubject(gateway string) string { return Root + ".gateway." + gateway }

const (
	// PingInterval is the longest that a running gateway goes without sending Intents, empty or not.
	PingInterval = 250 * time.Millisecond
	// Lease is how long the owner waits for a silent gateway before its players are offline.
	Lease = 2 * time.Second
	// PacketBytes is the size at which a packet is closed. With its last item it stays under NATS's default 1 MiB.
	PacketBytes = 256 << 10
)

// Audience knows which subjects have subscribers, so that nothing is announced to nobody. Nil knows nothing.
type Audience func(subject string) bool

// MayHear reports whether a subject may have a subscriber.
func (a Audience) MayHear(subject string) bool { return a == nil || a(subject) }
