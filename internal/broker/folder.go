package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"github.com/nats-io/nkeys"
)

// The files of a data folder that hold the users' nkey seeds.
const (
	WatchKey = "watch.nk"
	AdminKey = "admin.nk"
)

const (
	lockFile = "lock"
	urlFile  = "nats-url"
	markFile = "last-record"
	// markFormat has a fixed width, so that one write replaces the number.
	markFormat = "%020d\n"
)

// Folder is a data folder that this process holds.
type Folder struct {
	// Path is absolute.
	Path string

	lock   *flock.Flock
	mark   *os.File
	marked uint64
}

// Admin returns the way in, as its admin, to the server that is running on a data folder.
func Admin(data string) (Remote, error) {
	url, err := os.ReadFile(filepath.Join(data, urlFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("no duovar is running on the data folder %s: start it, or say where it is with --data or --nats-url", data)
	}
	return Remote{URL: strings.TrimSpace(string(url)), NKey: filepath.Join(data, AdminKey)}, err
}

func openFolder(path string) (_ *Folder, err error) {
	if path == "" {
		return nil, errors.New("the embedded NATS server needs a data folder")
	}
	f := &Folder{}
	if f.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.file(lockFile))
	locked := false
	if err = os.MkdirAll(f.Path, 0o700); err == nil {
		locked, err = f.lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder %s (choose another with --data): %w", f.Path, err)
	}
	if !locked {
		return nil, fmt.Errorf("another duovar is using the data folder %s: stop it, or choose another folder with --data", f.Path)
	}
	if err := f.openMark(); err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	return f, nil
}

func (f *Folder) file(name string) string { return filepath.Join(f.Path, name) }

func (f *Folder) close() error { return errors.Join(f.mark.Close(), f.lock.Close()) }

// Marked returns the number last given to Mark, in this run or an earlier one.
func (f *Folder) Marked() uint64 { return f.marked }

// Mark notes how far the log has been saved. JetStream drops a damaged end of its files in silence,
// and this is how that is noticed. It is not synced: after a power loss it may be behind, never ahead.
func (f *Folder) Mark(record uint64) error {
	f.marked = record
	_, err := f.mark.WriteAt(fmt.Appendf(make([]byte, 0, 24), markFormat, record), 0)
	return err
}

func (f *Folder) openMark() error {
	path := f.file(markFile)
	text, err := readOrCreate(path, func() ([]byte, error) {
		// The keys are made after this file. If they have outlived it, the folder is not new.
		if _, err := os.Stat(f.file(AdminKey)); err == nil {
			return fmt.Appendf(nil, markFormat, 1), nil
		}
		return fmt.Appendf(nil, markFormat, 0), nil
	})
	if err != nil {
		return err
	}
	if f.marked, err = strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err != nil {
		return fmt.Errorf("%s is damaged: restore a backup into a new folder, or delete this file to go on with what the log holds", path)
	}
	f.mark, err = os.OpenFile(path, os.O_WRONLY, 0)
	return err
}

// publicKey returns a user's public key, and makes the user if there is none.
func (f *Folder) publicKey(name string) (string, error) {
	text, err := readOrCreate(f.file(name), func() ([]byte, error) {
		user, err := nkeys.CreateUser()
		if err != nil {
			return nil, err
		}
		return user.Seed()
	})
	if err != nil {
		return "", err
	}
	user, err := nkeys.ParseDecoratedUserNKey(text)
	if err != nil {
		return "", fmt.Errorf("%s is not a user's nkey seed (delete it to have a new one made): %w", f.file(name), err)
	}
	return user.PublicKey()
}

// readOrCreate returns a file's contents. One that is missing is written first, atomically and for its owner alone.
func readOrCreate(path string, create func() ([]byte, error)) ([]byte, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if text, err = create(); err != nil {
		return nil, err
	}
	return text, maybe.WriteFile(path, text, 0o600)
}
