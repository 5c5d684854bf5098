package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"slotwise/internal/services"
	"slotwise/report"
	"slotwise/schema"
)

func addDryRunFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("dry-run", false, "list the runs and estimate time, memory and storage, and store nothing")
}

func (s *settings) dryRun(cmd *cobra.Command, sweep *schema.Sweep) error {
	plan, err := report.NewPlan(cmd.Context(), sweep, services.AllottedMemory())
	if err != nil {
		return err
	}
	for _, notice := range slices.Concat(sweep.Notices, plan.Notices) {
		fmt.Fprintln(cmd.ErrOrStderr(), notice)
	}
	return plan.Print(cmd.OutOrStdout(), cmp.Or(s.worker.Slots, services.AllottedCPUs()))
}
