package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/internal/files"
	"slotwise/llvm"
	"slotwise/llvm/hexagon"
	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/sim/motion"
)

// extraction is one run of `slotwise extract`.
type extraction struct {
	cmd                       *cobra.Command
	paths, clang              []string
	machine                   string
	output, test              string
	fraction                  float64
	seed                      uint64
	minOps, maxOps            int
	keepDuplicates, functions bool
	census                    *llvm.Census // nil where ops are real instructions
}

func newExtractCommand(*settings) *cobra.Command {
	e := &extraction{cmd: &cobra.Command{
		Use:                   "extract FILE... -o FILE.jsonl [flags] [-- CLANG_FLAGS]",
		Short:                 "Turn C or LLVM IR into regions to schedule or train on",
		Example:               "  slotwise extract src/*.c -o train.jsonl --test test.jsonl --min-ops 20 -- -Iinclude",
		DisableFlagsInUseLine: true,
	}}
	flags := e.cmd.Flags()
	flags.StringVarP(&e.output, "output", "o", "-", "the file to write, or - for standard output")
	flags.StringVarP(&e.machine, "machine", "m", "dsp4", "whose classes the ops get: a built-in machine, or a machine file")
	flags.BoolVar(&e.functions, "functions", false, "write whole functions, for schedule --global")
	flags.StringVar(&e.test, "test", "", "a second file, for some of the functions to be held out in")
	flags.Float64Var(&e.fraction, "test-fraction", 0.2, "about how much to hold out")
	flags.Uint64Var(&e.seed, "seed", 1, "decides which functions are held out")
	flags.IntVar(&e.minOps, "min-ops", 1, "leave out anything smaller")
	flags.IntVar(&e.maxOps, "max-ops", sim.MaxOps, "leave out anything larger")
	flags.BoolVar(&e.keepDuplicates, "keep-duplicates", false, "keep those that have the structure of an earlier one")
	e.cmd.Args = func(cmd *cobra.Command, args []string) error {
		if e.paths = args; cmd.ArgsLenAtDash() >= 0 {
			e.paths, e.clang = args[:cmd.ArgsLenAtDash()], args[cmd.ArgsLenAtDash():]
		}
		return e.check()
	}
	e.cmd.RunE = func(*cobra.Command, []string) error {
		m, err := sim.LoadMachine(e.machine)
		if err != nil {
			return err
		}
		e.census = &llvm.Census{Machine: m}
		if e.functions {
			return extractKind[*motion.Function]{
				noun:     "functions",
				extract:  func(module *ir.Module) ([]*motion.Function, error) { return llvm.Functions(e.cmd.Context(), module, m) },
				size:     (*motion.Function).Size,
				function: func(f *motion.Function) string { return f.Name },
				distinct: motion.Distinct,
				encode:   motion.Encode,
			}.run(e)
		}
		regions := func(module *ir.Module) ([]*sim.Region, error) { return llvm.Regions(module, m) }
		if strings.EqualFold(e.machine, hexagon.MachineName) { // real instructions, as compile sees them
			e.census = nil
			e.clang = slices.Concat(hexagon.ClangDefaults, e.clang)
			regions = func(module *ir.Module) ([]*sim.Region, error) {
				return hexagon.Regions(e.cmd.Context(), module.File, []byte(module.String()))
			}
		}
		return extractKind[*sim.Region]{
			noun:     "regions",
			extract:  regions,
			size:     func(r *sim.Region) int { return len(r.Ops) },
			function: func(r *sim.Region) string { return r.Function },
			distinct: corpus.Distinct,
			encode:   sim.EncodeRegions,
		}.run(e)
	}
	return e.cmd
}

func (e *extraction) check() error {
	switch {
	case len(e.paths) == 0:
		return errors.New("name at least one file of C or LLVM IR")
	case !(e.fraction > 0 && e.fraction < 1):
		return fmt.Errorf("--test-fraction must lie between 0 and 1, not %v", e.fraction)
	case e.test == "" && e.cmd.Flags().Changed("test-fraction"):
		return errors.New("--test-fraction needs --test FILE")
	case e.test != "" && isSameFile(e.test, e.output):
		return errors.New("--test and --output must be different files")
	}
	for _, path := range append([]string{e.machine}, e.paths...) {
		if _, err := os.Stat(path); err == nil && (isSameFile(path, e.output) || isSameFile(path, e.test)) {
			return fmt.Errorf("%s is an input, and would be overwritten", path)
		}
	}
	for _, path := range []string{e.output, e.test} {
		// As in `-o *.c`, where the shell gives the first source as the output.
		if llvm.IsC(path) || llvm.IsHeader(path) || llvm.IsIR(path) {
			return fmt.Errorf("%s is named like a source file; write to a .jsonl file", path)
		}
	}
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// extractKind is a kind of thing that extract writes.
type extractKind[T any] struct {
	noun     string
	extract  func(*ir.Module) ([]T, error)
	size     func(T) int
	function func(T) string
	distinct func([]T) []T
	encode   func([]T) []byte
}

func (k extractKind[T]) run(e *extraction) error {
	items, err := llvm.Each(e.cmd.Context(), e.paths, e.clang, func(module *ir.Module) ([]T, error) {
		if e.census != nil {
			e.census.Add(module)
		}
		return k.extract(module)
	})
	if e.census != nil {
		printNotices(e.cmd.ErrOrStderr(), e.census.Notices())
	}
	if err != nil {
		return err
	}
	found := len(items)
	if found == 0 {
		return errors.New("found no code: the files define no function that computes anything, or the optimiser dropped all as unused")
	}
	items = slices.DeleteFunc(items, func(item T) bool { return k.size(item) < e.minOps || k.size(item) > e.maxOps })
	sized := len(items)
	if sized == 0 {
		return fmt.Errorf("none of the %d %s has from %d to %d ops", found, k.noun, e.minOps, e.maxOps)
	}
	if !e.keepDuplicates {
		items = k.distinct(items)
	}
	fmt.Fprintf(e.cmd.ErrOrStderr(), "%s found: %d; left out: %d by size, %d as duplicates\n", k.noun, found, found-sized, sized-len(items))
	if e.test != "" {
		var test []T
		if items, test = corpus.Divide(items, k.function, e.fraction, e.seed); len(test) == 0 {
			return errors.New("--test needs at least two functions, since it never divides one")
		}
		if _, err := os.Stat(filepath.Dir(e.output)); err != nil {
			return err // before half of a split is written
		}
		if err := k.write(e, e.test, test); err != nil {
			return err
		}
	}
	return k.write(e, e.output, items)
}

func (k extractKind[T]) write(e *extraction, path string, items []T) error {
	err := writeResult(e.cmd, path, k.encode(items))
	if err == nil && path != "-" {
		e.cmd.PrintErrf("%s written to %s: %d\n", k.noun, path, len(items))
	}
	return err
}

// writeResult replaces a file whole, or for "-" prints to standard output.
func writeResult(cmd *cobra.Command, path string, content []byte) error {
	if path != "-" {
		return files.WriteAtomic(path, content, 0o666)
	}
	_, err := cmd.OutOrStdout().Write(content)
	return err
}
