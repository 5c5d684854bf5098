package llvm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"slotwise/internal/files"
	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/corpus"
)

// scalarFlags ask clang for optimised code of the kind that a scalar DSP runs.
var scalarFlags = []string{"-O3", "-fno-vectorize", "-fno-slp-vectorize", "-fno-math-errno", "-fno-discard-value-names"}

// Load returns the IR of a file. A .ll file is read as it stands, and bitcode is only disassembled.
// C goes through clang at -O3 without vectorisation; flags come last, so they override that.
func Load(ctx context.Context, path string, flags []string) (*ir.Module, error) {
	if hasExtension(path, ".ll") {
		text, err := files.ReadText(path, ir.MaxBytes)
		if err != nil {
			return nil, err
		}
		return ir.Parse(path, text)
	}
	text, err := textOf(ctx, path, flags)
	if err != nil {
		return nil, err
	}
	m, err := ir.Parse(path+", as IR", text)
	if err != nil {
		return nil, err
	}
	m.File = path
	return m, nil
}

func textOf(ctx context.Context, path string, flags []string) ([]byte, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if IsIR(path) {
		opt, err := FindAny("opt") // clang would give it the host's target, and other sizes to its types
		if err != nil {
			return nil, err
		}
		return opt.Run(ctx, nil, "-S", FileArgument(path))
	}
	if !IsC(path) {
		return nil, files.Errorf(path, 0, "expected %s or %s; flags for clang go after --", CFiles, IRFiles)
	}
	clang, err := FindAny("clang")
	if err != nil {
		return nil, err
	}
	text, _, err := EmitIR(ctx, clang, path, slices.Concat(scalarFlags, WithDependencyFile(flags, "")))
	return text, err
}

// Each is EachSource for files that share their flags.
func Each[T any](ctx context.Context, paths, flags []string, extract func(*ir.Module) ([]T, error)) ([]T, error) {
	sources := make([]Source, len(paths))
	for i, path := range paths {
		sources[i] = Source{path, flags}
	}
	return EachSource(ctx, sources, extract)
}

// EachSource loads the files on all cores, and joins what extract makes of them, in order.
// A file that is named twice counts once, with its first flags.
func EachSource[T any](ctx context.Context, sources []Source, extract func(*ir.Module) ([]T, error)) ([]T, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	parts, seen := make([][]T, len(sources)), map[string]bool{}
	for i, source := range sources {
		path := filepath.Clean(source.Path)
		if seen[path] {
			continue
		}
		seen[path] = true
		group.Go(func() error {
			m, err := Load(ctx, path, source.Flags)
			if err == nil {
				parts[i], err = extract(m)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(parts...), nil
}

// Regions returns a module's straight-line code in a machine's classes, with every memory
// dependence that it cannot disprove.
func Regions(m *ir.Module, machine *sim.Machine) ([]*sim.Region, error) {
	var regions []*sim.Region
	for _, block := range Blocks(m, machine) {
		selected, err := selectFor(machine, block)
		if err != nil {
			return nil, err
		}
		region := selected.Region(corpus.Style{RepeatLoads: true}, machine)
		if _, err := sim.Lower(machine, region); err != nil {
			return nil, err // IR that uses a value above its definition
		}
		regions = append(regions, region)
	}
	return regions, nil
}

// selectFor selects the instructions that a machine has. It never guesses which of its classes is meant.
func selectFor(machine *sim.Machine, block corpus.Block) (corpus.Block, error) {
	style := corpus.Typical
	if _, style.Fuse = machine.ClassFor("mac"); !style.Fuse {
		block = block.Unfuse()
	}
	block = block.Select(style)
	for _, in := range block.Code {
		if _, known := corpus.Class(machine, in.Opcode); !known && in.Class == "" {
			const format = "%s: machine %q has no class for %s; name one in its file, as in `maps: {%s: CLASS}`"
			return block, fmt.Errorf(format,
				block.Name, machine.Name, cmp.Or(in.Intrinsic, in.Opcode), corpus.GenericClass(in.Opcode))
		}
	}
	return block, nil
}
