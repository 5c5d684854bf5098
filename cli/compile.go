package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/llvm"
	"slotwise/llvm/driver"
)

// compileCommand is one run of `slotwise compile`.
type compileCommand struct {
	*cobra.Command
	compileFlags
	output           string
	object, assembly bool // -c and -S
}

func newCompileCommand(*settings) *cobra.Command {
	c := &compileCommand{Command: &cobra.Command{
		Use:   "compile FILE -o FILE.s [flags] [CLANG_FLAGS]",
		Short: "Compile C or optimised LLVM IR to faster code",
		Long: `Compile C or optimised LLVM IR to faster code, with LLVM 22.
IR names its target and CPU. C takes clang's --target and -mcpu, and is for Hexagon V67 without them.
Any flag that is not listed here is clang's, and is honoured or refused. For whole builds, see slotwise cc.`,
		Example:               "  slotwise compile fir.c -o fir.o -Iinclude -DTAPS=32 --report",
		DisableFlagsInUseLine: true,
		DisableFlagParsing:    true,
	}}
	c.Flags().StringVarP(&c.output, "output", "o", "",
		"the `file` to write: assembly (.s, or - for standard output) or an object (.o)")
	c.addTo(c.Command, "")
	c.RunE = func(_ *cobra.Command, args []string) error {
		own, others := c.partition(args)
		if err := c.Flags().Parse(own); err != nil {
			return withUsage(c.Command, err)
		}
		if help, _ := c.Flags().GetBool("help"); help {
			return c.Help()
		}
		if err := c.check(others); err != nil {
			return withUsage(c.Command, err)
		}
		return c.run(others)
	}
	return c.Command
}

// partition parts this command's flags from clang's arguments, and notes -c and -S.
func (c *compileCommand) partition(args []string) (own, others []string) {
	forClang := false
	for i := 0; i < len(args); i++ {
		arg, withValue := args[i], args[i:min(i+2, len(args))]
		name, _, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		flag := c.Flag(name)
		isOwn := !forClang && strings.HasPrefix(arg, "--") && flag != nil
		switch {
		case arg == "--":
			forClang = true
		case arg == "-c":
			c.object = true
		case arg == "-S":
			c.assembly = true
		case arg == "-o", isOwn && !hasValue && flag.NoOptDefVal == "":
			own = append(own, withValue...)
			i++
		case arg == "-h", strings.HasPrefix(arg, "-o"), isOwn:
			own = append(own, arg)
		case arg == "-mllvm", strings.HasPrefix(arg, "-X"): // their values look like flags
			others = append(others, withValue...)
			i++
		default:
			others = append(others, arg)
		}
	}
	return own, others
}

func (c *compileCommand) check(others []string) error {
	extension := strings.ToLower(filepath.Ext(c.output))
	named := c.output != "" && c.output != "-" && !strings.HasPrefix(c.output, "/dev/")
	switch {
	case !slices.ContainsFunc(others, func(arg string) bool { return arg != "" && (arg == "-" || arg[0] != '-') }):
		return errors.New("name a file of C or LLVM IR")
	case llvm.IsC(c.output) || llvm.IsIR(c.output) || llvm.IsHeader(c.output):
		return fmt.Errorf("%s is an input, or is named like one; write to a .s or .o file", c.output)
	case named && !c.object && !c.assembly && extension != ".s" && extension != ".o":
		return fmt.Errorf("compile does not link; name %s with .s or .o, or say which it is with -S or -c", c.output)
	case c.output == "-" && c.json:
		return errors.New("--json and -o - would both write to standard output")
	}
	return nil
}

func (c *compileCommand) wantsObject() bool {
	extension := strings.ToLower(filepath.Ext(c.output))
	return !c.assembly && (extension == ".o" || c.object && extension != ".s")
}

func (c *compileCommand) run(args []string) error {
	options, err := c.driverOptions(c.Command)
	if err != nil {
		return err
	}
	request := driver.Request{Args: args, Output: c.output, Object: c.wantsObject(), Options: options}
	compiled, err := driver.Compile(c.Context(), request)
	if err != nil {
		return err
	}
	if isSameFile(compiled.Output, compiled.Input) || c.model != "" && isSameFile(compiled.Output, c.model) {
		return fmt.Errorf("%s is an input, and would be overwritten", compiled.Output)
	}
	_, _ = c.ErrOrStderr().Write(compiled.Diagnostics)
	if err := writeResult(c.Command, compiled.Output, compiled.Code); err != nil {
		return err
	}
	c.noteIdlePatterns(c.ErrOrStderr(), compiled.Report)
	table := c.OutOrStdout()
	if compiled.Output == "-" {
		table = c.ErrOrStderr()
	}
	return c.tell(table, c.ErrOrStderr(), compiled.Report)
}
