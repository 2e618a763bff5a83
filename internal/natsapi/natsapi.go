// Package natsapi is the way in for NATS clients, as docs/nats.md describes it: requests about
// variables go to the owner, and bots get gateway sessions. NATS's permissions decide who is an admin.
package natsapi

import (
	"errors"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
)

const (
	// QueueGroup makes one node take each request.
	QueueGroup = "duovar"
	// longestInbox keeps an answer's subject far from the line length at which NATS drops a connection.
	longestInbox = 2048
	// What requests may occupy while they wait for this node. More are dropped.
	waitingRequests, waitingBytes = 16 << 10, 16 << 20
)

// ServeRequests passes requests to the owner, which answers the requester directly, for as long as conn
// is open. While ready is false they are refused, so that nobody waits for an owner who is not there.
func ServeRequests(conn *nats.Conn, ready func() bool) error {
	return errors.Join(
		serve(conn, wire.PublicRoot+".*.read", func(m *nats.Msg) { forward(conn, m, false, ready()) }),
		serve(conn, wire.PrivateRoot+".*.request", func(m *nats.Msg) { forward(conn, m, true, ready()) }),
	)
}

// serve gives handle this node's share of a subject's answerable requests, one at a time.
func serve(conn *nats.Conn, subject string, handle nats.MsgHandler) error {
	subscription, err := conn.QueueSubscribe(subject, QueueGroup, func(m *nats.Msg) {
		if Answerable(m) {
			handle(m)
		}
	})
	if err != nil {
		return err
	}
	return errors.Join(subscription.SetPendingLimits(waitingRequests, waitingBytes), conn.Flush())
}

// forward ignores failures to publish: a lost request times out, as it would anywhere in NATS.
func forward(conn *nats.Conn, m *nats.Msg, admin, ready bool) {
	game, refusal := gameOf(m.Subject)
	switch {
	case refusal != nil:
	case len(m.Data) > wire.MaxFrame:
		_ = m.Respond(wire.Encode(errTooLarge))
		return
	case !ready:
		refusal = wire.Errorf(wire.CodeUnavailable, "the store is not answering; nothing was changed, so ask again in a moment")
	default:
		_ = conn.PublishRequest(link.CallSubject, m.Reply, link.Encode(&link.Call{Game: game, Admin: admin, Request: m.Data}))
		return
	}
	var request wire.Request
	_ = request.Parse(m.Data)
	refusal.ID = request.ID
	_ = m.Respond(wire.Encode(refusal))
}

// Answerable admits only inboxes: a requester can name any subject for the answer, even one that it may not publish to.
func Answerable(m *nats.Msg) bool {
	return strings.HasPrefix(m.Reply, nats.InboxPrefix) && len(m.Reply) <= longestInbox
}

var errTooLarge = wire.Errorf(wire.CodeTooLarge, "a request may have at most %d bytes; split the data", wire.MaxFrame)

// gameOf returns the game that a subject's second token names. It must be spelled the one right way,
// or a permission that denies one game's subjects could be walked around.
func gameOf(subject string) (string, *wire.Error) {
	token := strings.Split(subject, ".")[1]
	game, err := wire.UnescapeToken(token)
	if err != nil || wire.EscapeToken(game) != token {
		return "", wire.Errorf(wire.CodeBadName, "in a subject, write a game's spaces, dots, *, > and %% as %%XX in capitals, and nothing else")
	}
	return game, wire.CheckGame(game)
}
