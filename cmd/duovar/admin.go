package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/admin"
	"github.com/duovar/duovar/internal/owner"
)

// dashboardLife is how long a link or token for the dashboard works unless --for says.
const dashboardLife = 12 * time.Hour

// adminCall is one run of a subcommand of admin. Its flags fill request.
type adminCall struct {
	request wire.AdminRequest
	life    time.Duration
	args    []string
	out     io.Writer
	ask     func(game string) (*admin.Answer, error)
}

// lifetime is a flag's duration, which may also be in days.
type lifetime time.Duration

func (l *lifetime) Set(text string) error {
	d, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil {
		return errors.New("write a time such as 90m or 48h, or whole days such as 7d")
	}
	*l = lifetime(d)
	return nil
}

// String is empty for 0, so that the help shows no default.
func (l *lifetime) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (*lifetime) Type() string { return "duration" }

func init() {
	group := &cobra.Command{
		Use:     "admin",
		Short:   "Open the dashboard, moderate players and rotate keys",
		Example: "  duovar admin login\n  duovar admin ban chess @ada --for 7d --reason cheating",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	add := func(use, short, op string, args int, run func(*adminCall) error) (*cobra.Command, *adminCall) {
		call := &adminCall{request: wire.AdminRequest{Op: op}}
		command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args)}
		call.bind(command, run)
		group.AddCommand(command)
		return command, call
	}
	const told = "`text` that the player is shown"

	command, call := add("login", "Print a link that opens the dashboard", wire.OpToken, 0, (*adminCall).login)
	call.life = dashboardLife
	command.Flags().Var((*lifetime)(&call.life), "for", "how long the link works")
	command, call = add("token dashboard|metrics", "Print a token for the Authorization header", wire.OpToken, 1, (*adminCall).token)
	command.Flags().Var((*lifetime)(&call.life), "for", "how long it works (default 12h for the dashboard, ten years for metrics)")
	command.ValidArgs = []string{wire.ScopeDashboard, wire.ScopeMetrics}
	add("revoke", "End every link and token given out so far", wire.OpRevoke, 0, func(c *adminCall) error {
		return c.report("", func(*admin.Answer) string { return "Revoked every dashboard link and metrics token." })
	})

	command, call = add("remove GAME PLAYER", "Take a player out of a game, and disconnect them", wire.OpRemove, 2, (*adminCall).moderate)
	command.Flags().StringVar(&call.request.Reason, "reason", "", told)
	command, call = add("ban GAME PLAYER", "Remove a player, and keep them out", wire.OpBan, 2, (*adminCall).moderate)
	command.Flags().StringVar(&call.request.Reason, "reason", "", told)
	command.Flags().Var((*lifetime)(&call.life), "for", "how long the ban lasts, such as 48h or 7d (default for good)")
	add("unban GAME PLAYER", "Let a player back in", wire.OpUnban, 2, (*adminCall).moderate)
	add("bans GAME", "List a game's bans, as lines of JSON", wire.OpSurvey, 1, (*adminCall).bans)
	add("erase GAME PLAYER", "Remove a player, and delete their data for good", wire.OpErase, 2, (*adminCall).moderate)

	add("rotate-keys", "Sign with a new key, while the old ones stay good", wire.OpRotateKeys, 0, func(c *adminCall) error {
		return c.report("", func(a *admin.Answer) string {
			return fmt.Sprintf("Added a key, which starts to sign in %s. Keys: %d.", owner.KeyWait, a.Keys)
		})
	})
	command, call = add("retire-keys --keep N", "Drop old keys; guests whose tokens they signed lose their saves", wire.OpRetireKeys, 0, func(c *adminCall) error {
		return c.report("", func(a *admin.Answer) string { return fmt.Sprintf("Keys left: %d.", a.Keys) })
	})
	command.Flags().Uint64Var((*uint64)(&call.request.Keep), "keep", 0, "how many of the newest keys stay")
	root.AddCommand(group)
}

func (c *adminCall) bind(command *cobra.Command, run func(*adminCall) error) {
	connect := adminFlags(command)
	command.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case cmd.Flags().Changed("for") && c.life < time.Second:
			return errors.New("--for must be at least 1s")
		case slices.ContainsFunc(append(args, c.request.Reason), func(text string) bool { return !utf8.ValidString(text) }):
			return errors.New("arguments must be UTF-8 text")
		case slices.Contains(args, ""):
			return fmt.Errorf("an argument is empty; usage: %s", cmd.UseLine())
		}
		conn, err := connect()
		if err != nil {
			return err
		}
		defer conn.Close()
		c.args, c.out = args, cmd.OutOrStdout()
		c.ask = func(game string) (*admin.Answer, error) {
			c.request.TTL = wire.Count(c.life.Milliseconds())
			return admin.Ask(cmd.Context(), conn, game, c.request)
		}
		return run(c)
	}
}

func (c *adminCall) report(game string, say func(*admin.Answer) string) error {
	answer, err := c.ask(game)
	if err == nil {
		_, err = fmt.Fprintln(c.out, say(answer))
	}
	return err
}

// login puts the token in the link's fragment, which browsers never send.
func (c *adminCall) login() error {
	c.request.Scope = wire.ScopeDashboard
	return c.report("", func(a *admin.Answer) string { return a.Dashboard + "#token=" + a.Token })
}

func (c *adminCall) token() error {
	if c.request.Scope = c.args[0]; c.life == 0 && c.request.Scope == wire.ScopeMetrics {
		c.life = 10 * 365 * 24 * time.Hour
	} else if c.life == 0 {
		c.life = dashboardLife
	}
	return c.report("", func(a *admin.Answer) string { return a.Token })
}

func (c *adminCall) moderate() error {
	c.request.Player = c.args[1]
	return c.report(c.args[0], func(a *admin.Answer) string {
		switch op := c.request.Op; {
		case op == wire.OpErase:
			return fmt.Sprintf("Erased. Variables deleted: %d.", a.Deleted)
		case op == wire.OpUnban:
			return "Unbanned."
		case op == wire.OpRemove:
			return "Removed."
		case a.Removed:
			return "Banned and removed."
		}
		return "Banned. They were not in the game."
	})
}

func (c *adminCall) bans() error {
	c.request.Of = "bans"
	for {
		page, err := c.ask(c.args[0])
		if err != nil {
			return err
		}
		for _, row := range page.Rows {
			if _, err := fmt.Fprintln(c.out, row); err != nil {
				return err
			}
		}
		if c.request.After = page.Next; page.Next == "" {
			return nil
		}
	}
}
