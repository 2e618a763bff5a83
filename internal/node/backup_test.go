package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duovar/duovar/internal/backup"
	"github.com/duovar/duovar/internal/broker"
	"github.com/duovar/duovar/internal/journal"
	"github.com/duovar/duovar/internal/natstest"
)

func TestABackupMovesALiveNodeToACluster(t *testing.T) {
	t.Parallel()
	data, file := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	n := start(t, Config{Broker: broker.Config{Data: data, Listen: "127.0.0.1:0"}})
	big := fmt.Sprintf("%q", strings.Repeat("x", 60_000))
	for i := range 40 {
		n.want(t, fmt.Sprintf(`{"op":"set","name":"shared.%d","value":%s}`, i, big), "")
	}
	token := parse(t, n.join(t, `{"op":"hello"}`).heard.await(t, "welcome")).Token

	user, err := broker.Admin(data)
	check(t, err)
	for _, key := range []string{broker.WatchKey, broker.AdminKey} {
		user.NKey = filepath.Join(data, key)
		conn, err := user.Connect()
		check(t, err)
		defer conn.Close()
		if _, err := backup.Save(t.Context(), conn, file); (err == nil) != (key == broker.AdminKey) {
			t.Fatalf("with %s: %v", key, err)
		}
	}
	files, err := os.ReadDir(filepath.Dir(file))
	check(t, err)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || len(files) != 1 {
		t.Fatalf("the backup is %v, among %v", info, files)
	}

	cluster := joining(natstest.StartCluster(t).URL, 3)
	_, err = backup.Restore(t.Context(), file, cluster.Broker)
	check(t, err)
	moved := start(t, cluster)
	moved.want(t, `{"op":"get","name":"shared.39"}`, big)
	moved.join(t, fmt.Sprintf(`{"op":"hello","token":%q}`, token)).heard.await(t, "welcome")
	if _, err := backup.Restore(t.Context(), file, cluster.Broker); !errors.Is(err, journal.ErrNotEmpty) {
		t.Errorf("a second restore: %v", err)
	}
}
