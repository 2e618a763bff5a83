package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	retryWait = 50 * time.Millisecond
	// patience is how long a cluster may refuse before it is believed: a leader that has been
	// cut off goes on answering, out of date, for up to 20 s.
	patience = 25 * time.Second
	// peerPatience is how long servers that start together may take to find each other.
	peerPatience = 8 * time.Second
	// quietWait is how long an outage goes without a word in the log. An election is shorter.
	quietWait = 10 * time.Second
)

// JetStream's error codes that nats.go has no name for.
const (
	codeNoPeers      jetstream.ErrorCode = 10005
	codeNoLeader     jetstream.ErrorCode = 10008
	codeNotLeader    jetstream.ErrorCode = 10009
	codeNotClustered jetstream.ErrorCode = 10074
	codeOffline      jetstream.ErrorCode = 10118
	codeInFlight     jetstream.ErrorCode = 10164
)

// final is an error that trying again cannot cure.
type final struct{ error }

// retry repeats an attempt through any outage. It ends on success, a final error, a lasting refusal or the end of ctx.
func (j *Journal) retry(ctx context.Context, attempt func() error) error {
	for ctx.Err() == nil {
		err := attempt()
		if !j.refusal(err) {
			j.refusedSince = time.Time{}
		} else if j.refusedSince.IsZero() {
			j.refusedSince = time.Now()
		}
		j.warn(err)
		switch f, isFinal := errors.AsType[final](err); {
		case err == nil:
			return nil
		case isFinal:
			return f.error
		case errors.Is(err, nats.ErrConnectionClosed):
			return err
		case j.refusal(err) && time.Since(j.refusedSince) >= j.patience(err):
			return j.explain(err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (last: %w)", ctx.Err(), err)
		case <-time.After(retryWait):
		}
	}
	return ctx.Err()
}

// warn logs a long outage now and then.
func (j *Journal) warn(err error) {
	switch {
	case err == nil:
		j.quietSince = time.Time{}
	case j.quietSince.IsZero():
		j.quietSince = time.Now()
	case time.Since(j.quietSince) > quietWait:
		j.quietSince = time.Now()
		j.logger.Warn("waiting for JetStream: most of its servers must be up and have disk space", "error", err)
	}
}

// refusal tells an answer of no from the lack of an answer.
func (j *Journal) refusal(err error) bool {
	if _, answered := errors.AsType[*jetstream.APIError](err); answered {
		return !hasCode(err, codeNoLeader, codeNotLeader, codeOffline, codeInFlight)
	}
	// An embedded server has no elections.
	return j.folder != nil && errors.Is(err, nats.ErrNoResponders)
}

func (j *Journal) patience(refusal error) time.Duration {
	switch {
	case j.folder != nil || hasCode(refusal, codeNotClustered):
		return 0
	case hasCode(refusal, codeNoPeers):
		return peerPatience
	}
	return patience
}

func (j *Journal) explain(refusal error) error {
	switch {
	case hasCode(refusal, jetstream.JSErrCodeStreamNotFound):
		return j.advise(damaged("the stream %s is missing or unreadable", Stream))
	case hasCode(refusal, jetstream.JSErrCodeMessageNotFound, jetstream.JSErrCodeStreamWrongLastSequence):
		return j.advise(damaged("the end of the log is missing"))
	case hasCode(refusal, codeNoPeers, codeNotClustered):
		return refusal
	}
	return refused(refusal)
}

func refused(cause error) error {
	return fmt.Errorf("%w (%w): is the disk, or JetStream's storage limit, full? Make room and start again; all that was acknowledged is saved", ErrRefused, cause)
}

// advise adds the remedy to a report of damage.
func (j *Journal) advise(err error) error {
	switch {
	case !errors.Is(err, ErrDamaged):
		return err
	case j.folder != nil:
		return fmt.Errorf("%s: %w; move the folder aside, then use `duovar restore` or start empty", j.folder.Path, err)
	}
	return fmt.Errorf("%w; remove the stream %s, then use `duovar restore` or start empty", err, Stream)
}
