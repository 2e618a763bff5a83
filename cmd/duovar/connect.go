package main

import (
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/terminal"
)

// defaultServerURL is where "duovar serve" listens unless told otherwise.
const defaultServerURL = "ws://127.0.0.1:7420"

// defaultData is where "duovar serve" keeps its data unless told otherwise.
const defaultData = "./duovar-data"

// varPatience is how long a script waits for a server that goes away in mid-request.
const varPatience = 15 * time.Second

// clientFlags adds the flags of a command that connects to a server.
func clientFlags(flags *pflag.FlagSet) *terminal.Server {
	var server terminal.Server
	flags.StringVar(&server.URL, "url", defaultServerURL, "the server, or several with commas: ws:// as a player, nats:// as an admin")
	flags.StringVar(&server.Token, "token", "", "a player's token (default: a new guest)")
	flags.StringVar(&server.NKey, "nkey", "", "for nats://, a `file` with an admin's nkey seed, such as duovar-data/admin.nk")
	flags.StringVar(&server.Creds, "creds", "", "for nats://, a credentials `file`")
	flags.StringVar(&server.CA, "ca", "", "for wss:// or NATS, a `file` with the certificate that signs the server's")
	return &server
}

// remoteFlags adds the flags that reach a NATS server over the network.
func remoteFlags(cmd *cobra.Command, remote *broker.Remote) {
	flags := cmd.Flags()
	flags.StringVar(&remote.URL, "nats-url", "", "use the NATS servers at these comma-separated `URLs`, not the data folder")
	flags.StringVar(&remote.Creds, "nats-creds", "", "NATS credentials `file`")
	flags.StringVar(&remote.NKey, "nats-nkey", "", "NATS nkey seed `file`")
	flags.StringVar(&remote.CA, "nats-ca", "", "`file` of the CA that signs the NATS servers' certificates")
	flags.StringVar(&remote.Cert, "nats-cert", "", "TLS client certificate `file` for NATS")
	flags.StringVar(&remote.Key, "nats-key", "", "key `file` of that certificate")
}

// adminFlags adds the flags that reach a running server as its admin, and returns the function that connects.
func adminFlags(cmd *cobra.Command) (connect func() (*nats.Conn, error)) {
	var remote broker.Remote
	data := cmd.Flags().String("data", defaultData, "the running server's data `folder`")
	remoteFlags(cmd, &remote)
	return func() (_ *nats.Conn, err error) {
		if remote.URL == "" {
			if remote, err = broker.Admin(*data); err != nil {
				return nil, err
			}
		}
		// The commands report a missing permission themselves.
		return remote.Connect(nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	}
}
