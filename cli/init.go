package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/examples"
	"slotwise/internal/files"
	"slotwise/report"
	sweepfile "slotwise/schema/sweep"
)

func newInitCommand(*settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init SWEEP.yaml",
		Short: "Write a small, commented sweep that runs as it is, or an example",
		Long: `Write a small, commented sweep that runs as it is.
With --example, write that example's files into this folder, or into the one that is named.`,
		Example: "  slotwise init sweep.yaml\n  slotwise init --example walkthrough",
		Args:    cobra.MaximumNArgs(1),
	}
	example := cmd.Flags().String("example", "", "the `name` of an example: "+strings.Join(examples.Names(), ", "))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := strings.Join(args, "")
		switch {
		case *example != "":
			return writeExample(cmd.ErrOrStderr(), *example, path)
		case path == "":
			return withUsage(cmd, errors.New("name the file to write, or an --example"))
		}
		return writeStarter(cmd.ErrOrStderr(), path)
	}
	return cmd
}

func writeStarter(log io.Writer, path string) error {
	if err := files.YAMLText.Check(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return fmt.Errorf("%s exists already; choose another name, or remove it first", path)
	}
	if err := writeWithFolder(path, sweepfile.Starter()); err != nil {
		return err
	}
	fmt.Fprintf(log, "Wrote %s. Next:\n  slotwise run %s\n", path, report.ShellWord(path))
	return nil
}

// writeExample writes nothing if any of the example's files is there already.
func writeExample(log io.Writer, name, folder string) error {
	paths, err := examples.Paths(name)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if _, err := os.Lstat(filepath.Join(folder, path)); err == nil {
			return fmt.Errorf("%s exists already; name another folder, or remove it first", filepath.Join(folder, path))
		}
	}
	for _, path := range paths {
		text, _ := examples.FS.ReadFile(path) // Paths found it
		target := filepath.Join(folder, path)
		if err := writeWithFolder(target, text); err != nil {
			return err
		}
		fmt.Fprintln(log, "Wrote", target)
	}
	return nil
}

func writeWithFolder(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return files.WriteAtomic(path, text, 0o666)
}
