package broker

import (
	"cmp"
	_ "embed"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

//go:embed accounts.conf
var accounts string

// The users in accounts.conf that only this process can be.
const (
	storageUser = "storage"
	nodeUser    = "node"
	usherUser   = "usher"
)

// defaultListen is a variable for the sake of tests.
var defaultListen = DefaultListen

// wholeDisk replaces JetStream's default limit, a share of the space free at start,
// which would refuse a folder that fits.
const wholeDisk = 1 << 60

func (b *Broker) embed(config Config) (err error) {
	if b.Folder, err = openFolder(config.Data); err != nil {
		return err
	}
	b.Replicas = 1
	b.undo = append(b.undo, func() {
		if err := b.Folder.close(); err != nil {
			b.logger.Warn("closing the data folder", "error", err)
		}
	})

	users, signIn, err := b.Folder.users()
	if err != nil {
		return err
	}
	embedded, err := b.start(config, cmp.Or(config.Listen, defaultListen), users)
	if err != nil && config.Listen == "" {
		embedded, err = b.start(config, "127.0.0.1:0", users)
	}
	if err != nil {
		return err
	}
	b.undo = append(b.undo, embedded.WaitForShutdown, embedded.Shutdown)
	service, err := embedded.LookupAccount("SERVICE")
	if err != nil {
		return err
	}
	b.Heard = service.SubscriptionInterest
	if !config.NoListen {
		b.URL = embedded.ClientURL()
		if err := maybe.WriteFile(b.Folder.file(urlFile), []byte(b.URL+"\n"), 0o600); err != nil {
			return err
		}
		b.undo = append(b.undo, func() { _ = os.Remove(b.Folder.file(urlFile)) })
	}

	dial := func(user string, options ...nats.Option) (*nats.Conn, error) {
		return nats.Connect("", append(options, nats.InProcessServer(embedded), signIn[user])...)
	}
	if err := b.connectAll(dial); err != nil {
		return err
	}
	return b.usher(dial)
}

func (b *Broker) start(config Config, listen string, users map[string]string) (*server.Server, error) {
	options, err := admitting(users)
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(listen)
	number, badPort := strconv.ParseUint(port, 10, 16)
	if err != nil || badPort != nil {
		return nil, fmt.Errorf("the NATS address %q is not HOST:PORT, like %s", listen, DefaultListen)
	}
	options.Host, options.Port = host, cmp.Or(int(number), server.RANDOM_PORT)
	options.DontListen = config.NoListen
	options.NoSigs = true
	options.NoSublistCache = true // most subjects name a match or a player, and are used only a few times
	options.JetStream = true
	options.StoreDir = b.Folder.Path
	options.SyncAlways = true
	options.JetStreamMaxStore = cmp.Or(config.MaxStore, wholeDisk)
	options.JetStreamMaxMemory = -1

	embedded, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("setting up the embedded NATS server: %w", err)
	}
	log := &serverLog{logger: b.logger.With("from", "nats"), fatal: make(chan string, 1)}
	embedded.SetLogger(log, false, false)
	embedded.Start()
	reason := "it did not become ready"
	select {
	case reason = <-log.fatal:
	default:
		if embedded.ReadyForConnections(time.Minute) {
			return embedded, nil
		}
	}
	embedded.Shutdown()
	embedded.WaitForShutdown()
	return nil, fmt.Errorf("the embedded NATS server cannot start on %s with the folder %s: %s; choose another --nats-listen or --data", listen, b.Folder.Path, reason)
}

// users returns the public keys of all who are in accounts.conf, and the options that sign in as those of this process.
func (f *Folder) users() (public map[string]string, signIn map[string]nats.Option, err error) {
	public, signIn = map[string]string{}, map[string]nats.Option{}
	if public["watch"], err = f.publicKey(WatchKey); err != nil {
		return nil, nil, err
	}
	if public["admin"], err = f.publicKey(AdminKey); err != nil {
		return nil, nil, err
	}
	for _, user := range []string{storageUser, nodeUser, usherUser} {
		pair, err := nkeys.CreateUser()
		if err == nil {
			public[user], err = pair.PublicKey()
		}
		if err != nil {
			return nil, nil, err
		}
		signIn[user] = nats.Nkey(public[user], pair.Sign)
	}
	return public, signIn, nil
}

// admitting returns server options with the accounts, for these public keys.
func admitting(users map[string]string) (*server.Options, error) {
	var text strings.Builder
	if err := template.Must(template.New("accounts").Parse(accounts)).Execute(&text, users); err != nil {
		return nil, err
	}
	options := &server.Options{}
	return options, options.ProcessConfigString(text.String())
}
