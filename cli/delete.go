package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func newDeleteCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete SWEEP",
		Short: "Remove a sweep, with all its results and models",
		Long: `Remove a sweep, with all its results and models, pinned ones included. This cannot be undone,
so it asks first. It refuses while another sweep starts from one of the models.`,
		Args: cobra.ExactArgs(1),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		st, release, err := s.openStore(cmd.Context())
		if err != nil {
			return err
		}
		defer release()
		progress, err := st.Progress(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		loss := fmt.Sprintf("%q (runs: %d, iterations: %d)", progress.Sweep, progress.Runs, progress.IterationsDone)
		if !*yes {
			if err := confirm(cmd, "delete "+loss+" for good"); err != nil {
				return err
			}
		}
		if err := st.Delete(cmd.Context(), args[0]); err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "deleted", loss)
		return nil
	}
	return cmd
}

// confirm asks the user at the terminal whether to do something.
func confirm(cmd *cobra.Command, action string) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return fmt.Errorf("add --yes to %s", action)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Really %s? [y/N] ", action)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
		return errors.New("nothing was done")
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	}
}
