package cli

import (
	"context"

	"github.com/spf13/cobra"

	"slotwise/store"
)

func newExtendCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extend SWEEP [RUN_ID...] --iterations N",
		Short: "Train a sweep's runs on, to N iterations in all",
		Long: `Train a sweep's runs on, to N iterations in all. They reach the same weights as if they had
been that long from the start. Runs that were stopped early stay stopped, unless
they are named, by run id or with --trial. Then only the named ones are extended.
With no cluster set, it does the work itself, as run does.`,
		Example: "  slotwise extend quickstart --iterations 200\n" +
			"  slotwise extend quickstart --trial 0,3 --iterations 500",
		Args: cobra.MinimumNArgs(1),
	}
	iterations := cmd.Flags().Int("iterations", 0, "the total, counting those already done")
	_ = cmd.MarkFlagRequired("iterations") // fails only for a flag that does not exist
	trials := cmd.Flags().Int64Slice("trial", nil, "extend only the trials with these `numbers`, as on the leaderboard")
	return control{
		done: "extended", makesWork: true,
		change: func(st *store.Store, ctx context.Context, selection store.Selection) (int, error) {
			if len(selection.Runs)+len(*trials) > 0 {
				return st.ExtendSome(ctx, selection, *trials, *iterations)
			}
			return st.Extend(ctx, selection.Sweep, *iterations)
		},
	}.attach(s, cmd)
}
