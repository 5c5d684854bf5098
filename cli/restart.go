package cli

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

// restartedFlag tells a command that it has already made its change, and has only the work left.
const restartedFlag = "restarted"

// restart replaces the process with a new one of the same command and process id. It returns only if it cannot.
func restart(cmd *cobra.Command, reason error) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "%v; restarting to be rid of it\n", reason)
	args := os.Args
	if flag := cmd.Flags().Lookup(restartedFlag); flag != nil && !flag.Changed {
		args = slices.Insert(slices.Clone(args), 1, "--"+restartedFlag+"=true")
	}
	program, err := os.Executable()
	if err == nil {
		err = syscall.Exec(program, args, os.Environ())
	}
	return fmt.Errorf("cannot restart: %w", err)
}
