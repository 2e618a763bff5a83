package natsapi

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/history"
)

// ServeHistory answers admins' requests for past match events, one at a time, for as long as conn is open.
func ServeHistory(conn *nats.Conn, past *history.History) error {
	return serve(conn, wire.PrivateRoot+".*.history", func(m *nats.Msg) {
		if game, refusal := gameOf(m.Subject); refusal != nil {
			_ = m.Respond(wire.Encode(refusal))
		} else {
			_ = m.Respond(wire.Encode(past.Read(context.Background(), game, m.Data)))
		}
	})
}
