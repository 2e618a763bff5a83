package broker

import (
	"cmp"
	"crypto/rand"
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

	password := rand.Text()
	embedded, err := b.start(config, cmp.Or(config.Listen, defaultListen), password)
	if err != nil && config.Listen == "" {
		embedded, err = b.start(config, "127.0.0.1:0", password)
	}
	if err != nil {
		return err
	}
	b.undo = append(b.undo, embedded.WaitForShutdown, embedded.Shutdown)
	if !config.NoListen {
		b.URL = embedded.ClientURL()
		if err := maybe.WriteFile(b.Folder.file(urlFile), []byte(b.URL+"\n"), 0o600); err != nil {
			return err
		}
		b.undo = append(b.undo, func() { _ = os.Remove(b.Folder.file(urlFile)) })
	}

	dial := func(user string, options ...nats.Option) (*nats.Conn, error) {
		return nats.Connect("", append(options, nats.InProcessServer(embedded), nats.UserInfo(user, password))...)
	}
	if err := b.connectAll(dial); err != nil {
		return err
	}
	return b.usher(dial)
}

func (b *Broker) start(config Config, listen, password string) (*server.Server, error) {
	options, err := b.Folder.accounts(password)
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
	return nil, fmt.Errorf("the embedded NATS server cannot start on %s (--nats-listen) with the folder %s (--data): %s", listen, b.Folder.Path, reason)
}

// accounts returns server options that admit the folder's two users and, by password, this process.
func (f *Folder) accounts(password string) (_ *server.Options, err error) {
	users := struct{ Password, Watch, Admin string }{Password: password}
	if users.Watch, err = f.publicKey(WatchKey); err != nil {
		return nil, err
	}
	if users.Admin, err = f.publicKey(AdminKey); err != nil {
		return nil, err
	}
	var text strings.Builder
	if err := template.Must(template.New("accounts").Parse(accounts)).Execute(&text, users); err != nil {
		return nil, err
	}
	options := &server.Options{}
	return options, options.ProcessConfigString(text.String())
}
