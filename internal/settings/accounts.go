package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/duovar/duovar/internal/identity"
)

const maxKeyFile = 64 << 10

// accounts reads the keys of a game's back end. Files are found from the settings file's folder.
// Its complaints never quote a value, which may be a secret in the wrong place.
func accounts(to *[]identity.AccountKey, folder string) func(value) {
	file := func(name string) ([]byte, error) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(folder, name)
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxKeyFile {
			return nil, fmt.Errorf("names no key file; give its path, whole or from the folder %q", folder)
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("cannot be read: %w", err)
		}
		return text, nil
	}
	environment := func(name string) ([]byte, error) {
		if text := os.Getenv(name); text != "" {
			return []byte(text), nil
		}
		return nil, errors.New("names an environment variable that is not set")
	}
	source := func(load func(string) ([]byte, error), parse func([]byte) (identity.AccountKey, error)) func(value) {
		return func(v value) {
			for _, node := range v.items() {
				var key identity.AccountKey
				item := v.child(v.key, node.Line, node)
				text, err := load(item.Value)
				if err == nil {
					key, err = parse(text)
				}
				if err != nil {
					item.fail("%v", err)
				}
				*to = append(*to, key)
			}
		}
	}
	return func(v value) {
		if len(v.Content) == 0 {
			v.fail("must give secret_file, secret_env or public_key_file")
			return
		}
		v.fill(fields{
			"secret_file":     source(file, identity.SecretKey),
			"secret_env":      source(environment, identity.SecretKey),
			"public_key_file": source(file, identity.PublicKey),
		})
	}
}
