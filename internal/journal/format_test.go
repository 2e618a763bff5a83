package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/duovar/duovar/cloudvar"
)

func checksummed(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(data), crc32.Checksum(data, castagnoli))
}

// tape is a log in memory, with the state that must be recovered from each of its lengths.
type tape struct {
	writer
	records [][]byte
	states  []*cloudvar.Store
	saved   *cloudvar.Store
}

// add writes an entry, whose last record makes after the saved state.
func (p *tape) add(k kind, body []byte, after *cloudvar.Store) {
	_ = p.write(k, body, func(_ uint64, data []byte) error {
		p.records, p.states = append(p.records, slices.Clone(data)), append(p.states, p.saved)
		return nil
	})
	p.saved, p.states[len(p.states)-1] = after, after
}

func (p *tape) commit(random *rand.Rand) {
	store := p.saved.Clone()
	for range random.IntN(6) {
		game, name := fmt.Sprint(random.IntN(2)), fmt.Sprint(random.IntN(4))
		if random.IntN(4) == 0 {
			store.Delete(game, name)
		} else {
			store.SetUntil(game, name, strings.Repeat("x", 1+random.IntN(300_000)), random.Int64N(2))
		}
	}
	var l list
	l.reset(store.Rev())
	for _, v := range store.TakeChanges() {
		l.add(v)
	}
	p.add(kindCommit, l.bytes, store)
}

// A kill can end the log after any record, and interrupt a purge after any record before a complete snapshot.
func TestEveryStateThatAKillCanLeaveIsRecovered(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	p := &tape{writer: writer{epoch: 1}, saved: cloudvar.New()}
	p.add(kindEpoch, nil, p.saved)
	purgeable := map[int]int{} // from a length of the log on, so many of its records
	for round := range 4 {
		p.commit(random)
		p.commit(random)
		begin, dies := len(p.records), round == 1
		p.add(kindBegin, nil, p.saved)
		_ = writeSnapshot(p.saved, func(k kind, body []byte) error {
			if p.commit(random); k == kindEnd && dies {
				return errors.New("killed")
			}
			p.add(k, body, p.saved)
			return nil
		})
		if !dies {
			purgeable[len(p.records)] = begin
			continue
		}
		// The owner dies in the middle of a commit, too.
		p.add(kindCommit, make([]byte, partBytes+1), p.saved)
		p.seq, p.epoch, p.records, p.states = p.seq-1, 2, p.records[:p.seq-1], p.states[:p.seq-1]
		p.add(kindEpoch, nil, p.saved)
	}

	for purged := range p.records {
		r, allowed := newReplay(), 0
		for i := purged; i < len(p.records); i++ {
			check(t, r.apply(uint64(i+1), p.records[i]))
			if allowed = max(allowed, purgeable[i+1]); r.store != nil {
				wantSame(t, r.store, p.states[i])
			} else if purged <= allowed {
				t.Fatalf("nothing was recovered from records %d to %d", purged+1, i+1)
			}
		}
	}
}

func sample() *cloudvar.Store {
	store := cloudvar.New()
	store.SetUntil("", "_key", `"k"`, 99)
	store.Set("chess", "shared.a", "1")
	store.Set("chess", "shared.a", "2")
	store.Set("go", "shared.b", "3")
	store.Delete("go", "shared.b")
	return store
}

func TestAnyDamageToABackupIsNoticed(t *testing.T) {
	var file bytes.Buffer
	check(t, WriteBackup(&file, sample()))
	good := file.Bytes()
	store, err := ReadBackup(bytes.NewReader(good))
	check(t, err)
	wantSame(t, store, sample())

	bad := [][]byte{append(slices.Clone(good), 0)}
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 2
		bad = append(bad, flipped, good[:i])
	}
	for _, data := range bad {
		if _, err := ReadBackup(bytes.NewReader(data)); err == nil || errors.Is(err, ErrNewer) {
			t.Fatalf("%q: %v", data, err)
		}
	}
}

func TestARestoreNeverOverwrites(t *testing.T) {
	b := connect(t, folder(t))
	j, err := Open(t.Context(), b, quiet)
	check(t, err)
	check(t, j.newLog(0, 0).write(t.Context(), kindBegin, nil))
	if _, err := load(t, b); err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Fatal(err)
	}
	check(t, j.Restore(t.Context(), sample()))
	for range 2 {
		if err := j.Restore(t.Context(), cloudvar.New()); !errors.Is(err, ErrNotEmpty) {
			t.Fatal(err)
		}
		wantSame(t, own(t, b).store, sample())
	}
}

func FuzzReadBackup(f *testing.F) {
	var file bytes.Buffer
	check(f, WriteBackup(&file, sample()))
	f.Add(file.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if store, err := ReadBackup(bytes.NewReader(data)); (store == nil) == (err == nil) {
			t.Fatalf("got %v and %v", store, err)
		}
	})
}

// FuzzRecord gets past the checksum, which FuzzReadBackup seldom does.
func FuzzRecord(f *testing.F) {
	var l list
	l.reset(9)
	for v := range sample().All() {
		l.add(v)
	}
	seed := record{kind: kindCommit, part: firstPart | lastPart, epoch: 1, seq: 1, body: l.bytes}.appendTo(nil)
	f.Add(seed[:len(seed)-checksumBytes])
	f.Fuzz(func(t *testing.T, data []byte) {
		p := newReplay()
		if err := p.apply(1, checksummed(data)); err != nil || p.store == nil {
			return
		}
		var file bytes.Buffer
		check(t, WriteBackup(&file, p.store))
		store, err := ReadBackup(&file)
		check(t, err)
		wantSame(t, store, p.store)
	})
}
