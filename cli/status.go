package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"slotwise/report"
)

func newStatusCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [SWEEP]",
		Short: "Show how far each sweep has come, or each run of one",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object a sweep or, for one sweep, a run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		st, release, err := s.openStore(cmd.Context())
		if err != nil {
			return err
		}
		defer release()
		show := report.PrintStatus
		if *asJSON {
			show = report.PrintStatusJSON
		}
		return show(cmd.Context(), cmd.OutOrStdout(), st, strings.Join(args, ""))
	}
	return cmd
}
