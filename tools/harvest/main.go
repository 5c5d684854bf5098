// Command harvest packs blocks, functions and loops of compiled C into the built-in corpus. From the repository's root:
//
//	tools/harvest/compile.sh WORK
//	go run ./tools/harvest WORK/ir
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/llvm"
	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/sim/motion"
)

// packages are those whose licences sim/corpus/compiled/NOTICE gives.
var packages = strings.Fields("signal bearssl chipmunk cminpack erfa gf-complete libfixmath libtomcrypt liquid-dsp " +
	"musl openblas superlu")

// parts lists what can be harvested, and from which packages.
var parts = map[string]struct {
	packages []string
	harvest  func(*sim.Machine, []string) error
}{
	"blocks":    {packages, harvestBlocks},
	"functions": {packages, harvestFunctions},
	"loops":     {loopPackages, harvestLoops},
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: harvest WORK/ir [blocks] [functions] [loops]")
	}
	names := os.Args[2:]
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(parts))
	}
	for _, name := range names {
		if err := harvest(os.Args[1], name); err != nil {
			log.Fatal(err)
		}
	}
}

func harvest(folder, name string) error {
	part, known := parts[name]
	if !known {
		return fmt.Errorf("%q is not blocks, functions or loops", name)
	}
	m, err := sim.LoadMachine("dsp4")
	if err != nil {
		return err
	}
	var paths []string
	for _, name := range part.packages {
		found, _ := filepath.Glob(filepath.Join(folder, name, "*.ll"))
		if len(found) == 0 {
			return fmt.Errorf("%s holds no IR of %s", folder, name)
		}
		paths = append(paths, found...)
	}
	return part.harvest(m, paths)
}

// rename calls a module by its package and source file, so that all builds of a function fall into one split.
// It returns what tells this build from the others.
func rename(module *ir.Module) (variant string) {
	file := filepath.Base(filepath.Dir(module.File)) + "/" + strings.TrimSuffix(filepath.Base(module.File), ".ll")
	module.File, _, _ = strings.Cut(file, "@")
	return file[len(module.File):]
}

func harvestBlocks(m *sim.Machine, paths []string) error {
	const perFunction = 30
	blocks, err := llvm.Each(context.Background(), paths, nil, func(module *ir.Module) ([]corpus.Block, error) {
		variant := rename(module)
		blocks := slices.DeleteFunc(llvm.Blocks(module, m), func(b corpus.Block) bool {
			return len(b.Code) < corpus.MinOps
		})
		for i := range blocks {
			blocks[i].Name += variant
		}
		return blocks, nil
	})
	if err != nil {
		return err
	}
	style := corpus.Typical
	style.DistinctAddresses = true
	return write(blocks, perFunction, corpus.Split.File, corpus.Pack, func(b corpus.Block) item {
		r := b.Region(style, m)
		return item{
			b.Name, b.Function, corpus.Fingerprint(r), len(r.Ops) >= corpus.MinOps && len(r.Ops) <= corpus.MaxOps,
		}
	})
}

func harvestFunctions(m *sim.Machine, paths []string) error {
	const perFunction, minBlocks, minOps, maxOps = 2, 3, 12, 240
	// Most functions of the extra builds, which unroll far, would be too long.
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return strings.HasSuffix(path, "-unrolled.ll")
	})
	functions, err := llvm.Each(context.Background(), paths, nil, func(module *ir.Module) ([]*motion.Function, error) {
		variant := rename(module)
		functions, err := llvm.Functions(context.Background(), module, m)
		for _, f := range functions {
			f.Name += variant
		}
		return functions, err
	})
	if err != nil {
		return err
	}
	return write(functions, perFunction, motion.File, motion.Pack, func(f *motion.Function) item {
		source, _, _ := strings.Cut(f.Name, "@")
		return item{
			f.Name, source, motion.Fingerprint(f),
			len(f.Blocks) >= minBlocks && f.Size() >= minOps && f.Size() <= maxOps,
		}
	})
}

// item is what choosing a block or a function takes.
type item struct {
	name, function string
	structure      uint64
	fits           bool
}

// write shuffles candidates, keeps at most so many distinct ones from each function, and splits them by function.
func write[T any](
	candidates []T, perFunction int, file func(corpus.Split) string, pack func([]T) []byte, describe func(T) item,
) error {
	type entry struct {
		item
		value T
		key   string
	}
	entries := make([]entry, len(candidates))
	for i, candidate := range candidates {
		described := describe(candidate)
		entries[i] = entry{described, candidate, fmt.Sprintf("%x", sha256.Sum256([]byte(described.name)))}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	seen, counts := map[uint64]bool{}, map[string]int{}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		if !e.fits || seen[e.structure] || counts[e.function] == perFunction {
			return true
		}
		seen[e.structure] = true
		counts[e.function]++
		return false
	})
	function := func(e entry) string { return e.function }
	rest, test := corpus.Divide(entries, function, 0.1, 1)
	train, eval := corpus.Divide(rest, function, 0.12, 2)
	for split, part := range [][]entry{corpus.Train: train, corpus.Eval: eval, corpus.Test: test} {
		values := make([]T, len(part))
		for i, e := range part {
			values[i] = e.value
		}
		path := filepath.Join("sim", "corpus", file(corpus.Split(split)))
		if err := files.WriteAtomic(path, pack(values), 0o666); err != nil {
			return err
		}
		fmt.Printf("%s: %d\n", path, len(part))
	}
	return nil
}
