package node

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/backup"
	"github.com/duovar/duovar/internal/journal"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/owner"
)

// reign is one node's turn as the owner.
type reign struct {
	node  *Node
	log   *journal.Log
	store *cloudvar.Store
	owner *owner.Owner
	// Back ends wait apart from gateways, so that a flood of their requests cannot crowd out players.
	intents, requests chan *nats.Msg
	backups           *backup.Server
}

// own runs the owner until the node resigns, is replaced or fails.
func (n *Node) own(ctx context.Context, log *journal.Log, store *cloudvar.Store) (err error) {
	defer log.Close()
	n.roster.become(Owner, log.Epoch())
	r := &reign{node: n, log: log, store: store, backups: backup.NewServer(n.broker.Messaging)}
	r.intents, r.requests = make(chan *nats.Msg, waitingPackets), make(chan *nats.Msg, waitingRequests)
	r.owner, err = owner.New(store, owner.Config{Epoch: log.Epoch(), Settings: n.settings, Now: time.Now, Seed: seed(), Audience: n.broker.Heard})
	if err != nil {
		return err
	}
	for subject, inbox := range map[string]chan *nats.Msg{
		link.OwnerSubject: r.intents, link.OutboxSubject: r.intents, link.CallSubject: r.requests, backup.Subject: r.requests,
	} {
		subscription, err := n.broker.Messaging.ChanSubscribe(subject, inbox)
		if err != nil {
			return err
		}
		defer func() { n.report(subscription.Unsubscribe()) }()
	}
	return r.run(ctx)
}

func (r *reign) run(ctx context.Context) error {
	ticker := time.NewTicker(heartbeat.Tick)
	defer ticker.Stop()
	ctx, cancel := context.WithCancel(ctx)
	var beside sync.WaitGroup
	defer beside.Wait()
	defer r.backups.Wait()
	defer cancel()
	beside.Go(func() { r.node.history.Copy(ctx) })
	if r.node.owning != nil {
		beside.Go(func() { r.node.owning(ctx, r.node) })
	}
	for {
		if err := r.cut(ctx); err != nil {
			return err
		}
		select {
		case message := <-r.intents:
			r.deliver(ctx, message)
		case message := <-r.requests:
			r.deliver(ctx, message)
		case <-ticker.C:
			if !r.node.roster.step() {
				return journal.ErrReplaced
			}
			r.owner.Tick()
		case <-r.node.resign:
			r.gather(ctx) // what has already arrived is answered
			return r.cut(ctx)
		}
		r.gather(ctx)
	}
}

// gather delivers what has been waiting, so that it shares one commit.
func (r *reign) gather(ctx context.Context) {
	for _, inbox := range [...]chan *nats.Msg{r.intents, r.requests} {
		for waiting := len(inbox); waiting > 0 && !r.owner.Full(); waiting-- {
			r.deliver(ctx, <-inbox)
		}
	}
}

func (r *reign) deliver(ctx context.Context, message *nats.Msg) {
	if message.Subject == backup.Subject {
		r.backups.Serve(ctx, message, r.store)
		return
	}
	r.owner.Deliver(packet(message))
}

// cut saves what has gathered, and only then lets it be known.
func (r *reign) cut(ctx context.Context) error {
	batch := r.owner.Cut()
	if batch.Commit {
		if err := r.log.Commit(ctx, batch.Changes, r.store.Rev()); err != nil {
			return err
		}
	}
	r.node.publish(r.node.broker.Messaging, batch.Packets)
	return r.log.Compact(ctx, r.store, time.Now())
}
