package broker

import (
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func embedded(data string) Config {
	return Config{Data: data, Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
}

func open(t *testing.T, config Config) *Broker {
	t.Helper()
	b, err := Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func wantRefusal(t *testing.T, config Config, reason string) {
	t.Helper()
	b, err := Open(config)
	if err == nil {
		b.Close()
	}
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Fatalf("got %v, want an error with %q", err, reason)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeysAreMadeOnceAndPrivate(t *testing.T) {
	data := filepath.Join(t.TempDir(), `a "new" $folder`)
	seeds := func() (text string) {
		open(t, embedded(data)).Close()
		for _, name := range []string{WatchKey, AdminKey} {
			info, err := os.Stat(filepath.Join(data, name))
			check(t, err)
			if info.Mode().Perm() != 0o600 {
				t.Errorf("%s has mode %v", name, info.Mode())
			}
			seed, err := os.ReadFile(filepath.Join(data, name))
			check(t, err)
			text += string(seed)
		}
		return text
	}
	if first, second := seeds(), seeds(); first != second {
		t.Error("the keys changed on a restart")
	}
}

func TestAFolderServesOneDuovarAtATime(t *testing.T) {
	config := embedded(t.TempDir())
	first := open(t, config)
	wantRefusal(t, config, "another duovar is using")
	first.Close()
	open(t, config)
}

func TestBadFilesAreNamed(t *testing.T) {
	for _, name := range []string{WatchKey, AdminKey, markFile} {
		data := t.TempDir()
		check(t, os.WriteFile(filepath.Join(data, name), []byte("nonsense"), 0o600))
		wantRefusal(t, embedded(data), name)
		wantRefusal(t, embedded(filepath.Join(data, name)), "cannot use the data folder")
	}
}

func TestAChosenPortMustBeFree(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer busy.Close()
	config := embedded(t.TempDir())
	for listen, reason := range map[string]string{busy.Addr().String(): "already in use", "4222": "HOST:PORT", "127.0.0.1:70000": "HOST:PORT"} {
		config.Listen = listen
		wantRefusal(t, config, reason)
	}
}

func TestTheDefaultPortGivesWay(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer busy.Close()
	defer func(real string) { defaultListen = real }(defaultListen)
	defaultListen = busy.Addr().String()

	config := embedded(t.TempDir())
	config.Listen = ""
	b := open(t, config)
	if strings.HasSuffix(b.URL, defaultListen) {
		t.Fatalf("listening on %s", b.URL)
	}
	connectAs(t, b, WatchKey)
}
