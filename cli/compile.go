package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/internal/files"
	"slotwise/llvm/hexagon"
	"slotwise/models"
	"slotwise/report"
	"slotwise/store"
	"slotwise/task/compile"
)

// compileCommand is one run of `slotwise compile`.
type compileCommand struct {
	*cobra.Command
	options          hexagon.Options
	output, model    string
	samples          int
	without          []string
	report, jsonRows bool
}

func newCompileCommand(*settings) *cobra.Command {
	c := &compileCommand{Command: &cobra.Command{
		Use:   "compile FILE -o FILE.s [flags] [CLANG_FLAGS]",
		Short: "Compile C or optimised LLVM IR to faster code for Hexagon",
		Long: `Compile C or optimised LLVM IR to faster code for Hexagon, with LLVM 22.
Any flag that is not listed here goes to clang, so CC="slotwise compile" can build a Makefile's objects.`,
		Example:               "  slotwise compile fir.c -o fir.o -Iinclude -DTAPS=32 --report",
		DisableFlagsInUseLine: true,
		DisableFlagParsing:    true,
	}}
	flags := c.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "the file to write: assembly (.s, or - for standard output) or an object (.o)")
	flags.IntVar(&c.options.Effort, "effort", hexagon.DefaultEffort, fmt.Sprintf("from %d to %d; each step doubles the search", hexagon.MinEffort, hexagon.MaxEffort))
	flags.StringVar(&c.model, "model", "", "a scheduling model from slotwise export, which then suggests orders for blocks too")
	flags.IntVar(&c.samples, "samples", 2, "the model's schedules of each region; 0 for one greedy pass")
	flags.StringSliceVar(&c.without, "without", nil, "parts to leave out, to measure them: "+strings.Join(hexagon.PartNames, ", "))
	flags.Uint32Var(&c.options.Seed, "seed", 0, "the search's random seed; another gives other code, about as fast")
	flags.IntVar(&c.options.Jobs, "jobs", 0, "how many things to do at once (default one a CPU)")
	flags.BoolVar(&c.report, "report", false, "show each function before and after")
	flags.BoolVar(&c.jsonRows, "json", false, "print the report as one JSON object a function")
	c.RunE = func(_ *cobra.Command, args []string) error {
		own, others := c.partition(args)
		if err := flags.Parse(own); err != nil {
			return withUsage(c.Command, err)
		}
		if help, _ := flags.GetBool("help"); help {
			return c.Help()
		}
		line, err := hexagon.ParseCommandLine(others)
		if err == nil {
			err = c.check(line)
		}
		if err != nil {
			return withUsage(c.Command, err)
		}
		return c.run(line)
	}
	return c.Command
}

// partition parts this command's flags from a compiler's arguments.
func (c *compileCommand) partition(args []string) (own, others []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		switch flag := c.Flag(name); {
		case arg == "--":
			return own, append(others, args[i+1:]...)
		case arg == "-o", strings.HasPrefix(arg, "--") && flag != nil && !hasValue && flag.NoOptDefVal == "":
			own = append(own, args[i:min(i+2, len(args))]...)
			i++
		case arg == "-h", strings.HasPrefix(arg, "-o"), strings.HasPrefix(arg, "--") && flag != nil:
			own = append(own, arg)
		case hexagon.TakesValue(arg):
			others = append(others, args[i:min(i+2, len(args))]...)
			i++
		default:
			others = append(others, arg)
		}
	}
	return own, others
}

