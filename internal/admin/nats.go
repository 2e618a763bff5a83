package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/natsapi"
	"github.com/duovar/duovar/internal/node"
)

const (
	// dashboardHeader, on an answer from wire.AdminSubject, is the address of the answering node's dashboard.
	dashboardHeader = "Duovar-Dashboard"
	// patience outlasts a node's own wait for the owner.
	patience = 12 * time.Second
)

// Serve answers on wire.AdminSubject until the node stops. httpURL is where the node's pages are.
func Serve(n *node.Node, httpURL string) error {
	conn := n.Messaging()
	_, err := conn.QueueSubscribe(wire.AdminSubject, natsapi.QueueGroup, func(m *nats.Msg) {
		if !natsapi.Answerable(m) {
			return
		}
		answer, err := n.Call(context.Background(), &link.Call{Admin: true, Request: m.Data})
		if err == nil { // otherwise the outcome is unknown, and a timeout says just that
			_ = m.RespondMsg(&nats.Msg{Data: answer, Header: nats.Header{dashboardHeader: {httpURL + Path}}})
		}
	})
	return errors.Join(err, conn.Flush())
}

// Answer is what Ask returns. Dashboard comes only with an answer about the whole server.
type Answer struct {
	wire.AdminOK
	Dashboard string `json:"-"`
}

// Ask makes a request, about a game or with none about the server, on an admin's connection. A refusal is a *wire.Error.
func Ask(ctx context.Context, conn *nats.Conn, game string, request wire.AdminRequest) (*Answer, error) {
	subject := wire.AdminSubject
	if game != "" {
		subject = wire.Subject(wire.PrivateRoot, game, "request")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, err := conn.RequestWithContext(ctx, subject, wire.Marshal(&request))
	if err != nil {
		return nil, fmt.Errorf("no answer (check that duovar is running, and that this NATS user is an admin): %w", errors.Join(err, conn.LastError()))
	}
	event, _ := wire.Decode(m.Data)
	if refusal, refused := event.(*wire.Error); refused {
		return nil, refusal
	}
	answer := &Answer{Dashboard: m.Header.Get(dashboardHeader)}
	return answer, wire.Unmarshal(m.Data, answer)
}
