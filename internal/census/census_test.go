package census_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/census"
	"github.com/duovar/duovar/internal/settings"
)

func TestTheHistoryIsEvenAndBounded(t *testing.T) {
	c, now := census.New(settings.Default()), time.Unix(1e9, 0)
	for end := now.Add(time.Hour); now.Before(end); now = now.Add(heartbeat.Tick + 7*time.Millisecond) {
		c.Tick(now)
	}
	samples := c.Report(new(wire.Count(0))).Samples
	if len(samples) != 900 || samples[899].At/2000-samples[0].At/2000 != 899 {
		t.Fatalf("%d samples, from %d to %d", len(samples), samples[0].At, samples[len(samples)-1].At)
	}
	if newer := c.Report(new(wire.Count(samples[897].At))).Samples; len(newer) != 2 {
		t.Errorf("%d samples after the last but two", len(newer))
	}
}

func TestInventedNamesShareOneTally(t *testing.T) {
	c, store := census.New(settings.Default()), cloudvar.New()
	store.Observe = c.Observe
	for i := range 100 {
		game := fmt.Sprint(i)
		store.Set(game, "online", "5")
		store.Set(game, "online", "2")
		store.Set(game, "queue."+game+".length", "1")
		store.Set(game, "shared.queue.x.length", "1000")
	}
	store.Delete("0", "online")
	if r := c.Report(nil); len(r.Online) != 1 || r.Online[census.Other] != 198 || len(r.Queues) != 1 || r.Queues[0].Waiting != 100 {
		t.Errorf("%s", wire.Marshal(r))
	}
}
