package world

import (
	"fmt"
	"slices"
	"time"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/owner"
)

// takeoverWait is how long standbys wait for a silent owner.
const takeoverWait = 2 * time.Second

// log stands for the JetStream stream, which is also the fence between owners.
type log struct {
	epoch   uint64
	holder  *reign
	heard   time.Duration // when the holder was last known to be well
	stalled time.Duration // until when nothing can be written
	doubt   func()
}

// reign is the owner of one epoch.
type reign struct {
	process *process
	epoch   uint64
	store   *cloudvar.Store
	rules   *owner.Owner
	inbox   []link.Packet
	saving  bool
}

// Owner returns the rules of the newest epoch, running or not.
func (w *World) Owner() *owner.Owner { return w.log.holder.rules }

// StallLog makes commits wait for d, as an election in JetStream does.
func (w *World) StallLog(d time.Duration) { w.log.stalled = max(w.log.stalled, w.now+d) }

// DoubtNextCommit makes the next commit, saved or not by chance, end in an error that costs the owner its place.
// It calls struck when that happens.
func (w *World) DoubtNextCommit(struck func()) { w.log.doubt = struck }

// TakeOver makes a node the owner if it can reach the log. The old owner runs on until a commit fails.
func (n *Node) TakeOver() {
	w := n.world
	if !n.healthy() || w.now < w.log.stalled {
		return
	}
	w.log.epoch++
	w.note("%v is the owner, in epoch %d", n, w.log.epoch)
	r := &reign{process: n.process, epoch: w.log.epoch, store: w.Saved.Clone()}
	rules, err := owner.New(r.store, owner.Config{Epoch: r.epoch, Settings: w.settings, Now: w.Time, Seed: w.seed()})
	if err != nil {
		panic(fmt.Errorf("the owner cannot recover what it saved: %w", err))
	}
	r.rules, n.process.owner, w.log.holder, w.log.heard = rules, r, r, w.now
	r.cut()
}

func (w *World) watchOwner() {
	switch r := w.log.holder; {
	case r != nil && r.running() && !r.process.paused && !r.process.node.cutOff:
		w.log.heard = w.now
	case w.now-w.log.heard >= takeoverWait:
		w.elect()
	}
}

func (w *World) elect() {
	if able := slices.DeleteFunc(slices.Clone(w.Nodes), func(n *Node) bool { return !n.healthy() }); len(able) > 0 {
		able[w.random.IntN(len(able))].TakeOver()
	}
}

func (r *reign) running() bool { return r.process.owner == r && r.process.node.process == r.process }

func (r *reign) deliver(p link.Packet) {
	r.inbox = append(r.inbox, p)
	r.work()
}

func (r *reign) tick() {
	if !r.saving {
		r.rules.Tick()
		r.cut()
	}
}

func (r *reign) work() {
	for len(r.inbox) > 0 && !r.saving && r.running() {
		for len(r.inbox) > 0 && !r.rules.Full() {
			r.rules.Deliver(r.inbox[0])
			r.inbox = r.inbox[1:]
		}
		r.cut()
	}
}

func (r *reign) cut() {
	batch := r.rules.Cut()
	if !batch.Commit {
		r.release(batch)
		return
	}
	r.saving = true
	w := r.process.node.world
	w.After(w.delay(), func() { r.write(batch) })
}

// write is a record reaching the log, which it may do after its sender has died.
func (r *reign) write(batch owner.Batch) {
	w := r.process.node.world
	if w.now < w.log.stalled || r.process.node.cutOff && r.running() {
		w.After(heartbeat.Tick, func() { r.write(batch) })
		return
	}
	fenced := r.epoch != w.log.epoch
	doubted := w.log.doubt != nil && !fenced
	saved := !fenced && (!doubted || w.chance(0.5))
	if doubted {
		w.log.doubt()
		w.log.doubt = nil
		w.note("a commit's outcome is unknown (saved: %t)", saved)
	}
	if saved {
		w.Saved.Replay(batch.Changes, r.store.Rev())
		if w.Committed != nil {
			w.Committed(batch.Changes)
		}
	}
	answer := func() {
		switch {
		case !r.running():
		case fenced || doubted:
			r.process.owner = nil
		default:
			r.saving = false
			r.release(batch)
			r.work()
		}
	}
	w.After(w.delay(), func() { r.process.do(answer) })
}

func (r *reign) release(batch owner.Batch) {
	for _, p := range batch.Packets {
		r.process.node.world.publish(r.process, true, p)
	}
}
