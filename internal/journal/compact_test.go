package journal

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func diskUse(t *testing.T, folder string) (bytes int64) {
	check(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return nil
	}))
	return bytes
}

func TestDiskFollowsLiveData(t *testing.T) {
	config := folder(t)
	b := connect(t, config)
	o := own(t, b)
	behind, err := load(t, b)
	check(t, err)
	random, value, now := rand.New(rand.NewPCG(1, 2)), strings.Repeat("x", 10_000), time.Now()
	for range 600 {
		for range 10 {
			o.store.Set("game", fmt.Sprint(random.IntN(300)), value)
		}
		check(t, o.commit())
		check(t, o.Compact(t.Context(), o.store, now))
	}
	o.background.Wait()
	if first, _, bytes := o.state(); first == 1 || bytes > 2*busySlack {
		t.Errorf("while busy the log starts at %d and has %d bytes", first, bytes)
	}
	wantSaved(t, b, o.store)
	check(t, behind.CatchUp(t.Context()))
	wantSame(t, behind.Store(), o.store)

	o.store.DeleteAll("game", "")
	o.save("last", "1")
	o.tidy()
	if _, _, bytes := o.state(); bytes > 1000 || diskUse(t, config.Data) > 3<<20 {
		t.Errorf("once idle the log has %d bytes and the folder %d", bytes, diskUse(t, config.Data))
	}
	b.Close()
	wantSaved(t, connect(t, config), o.store)
}

func TestABigStoreIsNotRewrittenForSmallChanges(t *testing.T) {
	o := own(t, connect(t, folder(t)))
	for i := range 20_000 {
		o.store.Set("game", fmt.Sprint(i), strings.Repeat("x", 100))
	}
	for range 100 {
		o.save("counter", "1")
		o.tidy()
	}
	if first, _, _ := o.state(); first != 1 {
		t.Errorf("the log was compacted, and starts at %d", first)
	}
}

func TestUnsavedChangesStayOutOfSnapshots(t *testing.T) {
	b := connect(t, folder(t))
	o := own(t, b)
	o.save("a", strings.Repeat("x", 100_000))
	o.save("a", "1")
	saved := o.store.Clone()
	o.store.Set("game", "unsaved", "1")
	o.tidy()
	wantSaved(t, b, saved)
}

// BenchmarkCommitDuringASnapshot reports the longest that a snapshot of a million variables holds up a commit.
func BenchmarkCommitDuringASnapshot(b *testing.B) {
	o := own(b, connect(b, folder(b)))
	o.saveAMillion()
	var longest time.Duration
	for b.Loop() {
		o.bytes.Store(1 << 40)
		check(b, o.Compact(b.Context(), o.store, time.Now()))
		for o.snapshotting.Load() {
			start := time.Now()
			o.save("counter", "1")
			longest = max(longest, time.Since(start))
		}
	}
	b.ReportMetric(longest.Seconds()*1000, "longest-ms")
}
