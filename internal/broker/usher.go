package broker

import (
	"errors"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// longestRoute bounds a request's two subjects together: NATS drops a connection that sends a very long line.
	longestRoute = 2048
	// What watchers' requests may occupy while they wait. More are dropped.
	waitingRequests, waitingBytes = 4096, 4 << 20
)

// usher carries watchers' requests from their account to the service's. NATS lets a client name any
// subject for its answer, so an import would let one watcher plant events before the others.
// The usher admits only requests that are to be answered on an inbox.
func (b *Broker) usher(dial dialer) error {
	conn, err := b.connect(dial, usherUser, "watchers")
	if err != nil {
		return err
	}
	requests, err := conn.Subscribe("read.*", func(request *nats.Msg) {
		inbox, ok := strings.CutPrefix(request.Reply, nats.InboxPrefix)
		if !ok || len(request.Subject)+len(inbox) > longestRoute {
			return
		}
		game := strings.TrimPrefix(request.Subject, "read.")
		// A request that is lost times out, as it would anywhere in NATS.
		_ = b.Messaging.PublishRequest(wire.PublicRoot+"."+game+".read", nats.InboxPrefix+"watch."+inbox, request.Data)
	})
	if err != nil {
		return err
	}
	return errors.Join(requests.SetPendingLimits(waitingRequests, waitingBytes), conn.Flush())
}
