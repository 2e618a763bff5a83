// Duovar pairs players for lightweight games, carries their messages and keeps their variables.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// root is the program. Each command's file adds to it.
var root = &cobra.Command{
	Use:   "duovar",
	Short: "Pair players for lightweight games",
	Long: `duovar finds players a game, carries their messages and keeps their shared variables.
Start with "duovar serve".

Every flag can be set in the environment: --nats-url is DUOVAR_NATS_URL.
Those of "duovar test" have names of their own, such as DUOVAR_TEST_URL.`,
	SilenceErrors:     true,
	PersistentPreRunE: prepare,
}

func main() {
	// The first signal ends a command's context. A second one kills the program.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	cobra.EnableTraverseRunHooks = true
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "duovar:", err)
		os.Exit(1)
	}
}

// envPrefix is the annotation of a command whose variables do not start with plain DUOVAR_.
const envPrefix = "env-prefix"

// prepare fills the flags that the command line left out from the environment.
func prepare(cmd *cobra.Command, _ []string) (err error) {
	cmd.SilenceUsage = true // the arguments were understood, so usage would only bury a later error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		name := cmp.Or(cmd.Annotations[envPrefix], "DUOVAR_") + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && err == nil {
			if err = cmd.Flags().Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	return err
}
