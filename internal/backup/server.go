// Package backup carries a copy of the store from the owner to a file, and from a file into an empty log.
package backup

import (
	"bufio"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/journal"
)

const (
	// Subject takes requests for a backup. It has too few tokens to be any game's.
	Subject = wire.PrivateRoot + ".backup"
	// A backup holds the signing key, so it goes only to subjects that start thus, which only admins can read.
	replyPrefix = Subject + "-"

	// The owner sends a piece, and the next when the receiver asks for more. An empty piece is the last.
	pieceBytes = 512 << 10
	moreSuffix = "-more"
	// pieceTimeout is how long either side waits for the other.
	pieceTimeout = 10 * time.Second
	// errorHeader says why there will be no backup.
	errorHeader = "Duovar-Error"
	maxAtOnce   = 4
)

// Server sends backups in the background.
type Server struct {
	conn    *nats.Conn
	slots   chan struct{}
	sending sync.WaitGroup
}

// NewServer returns a Server that sends on conn.
func NewServer(conn *nats.Conn) *Server {
	return &Server{conn: conn, slots: make(chan struct{}, maxAtOnce)}
}

// Serve answers a request on Subject with store as it is now. It returns at once, and gives up when ctx ends.
func (s *Server) Serve(ctx context.Context, request *nats.Msg, store *cloudvar.Store) {
	if !strings.HasPrefix(request.Reply, replyPrefix) {
		return
	}
	select {
	case s.slots <- struct{}{}:
	default:
		_ = request.RespondMsg(&nats.Msg{Header: nats.Header{errorHeader: {"too many backups are under way"}}})
		return
	}
	frozen := store.Clone()
	s.sending.Go(func() {
		defer func() { <-s.slots }()
		// The receiver notices any failure, as silence.
		_ = s.send(ctx, request.Reply, frozen)
	})
}

// Wait returns when no backup is under way.
func (s *Server) Wait() { s.sending.Wait() }

func (s *Server) send(ctx context.Context, subject string, store *cloudvar.Store) error {
	more, err := s.conn.SubscribeSync(subject + moreSuffix)
	if err != nil {
		return err
	}
	defer func() { _ = more.Unsubscribe() }()
	out := bufio.NewWriterSize(pieceWriter(func(piece []byte) error {
		if err := s.conn.PublishRequest(subject, more.Subject, piece); err != nil {
			return err
		}
		_, err := next(ctx, more)
		return err
	}), pieceBytes)
	if err := journal.WriteBackup(out, store); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return s.conn.Publish(subject, nil)
}

// pieceWriter is an io.Writer. No write is much over pieceBytes, as no record is.
type pieceWriter func(piece []byte) error

func (w pieceWriter) Write(piece []byte) (int, error) { return len(piece), w(piece) }

func next(ctx context.Context, subscription *nats.Subscription) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, pieceTimeout)
	defer cancel()
	return subscription.NextMsgWithContext(ctx)
}
