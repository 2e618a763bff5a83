package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	reconnectWait = 50 * time.Millisecond
	// A server that has gone silent is given up after pingsMissed+1 intervals, inside link.Lease.
	pingInterval = 400 * time.Millisecond
	pingsMissed  = 3

	defaultReplicas = 3
	// minPayload is NATS's default, which link's packets are sized for.
	minPayload = 1 << 20
	// The journal reads in batches, which came with this version of NATS.
	minMajor, minMinor = 2, 11
)

// Remote says how to reach a NATS server over the network. All but URL are optional file names.
type Remote struct {
	// URL is one or more servers, separated by commas. It may hold a user and password, or a token.
	URL string
	// Creds holds a user JWT and its seed; NKey holds a seed alone.
	Creds, NKey string
	// CA signs the servers' certificates. Cert and Key identify this client.
	CA, Cert, Key string
}

// Connect makes one connection.
func (r Remote) Connect(options ...nats.Option) (*nats.Conn, error) {
	if (r.Cert == "") != (r.Key == "") {
		return nil, errors.New("a TLS client certificate and its key go together: give both or neither")
	}
	if r.Creds != "" {
		options = append(options, nats.UserCredentials(r.Creds))
	}
	if r.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(r.NKey)
		if err != nil {
			return nil, fmt.Errorf("reading the nkey seed %s: %w", r.NKey, err)
		}
		options = append(options, option)
	}
	if r.CA != "" {
		options = append(options, nats.RootCAs(r.CA))
	}
	if r.Cert != "" {
		options = append(options, nats.ClientCert(r.Cert, r.Key))
	}
	conn, err := nats.Connect(r.URL, options...)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		err = malformed.Err // without the URL, which may hold a password
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS (check that it runs, and the URL, credentials and TLS files): %w", err)
	}
	return conn, nil
}

func (b *Broker) join(config Config) error {
	b.Replicas = cmp.Or(config.Replicas, defaultReplicas)
	if b.Replicas < 1 || b.Replicas > 5 {
		return fmt.Errorf("NATS keeps 1 to 5 replicas, not %d", b.Replicas)
	}
	err := b.connectAll(func(_ string, options ...nats.Option) (*nats.Conn, error) {
		return config.Connect(append(options, nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(pingsMissed))...)
	})
	if err != nil {
		return err
	}
	b.URL = "nats://" + b.Messaging.ConnectedAddr()
	return suitable(b.Storage.ConnectedServerVersion(), b.Storage.MaxPayload())
}

// suitable judges what a server says of itself. The journal judges its JetStream.
func suitable(version string, maxPayload int64) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < minMajor || major == minMajor && minor < minMinor {
		return fmt.Errorf("the NATS server is version %q: upgrade it to %d.%d or later", version, minMajor, minMinor)
	}
	if maxPayload < minPayload {
		return fmt.Errorf("the NATS server's max_payload is %d bytes: raise it to at least %d", maxPayload, minPayload)
	}
	return nil
}