func (c *compileCommand) check(line hexagon.CommandLine) (err error) {
	c.output = cmp.Or(c.output, line.DefaultOutput())
	switch extension := strings.ToLower(filepath.Ext(c.output)); {
	case hexagon.IsSource(c.output) || isSameFile(c.output, line.Input) || c.model != "" && isSameFile(c.output, c.model):
		return fmt.Errorf("%s is an input, or is named like one; write to a .s or .o file", c.output)
	case line.Stage == "" && extension != ".s" && extension != ".o" && c.output != "-" && !strings.HasPrefix(c.output, "/dev/"):
		return fmt.Errorf("compile does not link; name %s with .s or .o, or say which it is with -S or -c", c.output)
	case c.output == "-" && c.jsonRows:
		return errors.New("--json and -o - would both write to standard output")
	case c.Flags().Changed("samples") && c.model == "":
		return errors.New("--samples is for the schedules of a --model")
	case c.samples < 0 || c.options.Jobs < 0:
		return errors.New("--samples and --jobs cannot be negative")
	}
	c.options.Without, err = hexagon.ParseParts(c.without)
	return err
}

func (c *compileCommand) run(line hexagon.CommandLine) error {
	debug.SetGCPercent(800) // the search makes much garbage, and keeps little
	if c.model != "" {
		checkpoint, err := models.ReadFile(c.model)
		if err != nil {
			return err
		}
		if c.options.Advisor, err = compile.HexagonAdvisor(checkpoint.Model.Marshal(), c.samples); err != nil {
			return fmt.Errorf("%s: %w", c.model, err)
		}
	}
	module, warnings, err := hexagon.Load(c.Context(), line.Input, line.ClangFlags(c.output))
	if err != nil {
		return err
	}
	_, _ = c.ErrOrStderr().Write(warnings)
	c.options.LLCFlags = line.LLC
	result, err := hexagon.Compile(c.Context(), module, c.options)
	if err != nil {
		return fmt.Errorf("%s: %w", line.Input, err)
	}
	_, _ = c.ErrOrStderr().Write(result.Warnings)
	code := result.Assembly
	if line.WantsObject(c.output) {
		if code, err = hexagon.Assemble(c.Context(), code, module, line.LLC...); err != nil {
			return fmt.Errorf("%s: %w", line.Input, err)
		}
	}
	table := c.OutOrStdout()
	if c.output == "-" {
		_, err = table.Write(code)
		table = c.ErrOrStderr()
	} else {
		err = files.WriteAtomic(c.output, code, 0o666)
	}
	if err != nil {
		return err
	}
	return c.tell(table, line.Input, result.Functions)
}

func (c *compileCommand) tell(out io.Writer, input string, functions []hexagon.Outcome) error {
	for _, f := range functions {
		if !f.Understood {
			fmt.Fprintf(c.ErrOrStderr(), "%s: note: %s keeps LLVM's code: %s\n", input, report.Printable(f.Name), f.Kept)
		}
		if c.jsonRows {
			if err := json.NewEncoder(out).Encode(f); err != nil {
				return err
			}
		}
	}
	if !c.report || c.jsonRows {
		return nil
	}
	fmt.Fprintln(c.ErrOrStderr(), "Cycles are a model's packets and stalls in one call, without callees, by LLVM's guess at how often each block runs.")
	return printOutcomes(report.NewTable(out), functions)
}

func printOutcomes(table *report.Table, functions []hexagon.Outcome) error {
	columns := []store.Column{{Name: "function"}}
	for _, name := range []string{"llc's cycles", "ours", "ratio", "llc's instructions", "ours"} {
		columns = append(columns, store.Column{Name: name, Type: store.NumberCell})
	}
	err := table.Head(append(columns, store.Column{Name: "from"}))
	for _, f := range functions {
		from, figures := cmp.Or(f.From, "llc's default"), make([]string, len(columns)-1)
		if f.Kept != "" {
			from = "kept: " + f.Kept
		}
		if f.Before > 0 {
			figures = strings.Fields(fmt.Sprintf("%.1f %.1f %.3f %d %d", f.Before, f.After, f.After/f.Before, f.OpsBefore, f.OpsAfter))
		}
		err = cmp.Or(err, table.Add(slices.Concat([]string{f.Name}, figures, []string{from})...))
	}
	return cmp.Or(err, table.Flush())
}
