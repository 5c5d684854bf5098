package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/internal/files"
	"slotwise/llvm/cpus"
	"slotwise/sim"
)

func newMachineCommand(*settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "machine [CPU] [-o FILE.yaml]",
		Short: "Write the machine file of a CPU that LLVM models",
		Long: `Write the machine file of an in-order CPU that LLVM models, or of a built-in machine.
With no CPU, list them. Each name also serves wherever a machine is asked for.`,
		Example: "  slotwise machine cortex-a55 -o a55.yaml",
		Args:    cobra.MaximumNArgs(1),
	}
	output := cmd.Flags().StringP("output", "o", "-", "the `file` to write, or - for standard output")
	writesAs(cmd.Flags(), "output", files.YAMLText)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		names := func() []string { return slices.Concat(sim.BuiltinMachines(), cpus.Names()) }
		switch {
		case len(args) == 0 && cmd.Flags().Changed("output"):
			return withUsage(cmd, errors.New("name the CPU"))
		case len(args) == 0:
			_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(names(), "\n"))
			return err
		case !sim.IsBuiltinMachine(args[0]):
			const format = "LLVM does not model %q as an in-order CPU%s\n`slotwise machine` lists those that it does"
			return fmt.Errorf(format, args[0], files.Suggest(args[0], names()))
		}
		m, err := sim.LoadMachine(args[0])
		if err != nil {
			return err
		}
		return writeResult(cmd, *output, m.Source)
	}
	return cmd
}
