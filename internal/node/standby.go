package node

import (
	"context"
	"errors"
	"time"

	"github.com/duovar/duovar/internal/journal"
)

const (
	// followInterval is how often a standby reads the log and looks for a vacancy.
	followInterval = 100 * time.Millisecond
	// attemptTimeout is how long a standby waits for JetStream before it looks at the roster again.
	attemptTimeout = time.Second
	retryWait      = 50 * time.Millisecond
)

// takeTurns stands by and owns in turn, until the node resigns or cannot go on.
func (n *Node) takeTurns(ctx context.Context, reader *journal.Reader) error {
	for {
		log, err := n.standBy(ctx, reader)
		if log == nil {
			return err
		}
		n.logRole("this node is now the owner", "epoch", log.Epoch())
		err = n.own(ctx, log, reader.Store())
		if !errors.Is(err, journal.ErrReplaced) {
			return err
		}
		n.logRole("another node has taken over; standing by")
		n.roster.become(Standby, 0)
		// The store holds changes that were never saved.
		reader = n.journal.Reader()
	}
}

// standBy follows the log until it has taken it over. It returns no log if the node resigns or fails first.
func (n *Node) standBy(ctx context.Context, reader *journal.Reader) (*journal.Log, error) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for {
		log, err := n.attempt(ctx, reader)
		switch {
		case errors.Is(err, journal.ErrReplaced):
			// Somebody is writing: give them time to speak.
			n.roster.become(Standby, 0)
		case !errors.Is(err, context.DeadlineExceeded) && (err != nil || log != nil):
			return log, err
		}
		select {
		case <-ticker.C:
		case <-n.roster.changed:
		case <-n.resign:
			return nil, nil
		}
	}
}

// attempt catches up with the log, and takes it over if it is this node's turn.
func (n *Node) attempt(ctx context.Context, reader *journal.Reader) (*journal.Log, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	// Asking first makes sure that the catching up includes the last owner's last commit.
	vacant := n.vacant()
	if err := reader.CatchUp(ctx); err != nil || !vacant || !n.vacant() {
		return nil, err
	}
	return reader.TakeOver(ctx)
}

func (n *Node) vacant() bool { return n.broker.Embedded() || n.roster.myTurn() }

// logRole tells of a change of role, which on a single node is no news.
func (n *Node) logRole(message string, args ...any) {
	if !n.broker.Embedded() {
		n.logger.Info(message, append(args, "node", n.id)...)
	}
}
