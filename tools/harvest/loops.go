package main

import (
	"context"
	"slices"
	"strings"

	"slotwise/llvm"
	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/corpus"
)

// loopPackages are those whose loops are like a DSP's.
var loopPackages = strings.Fields("signal cminpack liquid-dsp openblas superlu")

func harvestLoops(m *sim.Machine, paths []string) error {
	const perFunction = 30
	loops, err := llvm.Each(context.Background(), paths, nil, func(module *ir.Module) ([]*sim.Region, error) {
		variant := rename(module)
		loops, _, err := llvm.Loops(module, m)
		for _, r := range loops {
			r.Name += variant
		}
		return slices.DeleteFunc(loops, func(r *sim.Region) bool { return len(r.Ops) > corpus.MaxLoopOps }), err
	})
	if err != nil {
		return err
	}
	return write(loops, perFunction, corpus.Split.LoopFile, corpus.PackLoops, func(r *sim.Region) item {
		registersOnly := *r
		registersOnly.Deps = nil
		return item{r.Name, r.Function, corpus.Fingerprint(&registersOnly), len(r.Ops) >= corpus.MinLoopOps}
	})
}
