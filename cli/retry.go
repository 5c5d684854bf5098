package cli

import (
	"github.com/spf13/cobra"

	"slotwise/store"
)

func newRetryCommand(s *settings) *cobra.Command {
	return control{
		done: "retried", makesWork: true,
		change: (*store.Store).Retry,
	}.attach(s, &cobra.Command{
		Use:   "retry SWEEP [RUN_ID...]",
		Short: "Let failed runs go on from their latest checkpoints",
		Long: `Let failed runs go on from their latest checkpoints, once the cause is mended.
With no cluster set, it does the work itself, as run does.`,
		Args: cobra.MinimumNArgs(1),
	})
}
