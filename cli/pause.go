package cli

import (
	"github.com/spf13/cobra"

	"slotwise/store"
)

func newPauseCommand(s *settings) *cobra.Command {
	return control{
		done:   "paused",
		change: (*store.Store).Pause,
	}.attach(s, &cobra.Command{
		Use:   "pause SWEEP [RUN_ID...]",
		Short: "Hold a sweep, or some of its runs, until `resume`",
		Long: `Hold a sweep, or some of its runs, at their latest checkpoints, and free their workers.
A search waits for a paused run, so pausing changes no result.`,
		Args: cobra.MinimumNArgs(1),
	})
}
