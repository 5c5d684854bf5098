package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"slotwise/coordinator"
	"slotwise/schema"
	sweepfile "slotwise/schema/sweep"
	"slotwise/store"
	"slotwise/task"
)

func newSubmitCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit SWEEP.yaml",
		Short: "Hand a sweep, and the files it names, to the cluster",
		Long: `Hand a sweep, and the files it names, to the cluster. It needs only the database.
Doing it twice changes nothing. With more seeds, values, trials or iterations, it adds the missing work.`,
		Args: cobra.ExactArgs(1),
	}
	wait := cmd.Flags().Bool("wait", false, "follow the sweep to its end, and fail if a run does")
	s.submitThen(cmd, func(st *store.Store, sweep *schema.Sweep, submitted coordinator.Submitted) error {
		if submitted.Changed {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: submitted; runs added: %d\n", sweep.Name, submitted.Runs)
		} else {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: already submitted; nothing to add\n", sweep.Name)
		}
		if !*wait {
			return nil
		}
		return await(cmd, st, sweep.Name)
	})
	return cmd
}

// submitThen makes a command submit the sweep file that it is given, and then go on with next.
func (s *settings) submitThen(cmd *cobra.Command, next func(*store.Store, *schema.Sweep, coordinator.Submitted) error) {
	dryRun := addDryRunFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sweep, err := sweepfile.Read(args[0])
		if err != nil {
			return err
		}
		if *dryRun {
			return s.dryRun(cmd, sweep)
		}
		st, release, err := s.openStore(cmd.Context())
		if err != nil {
			return err
		}
		defer release()
		submitted, err := submit(cmd, st, sweep)
		if err != nil {
			return err
		}
		return next(st, sweep, submitted)
	}
}

// submit stores a sweep with its inputs, and prints what the user should know of them.
func submit(cmd *cobra.Command, st *store.Store, sweep *schema.Sweep) (coordinator.Submitted, error) {
	freezer := task.NewFreezer(filepath.Dir(sweep.Path))
	err := freezer.ReadParents(sweep, func(name string) ([]byte, error) {
		checkpoint, err := st.FindModel(cmd.Context(), name)
		return checkpoint.Data, err
	})
	if err != nil {
		return coordinator.Submitted{}, err
	}
	for _, parent := range sweep.Parents {
		sets, err := st.TrainingSets(cmd.Context(), sweep.Name, parent.Name)
		if err != nil {
			return coordinator.Submitted{}, err
		}
		freezer.RecallAncestry(parent.Name, sets)
	}
	submitted, err := coordinator.Submit(cmd.Context(), st, coordinator.Submission{
		Sweep: sweep, Version: version(), Check: task.Check,
		Freeze: func(params schema.Params) (schema.Frozen, error) {
			frozen, err := freezer.Freeze(params)
			return frozen, sweep.Locate(params, err)
		},
		Sources:     func() map[string][]byte { return freezer.Sources() },
		CheckParent: freezer.CheckParent,
	})
	for _, notice := range slices.Concat(sweep.Notices, submitted.Notices) {
		fmt.Fprintln(cmd.ErrOrStderr(), notice)
	}
	return submitted, err
}
