package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/duovar/duovar/internal/script"
	"github.com/duovar/duovar/internal/settings"
)

type testFlags struct {
	script.Options
	config, junit     string
	diagram, timeline bool
}

func init() {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test FILE…",
		Short: "Run scripted pairing tests",
		Long: `Run scripts against the real rules in virtual time, or against a live server.
A folder stands for the .duo files in it. A script looks like this:

  players ann, bob
  ann, bob queue
  ann, bob answer
  ann sends {move: e4}
  bob gets message from=ann data={move: e4}
  ann freezes
  bob gets presence state=offline within 2.25s

In the environment, its flags start with DUOVAR_TEST_: --url is DUOVAR_TEST_URL.`,
		// A DUOVAR_URL or DUOVAR_CONFIG that is meant for other commands must not change what is tested.
		Annotations: map[string]string{envPrefix: "DUOVAR_TEST_"},
		Args:        cobra.MinimumNArgs(1),
		RunE:        f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.URL, "url", "", "play in real time on the server at this `URL`, such as ws://localhost:7420")
	flags.StringVar(&f.Game, "game", "", "play the game of this `name`, whose settings are in --config or on the server")
	flags.StringVar(&f.config, "config", "", "settings `file` for runs in virtual time")
	flags.StringVar(&f.junit, "junit", "", "write JUnit XML to this `file`")
	flags.BoolVar(&f.diagram, "diagram", false, "print each run as a Mermaid sequence diagram, and the rest on standard error")
	flags.BoolVar(&f.timeline, "timeline", false, "print the timelines of scripts that pass too")
	cmd.MarkFlagsMutuallyExclusive("url", "config")
	root.AddCommand(cmd)
}

func (f *testFlags) run(cmd *cobra.Command, args []string) (err error) {
	if f.config != "" {
		if f.Settings, err = settings.Load(f.config); err != nil {
			return err
		}
		if len(f.Settings.Games) > 0 && !f.Settings.Listed(f.Game) {
			return errors.New("--config needs --game, with the name of a game that the file lists")
		}
	}
	files, err := scriptFiles(args)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.diagram {
		out = cmd.ErrOrStderr()
	}
	var results []*script.Result
	var failed, skipped int
	for _, file := range files {
		result := script.RunFile(cmd.Context(), file, f.Options)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		results = append(results, result)
		switch {
		case result.Failed():
			failed++
			fmt.Fprintln(out, "FAIL", result.Report())
		case result.Skipped:
			skipped++
			fmt.Fprint(out, "SKIP ", result.Report())
		default:
			fmt.Fprintf(out, "ok   %s (%v)\n", file, result.Took.Round(100*time.Microsecond))
			if f.timeline {
				fmt.Fprintln(out, result.Timeline())
			}
		}
		if f.diagram {
			fmt.Fprint(cmd.OutOrStdout(), result.Diagram())
		}
	}
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", len(results)-failed-skipped, failed, skipped)
	if f.junit != "" {
		var xml []byte
		if xml, err = script.JUnit(results); err == nil {
			err = os.WriteFile(f.junit, xml, 0o644)
		}
	}
	if failed > 0 {
		return errors.Join(err, fmt.Errorf("%d of %d scripts failed", failed, len(results)))
	}
	if skipped == len(results) {
		return errors.Join(err, errors.New("nothing was tested: every script was skipped, for the reasons above; without --url they run in virtual time"))
	}
	return err
}

// scriptFiles expands folders, and the patterns that Windows shells leave alone. What names nothing is kept, to fail.
func scriptFiles(args []string) (files []string, _ error) {
	for _, arg := range args {
		found, _ := filepath.Glob(filepath.Join(arg, "*.duo"))
		if info, err := os.Stat(arg); err != nil {
			found, _ = filepath.Glob(arg)
		} else if info.IsDir() && len(found) == 0 {
			return nil, fmt.Errorf("the folder %s holds no .duo file; folders inside it are not searched", arg)
		}
		if len(found) == 0 {
			found = []string{arg}
		}
		files = append(files, found...)
	}
	return files, nil
}
