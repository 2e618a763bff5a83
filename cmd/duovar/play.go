package main

import (
	"encoding/json"
	"errors"
	"log"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	sdk "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/terminal"
)

func init() {
	command := &cobra.Command{
		Use:   "play GAME",
		Short: "Play from the terminal: lines in, lines out",
		Long: "Wait for a match, send each line of input, and print each message. Status goes to stderr.\n" +
			"With --bot, be a sparring partner for a game under development.",
		Example: "  duovar play chess\n  duovar play chess --bot --lag 300ms --vanish --after 10s",
		Args:    cobra.ExactArgs(1),
	}
	flags := command.Flags()
	server := clientFlags(flags)
	queue := flags.String("queue", "", `the queue (default "default")`)
	value := flags.String("value", "", "meet only players with this value")
	rating := flags.Float64("rating", 0, "the player's level, in a queue that matches by it")
	size := flags.Int("size", 0, "seats at the table (default: the queue's)")
	profile := flags.String("profile", "", "`JSON` that opponents see")

	var player terminal.Player
	flags.BoolVar(&player.Out.JSON, "json", false, "read a JSON value from each line, and print JSON objects")
	flags.DurationVar(&player.Linger, "linger", time.Second, "how long to wait for answers after the input ends")

	isBot := flags.Bool("bot", false, "play by itself, match after match")
	var bot terminal.Bot
	botFlags := pflag.NewFlagSet("bot", pflag.ContinueOnError)
	botFlags.IntVar(&bot.Matches, "matches", 0, "bot: stop after this many matches")
	botFlags.BoolVar(&bot.Echo, "echo", true, "bot: send each message back")
	botFlags.DurationVar(&bot.Lag, "lag", 0, "bot: delay each echo, and each answer to an offer")
	botFlags.DurationVar(&bot.TabOut, "tab-out", 0, "bot: be away for this long, as a hidden tab is")
	botFlags.BoolVar(&bot.Vanish, "vanish", false, "bot: drop the connection without leaving, and exit")
	botFlags.StringVar(&bot.When, "when", terminal.InMatch, "bot: tab out or vanish in the match, or at the offer")
	botFlags.DurationVar(&bot.After, "after", 3*time.Second, "bot: how far into the match")
	flags.AddFlagSet(botFlags)

	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		botFlags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && !*isBot {
				err = errors.New("--" + flag.Name + " is for a bot: add --bot")
			}
		})
		if err != nil {
			return err
		}
		status := log.New(cmd.ErrOrStderr(), "", 0)
		options := []sdk.Option{sdk.WithQueue(*queue), sdk.WithStatus(func(s sdk.Status) { status.Print(s) })}
		for name, option := range map[string]sdk.Option{
			"value": sdk.WithValue(*value), "rating": sdk.WithRating(*rating),
			"size": sdk.WithSize(*size), "profile": sdk.WithProfile(json.RawMessage(*profile)),
		} {
			if flags.Changed(name) {
				options = append(options, option)
			}
		}
		player.In, player.Out.Writer, player.Log, bot.Log = cmd.InOrStdin(), cmd.OutOrStdout(), status, status
		return server.With(cmd.Context(), args[0], func(client *sdk.Client) error {
			if *isBot {
				return bot.Play(cmd.Context(), client)
			}
			return player.Play(cmd.Context(), client)
		}, options...)
	}
	root.AddCommand(command)
}
