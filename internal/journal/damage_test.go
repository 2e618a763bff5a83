package journal

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/broker"
)

const (
	streamFolder = "jetstream/STORAGE/streams/" + Stream
	block        = streamFolder + "/msgs/1.blk"
	index        = streamFolder + "/msgs/index.db"
)

func edit(change func([]byte) []byte) func(string) error {
	return func(data string) error {
		bytes, err := os.ReadFile(filepath.Join(data, block))
		return errors.Join(err, os.WriteFile(filepath.Join(data, block), change(bytes), 0o600))
	}
}

func remove(names ...string) func(string) error {
	return func(data string) (err error) {
		for _, name := range names {
			err = errors.Join(err, os.RemoveAll(filepath.Join(data, name)))
		}
		return err
	}
}

func TestADamagedFolderIsRefused(t *testing.T) {
	config := folder(t)
	b := connect(t, config)
	o := own(t, b)
	for i := range 20 {
		o.save(fmt.Sprint(i), strings.Repeat("x", 500))
	}
	b.Close()

	for name, damage := range map[string]func(data string) error{
		"no storage":         remove("jetstream"),
		"only the keys":      remove("jetstream", "last-record"),
		"no stream settings": remove(streamFolder + "/meta.inf"),
		"no block":           remove(block),
		"an empty block":     edit(func([]byte) []byte { return nil }),
		"half a block":       edit(func(b []byte) []byte { return b[:len(b)/2] }),
		"one byte short":     edit(func(b []byte) []byte { return b[:len(b)-1] }),
		"an early bit":       edit(func(b []byte) []byte { b[60] ^= 1; return b }),
		"a middle bit":       edit(func(b []byte) []byte { b[len(b)/2] ^= 1; return b }),
		"a late bit":         edit(func(b []byte) []byte { b[len(b)-50] ^= 1; return b }),
		"zeros":              edit(func(b []byte) []byte { clear(b[4096:8192]); return b }),
	} {
		// JetStream writes its index on an orderly stop, and so has none after a kill.
		for stop, prepare := range map[string]func(string) error{"a stop": remove(), "a kill": remove(index)} {
			t.Run(name+" after "+stop, func(t *testing.T) {
				copied := folder(t)
				check(t, os.CopyFS(copied.Data, os.DirFS(config.Data)))
				check(t, errors.Join(prepare(copied.Data), damage(copied.Data)))
				for range 2 {
					b := connect(t, copied)
					if _, err := load(t, b); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "duovar restore") {
						t.Fatal(err)
					}
					b.Close()
				}
			})
		}
	}
}

func TestAStreamLostUnderItsOwnerStopsCommits(t *testing.T) {
	b := connect(t, folder(t))
	o := own(t, b)
	js, err := jetstream.New(b.Storage)
	check(t, err)
	check(t, js.DeleteStream(t.Context(), Stream))
	if err := o.commit(); !errors.Is(err, ErrDamaged) {
		t.Fatal(err)
	}
	_, err = js.CreateStream(t.Context(), streamConfig(1))
	check(t, err)
	if err := o.journal.put(t.Context(), 2, nil); !errors.Is(err, ErrDamaged) {
		t.Fatal("in a stream that was made again:", err)
	}
}

func TestAPurgedStreamIsNotAnEmptyStore(t *testing.T) {
	for _, upTo := range []uint64{2, 0} {
		b := connect(t, folder(t))
		o := own(t, b)
		o.save("a", "1")
		check(t, o.journal.purge(upTo))
		if _, err := load(t, b); !errors.Is(err, ErrDamaged) {
			t.Errorf("purged up to %d: %v", upTo, err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	b := connect(t, folder(t))
	check(t, own(t, b).journal.put(t.Context(), 2, checksummed([]byte{Version + 1, 0xff})))
	if _, err := load(t, b); !errors.Is(err, ErrNewer) {
		t.Fatal(err)
	}
}

// fill commits until it is refused, and returns what was acknowledged.
func fill(t *testing.T, config broker.Config) *cloudvar.Store {
	b := connect(t, config)
	defer b.Close()
	o := own(t, b)
	for i := range 1000 {
		acknowledged := o.store.Clone()
		o.store.Set("game", fmt.Sprint(i), strings.Repeat("x", 20_000))
		if err := o.commit(); errors.Is(err, ErrRefused) {
			t.Log(err)
			return acknowledged
		} else {
			check(t, err)
		}
	}
	t.Fatal("it never became full")
	return nil
}

func TestAFullStoreLosesNothing(t *testing.T) {
	config := folder(t)
	config.MaxStore = 1 << 20
	acknowledged := fill(t, config)
	config.MaxStore = 0
	wantSaved(t, connect(t, config), acknowledged)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	config := folder(t)
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", config.Data).CombinedOutput(); err != nil {
		t.Skipf("SKIPPED: a real full disk needs the right to mount a tmpfs: %s", out)
	}
	t.Cleanup(func() { check(t, exec.Command("umount", config.Data).Run()) })
	acknowledged := fill(t, config)

	// A start before there is room must not be taken for damage, nor cause any.
	b := connect(t, config)
	r, err := load(t, b)
	if err == nil {
		wantSame(t, r.Store(), acknowledged)
	} else if !errors.Is(err, ErrRefused) {
		t.Error(err)
	}
	b.Close()

	check(t, exec.Command("mount", "-o", "remount,size=8m", config.Data).Run())
	wantSaved(t, connect(t, config), acknowledged)
}
