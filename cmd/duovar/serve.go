package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/acme"

	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/heap"
	"github.com/duovar/duovar/internal/server"
	"github.com/duovar/duovar/internal/settings"
)

type serveFlags struct {
	server.Config
	settingsFile        string
	temp, json          bool
	logLevel, logFormat string
}

func init() {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.serve(cmd) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Listen, "listen", "127.0.0.1:7420", "`address` for players and the demo; :7420 is every interface")
	flags.StringVar(&f.Data, "data", defaultData, "`folder` for variables, keys and certificates")
	flags.BoolVar(&f.temp, "temp", false, "use a new data folder, and delete it on stopping")
	flags.StringVar(&f.settingsFile, "config", "", "settings `file`, in YAML")

	flags.StringVar(&f.Certificates.CertFile, "tls-cert", "", "certificate chain `file`, reloaded when it changes")
	flags.StringVar(&f.Certificates.KeyFile, "tls-key", "", "`file` with that certificate's key")
	flags.StringSliceVar(&f.Certificates.Domains, "domain", nil, "get certificates for this `name`, accepting the authority's terms, and listen on :443")
	flags.StringVar(&f.Certificates.Authority, "acme-directory", acme.LetsEncryptURL, "`URL` of the authority for --domain")
	flags.StringVar(&f.Certificates.Email, "acme-email", "", "contact `address` to give the authority")

	flags.StringVar(&f.NATSListen, "nats-listen", broker.DefaultListen, "`address` of the embedded NATS server")
	remoteFlags(command, &f.NATS)
	flags.IntVar(&f.Replicas, "nats-replicas", 3, "how many of the cluster's servers keep the data")

	flags.BoolVar(&f.json, "json", false, "print the addresses as one line of JSON, in place of the banner")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&f.logFormat, "log-format", "text", "text or json")
	_ = command.MarkFlagDirname("data")
	_ = command.MarkFlagFilename("config", "yaml", "yml")
	root.AddCommand(command)
}

func (f *serveFlags) serve(cmd *cobra.Command) (err error) {
	if err := f.reconcile(cmd.Flags().Changed); err != nil {
		return err
	}
	if f.Log, err = f.logger(cmd.ErrOrStderr()); err != nil {
		return err
	}
	if f.Settings, err = settings.Load(f.settingsFile); err != nil {
		return err
	}
	if f.temp {
		if f.Data, err = os.MkdirTemp("", "duovar-"); err != nil {
			return err
		}
		defer os.RemoveAll(f.Data)
	}

	s, err := server.Start(cmd.Context(), f.Config)
	if errors.Is(err, context.Canceled) {
		return nil // told to stop while starting
	} else if err != nil {
		return err
	}
	defer s.Stop()
	go heap.Pace(cmd.Context())
	if err := f.announce(cmd.OutOrStdout(), s.Addresses); err != nil {
		return err
	}
	select {
	case <-cmd.Context().Done():
		return nil
	case err := <-s.Failed():
		return err
	}
}

// reconcile settles the flags that depend on each other.
func (f *serveFlags) reconcile(given func(flag string) bool) error {
	if f.temp && given("data") {
		return errors.New("--temp keeps nothing, so it cannot go with --data; leave one out")
	}
	if f.NATS.URL == "" && f.NATS != (broker.Remote{}) {
		return errors.New("NATS credentials and certificates are for an existing cluster; name it with --nats-url")
	}
	if !given("nats-listen") {
		f.NATSListen = "" // any port will do if the usual one is taken
	}
	if !given("listen") && len(f.Certificates.Domains) > 0 {
		f.Listen = ":443"
	}
	return nil
}

func (f *serveFlags) logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, fmt.Errorf("--log-level takes debug, info, warn or error, not %q", f.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, fmt.Errorf("--log-format takes text or json, not %q", f.logFormat)
}

func (f *serveFlags) announce(w io.Writer, a server.Addresses) error {
	if f.json {
		return json.NewEncoder(w).Encode(a)
	}
	_, err := fmt.Fprintf(w, `duovar is running. Ctrl-C stops it.

  Demo       %s/
  WebSocket  %s/v1/GAME
  Dashboard  %s/admin/ ("duovar admin login" signs you in)
  Watch      %s

`, strings.Join(append([]string{a.HTTP}, a.Network...), "/\n             "), a.WebSocket, a.HTTP, a.Watch)
	return err
}
