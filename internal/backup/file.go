package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/journal"
)

// Save fetches a backup from the owner, checks it, and only then puts it at path, for its owner alone to read.
func Save(ctx context.Context, conn *nats.Conn, path string) (*cloudvar.Store, error) {
	if !replaceable(path) {
		return nil, fmt.Errorf("%s exists and is not a backup: choose another name", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return nil, fmt.Errorf("cannot write in the folder of %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	if err := fetch(ctx, conn, file); err != nil {
		return nil, err
	}
	store, err := read(file.Name())
	if err != nil {
		return nil, err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	return store, os.Rename(file.Name(), path)
}

// replaceable reports whether path names nothing, an empty file or an older backup.
func replaceable(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err != nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return info.Size() == 0 || journal.IsBackup(file)
}

func fetch(ctx context.Context, conn *nats.Conn, out io.Writer) error {
	pieces, err := conn.SubscribeSync(replyPrefix + uuid.NewString())
	if err != nil {
		return err
	}
	defer func() { _ = pieces.Unsubscribe() }()
	if err := errors.Join(conn.PublishRequest(Subject, pieces.Subject, nil), conn.Flush(), conn.LastError()); err != nil {
		return fmt.Errorf("cannot ask for a backup, which needs an admin's credentials: %w", err)
	}
	for {
		piece, err := next(ctx, pieces)
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return errors.New("no duovar is running on this NATS server: start one and try again")
		case err != nil:
			return fmt.Errorf("the server stopped sending; try again: %w", err)
		case piece.Header.Get(errorHeader) != "":
			return errors.New(piece.Header.Get(errorHeader))
		case len(piece.Data) == 0:
			return nil
		}
		if _, err := out.Write(piece.Data); err != nil {
			return err
		}
		if err := piece.Respond(nil); err != nil {
			return err
		}
	}
}

// Restore checks the backup at path, then saves it in a data folder or cluster that holds nothing.
func Restore(ctx context.Context, path string, target broker.Config) (*cloudvar.Store, error) {
	store, err := read(path)
	if err != nil {
		return nil, err
	}
	target.NoListen = true
	b, err := broker.Open(target)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	// A new log is what a restore expects, and no cause for a warning.
	j, err := journal.Open(ctx, b, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	err = j.Restore(ctx, store)
	if errors.Is(err, journal.ErrNotEmpty) {
		return nil, fmt.Errorf("%w, which a restore never overwrites: choose an empty data folder, or a cluster without the stream %s", err, journal.Stream)
	}
	return store, err
}

func read(path string) (*cloudvar.Store, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	store, err := journal.ReadBackup(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return store, nil
}
