package owner

import (
	"fmt"
	"strings"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/internal/link"
)

// The outbox holds match events, in order, from the commit that makes them true until they are in the history.
const outboxPrefix = cloudvar.InternalPrefix + "outbox."

type outboxRecord struct {
	Game  string          `json:"game"`
	Event wire.MatchEvent `json:"event"`
}

func (o *Owner) recoverOutbox() error {
	for v := range o.store.Scan(noGame, outboxPrefix, "") {
		o.outboxBytes += v.Size()
		if err := wire.Unmarshal([]byte(v.Value), &outboxRecord{}); err != nil {
			return fmt.Errorf("record %q: %w", v.Name, err)
		}
	}
	o.trimOutbox("")
	return nil
}

func (o *Owner) record(game string, event *wire.MatchEvent) {
	if !o.Settings.Games[game].History {
		return
	}
	event.Time = o.Now().UTC().Truncate(time.Millisecond)
	name := fmt.Sprintf("%s%020d.%s", outboxPrefix, o.store.Rev(), event.Match)
	o.outboxBytes += o.store.Set(noGame, name, wire.MarshalString(outboxRecord{game, *event})).Size()
	o.trimOutbox("")
}

// trimOutbox drops the events up to the one named, and those that the history would be rid of by now.
// Keeping an event longer than the history does could put it there twice.
func (o *Owner) trimOutbox(through string) {
	limits := &o.Settings.Limits
	var spent []string
	for v := range o.store.Scan(noGame, outboxPrefix, "") {
		if v.Name > through && (limits.HistoryBytes == 0 || o.outboxBytes <= limits.HistoryBytes) &&
			(limits.HistoryAge == 0 || o.Now().Sub(outboxed(v).Event.Time) < limits.HistoryAge) {
			break
		}
		spent, o.outboxBytes = append(spent, v.Name), o.outboxBytes-v.Size()
	}
	for _, name := range spent {
		o.store.Delete(noGame, name)
	}
}

func outboxed(v cloudvar.Var) (record outboxRecord) {
	_ = wire.Unmarshal([]byte(v.Value), &record) // checked on recovery
	return record
}

// serveOutbox forgets what has reached the history, and answers with what comes next.
func (o *Owner) serveOutbox(packet link.Packet) {
	// An event that is not here was dropped before, or is from before a restore.
	last := string(packet.Data)
	if _, waiting := o.store.Get(noGame, last); !waiting || !strings.HasPrefix(last, outboxPrefix) {
		last = ""
	}
	o.trimOutbox(last)
	var events link.Events
	size := 0
	for v := range o.store.Scan(noGame, outboxPrefix, "") {
		record := outboxed(v)
		events = append(events, link.Pending{ID: v.Name, Game: record.Game, Data: wire.Marshal(record.Event)})
		if size += v.Size(); size >= link.PacketBytes {
			break
		}
	}
	o.batch.Packets = append(o.batch.Packets, link.Packet{Subject: packet.Reply, Data: link.Encode(events)})
	// Events wait for the fence, so a replaced owner hands out none. An empty answer is not worth a write.
	o.batch.Commit = o.batch.Commit || len(events) > 0
}
