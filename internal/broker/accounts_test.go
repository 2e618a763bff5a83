package broker

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

const patience = 30 * time.Second

func connectAs(t *testing.T, b *Broker, key string) *nats.Conn {
	t.Helper()
	conn, err := Remote{URL: b.URL, NKey: filepath.Join(b.Folder.Path, key)}.Connect(nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// serve answers reads as the adapter does, and trusts the reply subject blindly.
func serve(t *testing.T) *Broker {
	b := open(t, embedded(t.TempDir()))
	for _, subject := range []string{"duovar.*.read", "duovar-admin.*.set"} {
		_, err := b.Messaging.Subscribe(subject, func(m *nats.Msg) { _ = m.Respond([]byte(m.Subject + " " + string(m.Data))) })
		check(t, err)
	}
	check(t, b.Messaging.Flush())
	return b
}

// overhear returns a function that lists the subjects of all that conn has been sent since.
func overhear(t *testing.T, b *Broker, conn *nats.Conn, subjects ...string) func() []string {
	heard := make(chan *nats.Msg, 100)
	for _, subject := range subjects {
		_, err := conn.ChanSubscribe(subject, heard)
		check(t, err)
	}
	check(t, conn.Flush())
	return func() (all []string) {
		check(t, b.Messaging.Publish("duovar.end", nil))
		for {
			select {
			case m := <-heard:
				if m.Subject == "duovar.end" {
					return all
				}
				all = append(all, m.Subject)
			case <-time.After(patience):
				t.Fatal("public events do not arrive")
			}
		}
	}
}

func ask(t *testing.T, conn *nats.Conn, subject string) {
	t.Helper()
	answer, err := conn.Request(subject, []byte("hi"), patience)
	check(t, err)
	if string(answer.Data) != subject+" hi" {
		t.Fatalf("%s answered %q", subject, answer.Data)
	}
}

func TestNobodyGetsInWithoutAKey(t *testing.T) {
	b := serve(t)
	if _, err := nats.Connect(b.URL); !errors.Is(err, nats.ErrAuthorization) {
		t.Error(err)
	}
}

func TestAWatcherHearsOnlyPublicEvents(t *testing.T) {
	b := serve(t)
	heard := overhear(t, b, connectAs(t, b, WatchKey), "duovar.>", "_INBOX.>")
	admin := connectAs(t, b, AdminKey)
	ask(t, admin, "duovar.chess.read")
	ask(t, admin, "duovar-admin.chess.set")
	ask(t, b.Messaging, "duovar.chess.read")
	for _, subject := range []string{"duovar-admin.chess.var.secret", "_duovar.owner", "duovar.chess.var.online"} {
		check(t, b.Messaging.Publish(subject, nil))
	}
	if got := heard(); !slices.Equal(got, []string{"duovar.chess.var.online"}) {
		t.Errorf("heard %q", got)
	}
}

func TestAWatcherIsAnsweredOnlyOnItsInbox(t *testing.T) {
	b := serve(t)
	watcher := connectAs(t, b, WatchKey)
	byWatchers := overhear(t, b, connectAs(t, b, WatchKey), "duovar.>")
	byNodes := overhear(t, b, b.Gateway, ">")
	for _, reply := range []string{"duovar.chess.var.online", "duovar-admin.chess.set", "_duovar.owner", "_INBOX." + strings.Repeat("x", 4060)} {
		check(t, watcher.PublishRequest("duovar.chess.read", reply, nil))
	}
	ask(t, watcher, "duovar.r%2Ed.read")
	if got := byWatchers(); len(got) > 0 {
		t.Errorf("watchers heard %q", got)
	}
	if got := byNodes(); len(got) != 2 || got[0] != "duovar.r%2Ed.read" || !strings.HasPrefix(got[1], "_INBOX.watch.") {
		t.Errorf("nodes heard %q", got)
	}
}

func TestUsersKeepToTheirSubjects(t *testing.T) {
	b := serve(t)
	internal := []string{"_duovar.owner", "_duovar.log", "$JS.API.STREAM.DELETE.DUOVAR", "$SYS.REQ.SERVER.PING"}
	for key, forbidden := range map[string]struct{ publish, subscribe []string }{
		WatchKey: {
			append([]string{"duovar.chess.var.online", "duovar-admin.chess.set", "duovar-admin.backup", "_INBOX.x"}, internal...),
			append([]string{">", "duovar-admin.>", "duovar.*.read", "read.*"}, internal...),
		},
		AdminKey: {internal, append([]string{">", "_duovar.>"}, internal...)},
	} {
		refused := func(subject string, try func(*nats.Conn) error) {
			conn := connectAs(t, b, key)
			check(t, errors.Join(try(conn), conn.Flush()))
			if !errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
				t.Errorf("%s may use %s", key, subject)
			}
		}
		for _, subject := range forbidden.publish {
			refused(subject, func(c *nats.Conn) error { return c.Publish(subject, nil) })
		}
		for _, subject := range forbidden.subscribe {
			refused(subject, func(c *nats.Conn) error { _, err := c.SubscribeSync(subject); return err })
		}
	}
}

func TestJetStreamIsOnlyInTheStorageAccount(t *testing.T) {
	b := serve(t)
	for conn, want := range map[*nats.Conn]bool{b.Storage: true, b.Messaging: false} {
		answer, err := conn.Request("$JS.API.INFO", nil, patience)
		if got := err == nil && !strings.Contains(string(answer.Data), `"error"`); got != want {
			t.Errorf("%s has JetStream: %v", conn.Opts.Name, got)
		}
	}
}
