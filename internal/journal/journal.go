// Package journal saves a cloudvar.Store as a log of its changes in one JetStream stream.
// The log is also the fence between owners: each record is written at the sequence number
// that its writer expects, one at a time, so a replaced owner's next write fails.
//
// A Reader rebuilds the store and follows the log. Taking over turns it into a Log, which commits.
package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/link"
)

// Where the log is in JetStream.
const (
	Stream  = "DUOVAR"
	Subject = link.Root + ".log"
)

// openTimeout is how long Open waits for a cluster that is starting or electing.
const openTimeout = 40 * time.Second

// Journal is the stream. It serves one Reader or Log at a time.
type Journal struct {
	conn *nats.Conn
	// folder is nil unless the server is embedded.
	folder   *broker.Folder
	replicas int
	logger   *slog.Logger

	// The current trouble, if any: when JetStream began to refuse, when that or an outage was last logged,
	// and how many writes in a row it has dropped.
	refusedSince, quietSince time.Time
	ignored                  int
}

// Open finds the stream, or makes it if there has never been one.
func Open(ctx context.Context, b *broker.Broker, logger *slog.Logger) (*Journal, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	j := &Journal{conn: b.Storage, folder: b.Folder, logger: logger}
	js, err := jetstream.New(b.Storage, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	var found streamInfo
	err = j.retry(ctx, func() (err error) {
		found, err = j.info()
		if errors.Is(err, nats.ErrNoResponders) || hasCode(err, jetstream.JSErrCodeJetStreamNotEnabled, jetstream.JSErrCodeJetStreamNotEnabledForAccount) {
			return final{jetstream.ErrJetStreamNotEnabled}
		}
		if !hasCode(err, jetstream.JSErrCodeStreamNotFound) || j.marked() > 0 {
			return err
		}
		if !b.Embedded() {
			logger.Warn("this NATS cluster holds no duovar data: starting a new, empty log", "stream", Stream)
		}
		found.Config = streamConfig(b.Replicas)
		return j.create(js, found.Config)
	})
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		return nil, errors.New("the NATS server has no JetStream for this user: enable it on the server (nats-server -js) and for the account")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("JetStream does not answer: check that most of its servers are up, and that this user may use $JS.API.> and %s.>: %w", link.Root, err)
	}
	if err != nil {
		return nil, err
	}
	j.replicas = found.Config.Replicas
	return j, durable(found.Config, b.Replicas)
}

// unreachable is more records than a log can ever hold.
const unreachable = 1 << 52

func streamConfig(replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        Stream,
		Description: "duovar's variables",
		Subjects:    []string{Subject},
		Storage:     jetstream.FileStorage,
		Replicas:    replicas,
		Discard:     jetstream.DiscardNew,
		DenyDelete:  true,
		AllowDirect: true,
		// Any such limit halves the size of JetStream's blocks, the newest of which it holds in memory.
		MaxMsgsPerSubject: unreachable,
	}
}

func (j *Journal) create(js jetstream.JetStream, config jetstream.StreamConfig) error {
	_, err := js.CreateStream(context.Background(), config)
	if hasCode(err, codeNoPeers, codeNotClustered) {
		return fmt.Errorf("%d replicas need as many JetStream servers: add servers, or accept one copy with --nats-replicas 1: %w", config.Replicas, err)
	}
	return err
}

// durable refuses a stream that somebody has set up so that it could lose records.
func durable(config jetstream.StreamConfig, replicas int) error {
	var fault string
	switch {
	case config.Replicas < replicas:
		fault = fmt.Sprintf("has %d of %d replicas (or pass --nats-replicas %[1]d)", config.Replicas, replicas)
	case config.Storage != jetstream.FileStorage || config.PersistMode == jetstream.AsyncPersistMode:
		fault = "does not write to disk before it acknowledges"
	case config.Retention != jetstream.LimitsPolicy || config.MaxAge > 0 ||
		config.MaxMsgsPerSubject > 0 && config.MaxMsgsPerSubject < unreachable ||
		config.Discard == jetstream.DiscardOld && (config.MaxMsgs > 0 || config.MaxBytes > 0):
		fault = "discards old messages"
	case !config.AllowDirect || config.DenyPurge || len(config.Subjects) != 1 || config.Subjects[0] != Subject:
		fault = "must allow direct gets and purges, and take only the subject " + Subject
	default:
		return nil
	}
	return fmt.Errorf("the stream %s %s: change its settings with `nats stream edit`", Stream, fault)
}

// marked is the last record known, from outside the stream, to have been saved.
func (j *Journal) marked() uint64 {
	if j.folder == nil {
		return 0
	}
	return j.folder.Marked()
}
