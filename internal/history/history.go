// Package history keeps match events in a JetStream stream, for back ends that were not listening.
// Events are committed to the owner's outbox with the match itself, and copied from there.
// Back ends read through a node, so they need no rights over JetStream, where the log is too.
package history

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/settings"
)

// Stream is where the history is in JetStream.
const Stream = "DUOVAR_HISTORY"

const (
	subjectPrefix = link.Root + ".history."
	// idHeader is not Nats-Msg-Id, whose window is too short for an outage and whose refusals vary with the replicas.
	idHeader       = "Duovar-Event"
	requestTimeout = 2 * time.Second
)

// History is a node's access to the stream. It is safe for concurrent use.
type History struct {
	js        jetstream.JetStream
	messaging *nats.Conn
	settings  *settings.Settings
	config    jetstream.StreamConfig
	logger    *slog.Logger
}

// New touches nothing: the stream is made only if a game asks for it.
func New(b *broker.Broker, s *settings.Settings, logger *slog.Logger) *History {
	js, _ := jetstream.New(b.Storage, jetstream.WithDefaultTimeout(requestTimeout)) // only a bad option fails
	return &History{js: js, messaging: b.Messaging, settings: s, logger: logger, config: jetstream.StreamConfig{
		Name:        Stream,
		Description: "duovar's match events",
		Subjects:    []string{subjectPrefix + "*"},
		Storage:     jetstream.FileStorage,
		Replicas:    b.Replicas,
		MaxAge:      s.Limits.HistoryAge,
		MaxBytes:    int64(cmp.Or(s.Limits.HistoryBytes, -1)),
		DenyDelete:  true,
	}}
}

func subject(game string) string { return subjectPrefix + wire.EscapeToken(game) }
