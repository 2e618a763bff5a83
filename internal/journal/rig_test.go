package journal

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/broker"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folder(t testing.TB) broker.Config { return broker.Config{Data: t.TempDir(), NoListen: true} }

func connect(t testing.TB, config broker.Config) *broker.Broker {
	t.Helper()
	config.Logger = quiet
	b, err := broker.Open(config)
	check(t, err)
	t.Cleanup(b.Close)
	return b
}

func load(t testing.TB, b *broker.Broker) (*Reader, error) {
	j, err := Open(t.Context(), b, quiet)
	if err != nil {
		return nil, err
	}
	r := j.Reader()
	return r, r.CatchUp(t.Context())
}

// owned is a log and the store that it saves.
type owned struct {
	*Log
	store *cloudvar.Store
	t     testing.TB
}

func own(t testing.TB, b *broker.Broker) owned {
	t.Helper()
	r, err := load(t, b)
	check(t, err)
	l, err := r.TakeOver(t.Context())
	check(t, err)
	t.Cleanup(l.Close)
	return owned{l, r.Store(), t}
}

func (o owned) commit() error { return o.Commit(o.t.Context(), o.store.TakeChanges(), o.store.Rev()) }

func (o owned) save(name, value string) {
	o.t.Helper()
	o.store.Set("game", name, value)
	check(o.t, o.commit())
}

// tidy gives Compact the chance that it gets after a quiet spell, and waits for the snapshot.
func (o owned) tidy() {
	o.t.Helper()
	check(o.t, o.Compact(o.t.Context(), o.store, time.Now()))
	check(o.t, o.Compact(o.t.Context(), o.store, o.lastSnapshot.Add(tidyInterval)))
	o.background.Wait()
}

func (o owned) state() (first, last, bytes uint64) {
	o.t.Helper()
	info, err := o.journal.info()
	check(o.t, err)
	return info.State.FirstSeq, info.State.LastSeq, info.State.Bytes
}

func wantSame(t testing.TB, got, want *cloudvar.Store) {
	t.Helper()
	if got.Rev() != want.Rev() || !slices.Equal(slices.Collect(got.All()), slices.Collect(want.All())) {
		t.Fatalf("got %d variables at revision %d, which differ from the %d at revision %d", got.Len(), got.Rev(), want.Len(), want.Rev())
	}
}

func wantSaved(t testing.TB, b *broker.Broker, want *cloudvar.Store) {
	t.Helper()
	r, err := load(t, b)
	check(t, err)
	wantSame(t, r.Store(), want)
}
