package cli

import (
	"github.com/spf13/cobra"

	"slotwise/store"
)

func newCancelCommand(s *settings) *cobra.Command {
	return control{
		done:   "cancelled",
		change: (*store.Store).Cancel,
	}.attach(s, &cobra.Command{
		Use:   "cancel SWEEP [RUN_ID...]",
		Short: "Stop a sweep, or some of its runs, and keep their results",
		Long: `Stop a sweep, or some of its runs, at their latest checkpoints. Their results stay.
A search goes on without a cancelled run. ` + "`slotwise resume` undoes it.",
		Args: cobra.MinimumNArgs(1),
	})
}
