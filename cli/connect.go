package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"slotwise/internal/services"
)

func newConnectCommand(s *settings) *cobra.Command {
	var hold bool
	cmd := &cobra.Command{
		Use:   "connect [--url | COMMAND...]",
		Short: "Point psql, pandas or another program at the results, read-only",
		Long: `Runs psql, or COMMAND, with the login of a role that can only select, in DATABASE_URL and in
libpq's PG variables. The embedded database stays up until the command ends.`,
		Example: "  slotwise connect\n  slotwise connect python analysis.py\n  slotwise connect jupyter lab",
		RunE: func(cmd *cobra.Command, args []string) error {
			if hold && len(args) > 0 {
				return withUsage(cmd, errors.New("give --url or a command, not both"))
			}
			reader, release, err := s.readResults(cmd.Context())
			if err != nil {
				return err
			}
			defer release()
			login := services.LoginOf(reader.Pool())
			if hold {
				fmt.Fprintln(cmd.OutOrStdout(), login.URL())
				if s.database.URL == "" && s.database.ReaderURL == "" {
					fmt.Fprintln(cmd.ErrOrStderr(), "The embedded database stays up until Ctrl-C.")
					<-cmd.Context().Done()
				}
				return nil
			}
			if len(args) == 0 {
				args = []string{"psql"}
			}
			child := exec.Command(args[0], args[1:]...)
			child.Env = append(os.Environ(), login.Environ()...)
			child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
			if err := attend(child); child.ProcessState.ExitCode() > 0 {
				return exitStatus(child.ProcessState.ExitCode())
			} else if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&hold, "url", false, "print the URL, without any password, and keep the embedded database up")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// attend runs a child to its end. The terminal sends it Ctrl-C too, which psql and
// Python survive, so this process must as well. Other signals are passed on.
func attend(child *exec.Cmd) error {
	allowToWindDown(math.MaxInt64)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case err := <-ended:
			return err
		case received := <-signals:
			if received != os.Interrupt {
				_ = child.Process.Signal(received) // it may have just ended
			}
		}
	}
}
