package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"slotwise/report"
)

func newImportanceCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "importance [SWEEP]",
		Short: "Print how much each varied parameter matters",
		Long: `Print how much each varied parameter matters: the share of the variance of the sweep's metric
that it explains alone, by functional ANOVA, with a 95% interval. With no SWEEP, it takes the newest.`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object a parameter")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		reader, release, err := s.readResults(cmd.Context())
		if err != nil {
			return err
		}
		defer release()
		return report.PrintImportance(cmd.Context(), cmd.OutOrStdout(), reader, strings.Join(args, ""), *asJSON)
	}
	return cmd
}
