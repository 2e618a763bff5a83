package terminal

import (
	"context"

	duovar "github.com/duovar/duovar/clients/go"
)

// Watch prints the variables under a prefix, and then each change, until ctx ends.
func Watch(ctx context.Context, client *duovar.Client, prefix string, out Output) error {
	watcher, err := client.Watch(ctx, prefix)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for _, v := range watcher.Current {
		if err := out.Var(v); err != nil {
			return err
		}
	}
	for err == nil {
		var v duovar.Var
		if v, err = watcher.Next(ctx); err == nil {
			err = out.Var(v)
		}
	}
	return unlessInterrupted(ctx, err)
}

// List prints the variables under a prefix.
func List(ctx context.Context, client *duovar.Client, prefix string, out Output) error {
	for v, err := range client.List(ctx, prefix) {
		if err == nil {
			err = out.Var(v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unlessInterrupted is for commands whose usual end is Ctrl-C.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
