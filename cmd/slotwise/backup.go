package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
)

func newBackupCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup -o FILE",
		Short: "Write every sweep, result and model to one file, while runs go on",
		Args:  cobra.NoArgs,
	}
	output := cmd.Flags().StringP("output", "o", "", "the `file` to write, a zip archive")
	_ = cmd.MarkFlagRequired("output") // fails only for an unknown flag
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if info, err := os.Stat(*output); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", *output)
		}
		st, release, err := s.openStore(cmd.Context())
		if err != nil {
			return err
		}
		defer release()
		// With the wrong home or URL, an empty backup would replace yesterday's good one.
		sweeps, err := st.AllProgress(cmd.Context())
		if err != nil {
			return err
		}
		if len(sweeps) == 0 {
			return fmt.Errorf("the database holds no sweep, so %s was not written; `slotwise doctor` says which database this is", *output)
		}
		file, err := renameio.NewPendingFile(*output, renameio.WithTempDir(filepath.Dir(*output)), renameio.WithPermissions(0o600))
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", *output, err)
		}
		defer func() { _ = file.Cleanup() }()
		if err := st.Backup(cmd.Context(), file); err != nil {
			return err
		}
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: sweeps saved: %d\n", *output, len(sweeps))
		return nil
	}
	return cmd
}
