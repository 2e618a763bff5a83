package main

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	sdk "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/terminal"
)

// varCall is one run of a subcommand of var. Its args follow the game.
type varCall struct {
	*sdk.Client
	ctx      context.Context
	args     []string
	options  []sdk.VarOption
	asString bool
	out      terminal.Output
}

func init() {
	group := &cobra.Command{
		Use:   "var",
		Short: "Read and write a game's variables",
		Example: "  duovar var set chess shared.motd 'Good luck'\n  duovar var add chess shared.games 1\n" +
			"  duovar var list chess --url nats://127.0.0.1:4222 --nkey duovar-data/admin.nk",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(
		varCommand("get GAME NAME", "Print a variable", func(v varCall) error { return v.print(v.Get(v.ctx, v.args[0])) }),
		varCommand("set GAME NAME VALUE", "Store JSON, or any other text as a string", func(v varCall) (err error) {
			var value any = v.args[1]
			if !v.asString {
				if value, err = terminal.ParseValue(v.args[1]); err != nil {
					return err
				}
			}
			return v.print(v.Set(v.ctx, v.args[0], value, v.options...))
		}),
		varCommand("delete GAME NAME", "Delete a variable", func(v varCall) error { return v.Delete(v.ctx, v.args[0], v.options...) }),
		varCommand("add GAME NAME NUMBER", "Add to a number, and print the sum", func(v varCall) error { return v.count(v.Add) }),
		varCommand("max GAME NAME NUMBER", "Keep the higher number, and print it", func(v varCall) error { return v.count(v.Max) }),
		varCommand("list GAME [PREFIX]", "Print variables in order of name", func(v varCall) error {
			return terminal.List(v.ctx, v.Client, strings.Join(v.args, ""), v.out)
		}),
	)
	root.AddCommand(group)
}

func (v varCall) print(result sdk.Var, err error) error {
	if err != nil {
		return err
	}
	return v.out.Value(result)
}

func (v varCall) count(apply func(context.Context, string, any, ...sdk.VarOption) (sdk.Var, error)) error {
	if !json.Valid([]byte(v.args[1])) {
		return fmt.Errorf("%q is not a number; write it like -12 or 0.5", v.args[1])
	}
	return v.print(apply(v.ctx, v.args[0], json.RawMessage(v.args[1]), v.options...))
}

func varCommand(use, short string, run func(varCall) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, DisableFlagParsing: true}
	var call varCall
	var ifRev uint64
	var ttl time.Duration
	flags := command.Flags()
	server := clientFlags(flags)
	flags.BoolVar(&call.out.JSON, "json", false, "print JSON objects, with revisions")
	switch command.Name() {
	case "set":
		flags.BoolVar(&call.asString, "string", false, "store VALUE as a string even if it is JSON")
		fallthrough
	case "add", "max":
		flags.DurationVar(&ttl, "ttl", 0, "delete the variable after this long")
		fallthrough
	case "delete":
		flags.Uint64Var(&ifRev, "if-rev", 0, "only if the variable is at this revision; 0 means absent")
	}

	command.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := parseKeepingNegatives(cmd, args)
		if help, _ := flags.GetBool("help"); help {
			return cmd.Help()
		}
		if most := strings.Count(use, " "); err == nil && (len(args) > most || len(args) < most-strings.Count(use, "[")) {
			err = fmt.Errorf("usage: %s (quote a value that has spaces)", cmd.UseLine())
		}
		if err != nil {
			return err
		}
		if flags.Changed("if-rev") {
			call.options = append(call.options, sdk.IfRev(ifRev))
		}
		if flags.Changed("ttl") {
			call.options = append(call.options, sdk.TTL(ttl))
		}
		return server.With(cmd.Context(), args[0], func(client *sdk.Client) error {
			call.Client, call.ctx, call.args, call.out.Writer = client, cmd.Context(), args[1:], cmd.OutOrStdout()
			return run(call)
		}, sdk.WithPatience(varPatience))
	}
	return command
}

// parseKeepingNegatives parses flags, but takes -5 for a number. It hides behind a NUL, which no argument can hold.
func parseKeepingNegatives(cmd *cobra.Command, args []string) ([]string, error) {
	negative := regexp.MustCompile(`^-\d`)
	wantsValue := false
	for i, arg := range args {
		if !wantsValue {
			args[i] = negative.ReplaceAllString(arg, "\x00$0")
		}
		name, isFlag := strings.CutPrefix(arg, "--")
		flag := cmd.Flags().Lookup(name)
		wantsValue = isFlag && flag != nil && flag.NoOptDefVal == ""
	}
	err := cmd.Flags().Parse(args)
	args = cmd.Flags().Args()
	for i, arg := range args {
		args[i] = strings.TrimPrefix(arg, "\x00")
	}
	return args, err
}
