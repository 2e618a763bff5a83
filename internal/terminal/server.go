// Package terminal is the client side of the command line: play, watch and var.
package terminal

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/broker"
)

// Server says how to reach duovar, and as whom. Its URL is one or more, separated by commas:
// ws:// or wss:// for a player, nats:// or tls:// for an admin.
type Server struct {
	broker.Remote
	Token string
}

// With connects to a game for as long as use runs.
func (s Server) With(ctx context.Context, game string, use func(*duovar.Client) error, options ...duovar.Option) error {
	urls := strings.Split(s.URL, ",")
	options = append(options, duovar.WithToken(s.Token), duovar.WithURLs(urls[1:]...))
	if strings.HasPrefix(s.URL, "nats://") || strings.HasPrefix(s.URL, "tls://") {
		// The client reports what goes wrong, so the library need not.
		quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
		conn, err := s.Connect(nats.MaxReconnects(-1), nats.ReconnectBufSize(-1), quiet)
		if errors.Is(err, nats.ErrAuthorization) {
			return fmt.Errorf("%w; for the embedded server, add --nkey DATA/%s", err, broker.AdminKey)
		} else if err != nil {
			return err
		}
		defer conn.Close()
		options = append(options, duovar.WithNATS(conn))
	} else if s.Remote != (broker.Remote{URL: s.URL, CA: s.CA}) {
		return errors.New("--nkey and --creds are for NATS: add --url nats://127.0.0.1:4222, or the address that the server printed")
	} else if s.CA != "" {
		trusting, err := s.trustingCA()
		if err != nil {
			return err
		}
		options = append(options, duovar.WithHTTPClient(trusting))
	}

	client, err := duovar.Dial(ctx, urls[0], game, options...)
	if errors.Is(err, duovar.ErrUnreachable) {
		return fmt.Errorf(`%w; start one with "duovar serve", or set --url`, err)
	} else if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

func (s Server) trustingCA() (*http.Client, error) {
	if !strings.HasPrefix(s.URL, "wss://") && !strings.HasPrefix(s.URL, "https://") {
		return nil, errors.New("--ca is for TLS: give a wss://, nats:// or tls:// --url")
	}
	text, err := os.ReadFile(s.CA)
	if err != nil {
		return nil, fmt.Errorf("--ca: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("--ca: %s holds no certificate in PEM form", s.CA)
	}
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}}, nil
}
