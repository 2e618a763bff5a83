package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	sdk "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/saved"
)

func init() {
	command := &cobra.Command{
		Use:   "import FILE_OR_FOLDER...",
		Short: "Import another Scratch cloud server's variables into a running server",
		Long: "Import files named PROJECT_ID.json, each one JSON object of cloud variables' names and values.\n" +
			"Each file is taken whole or not at all.",
		Args: cobra.MinimumNArgs(1),
	}
	server := clientFlags(command.Flags())
	overwrite := command.Flags().Bool("overwrite", false, "replace variables for which the server has another value")

	importFile := func(cmd *cobra.Command, file string) error {
		project, err := saved.Read(file)
		if err != nil {
			return err
		}
		var stored int
		err = server.With(cmd.Context(), project.Game, func(client *sdk.Client) (err error) {
			stored, err = project.Import(cmd.Context(), client, *overwrite)
			return err
		}, sdk.WithPatience(varPatience))
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %d stored, %d already there\n", file, stored, len(project.Variables)-stored)
		return err
	}

	command.RunE = func(cmd *cobra.Command, paths []string) error {
		files, err := saved.Files(paths...)
		if err != nil {
			return err
		}
		refused := 0
		for _, file := range files {
			if err := importFile(cmd, file); errors.Is(err, sdk.ErrUnreachable) || err != nil && cmd.Context().Err() != nil {
				return err
			} else if err != nil {
				cmd.PrintErrln(err)
				refused++
			}
		}
		if refused > 0 {
			return fmt.Errorf("%d of %d files were not imported", refused, len(files))
		}
		return nil
	}
	root.AddCommand(command)
}
