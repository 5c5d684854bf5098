// Package driver puts slotwise's back ends and loop distribution into a compiler's command line.
//
// Clang parses the arguments: `clang -###` prints the jobs that it would run. The driver runs them as they are,
// but for those that generate code which slotwise can improve. CC stands in for clang, and Compile makes one file.
package driver

import (
	"bytes"
	"context"
	"strings"

	"slotwise/llvm/codegen"
	"slotwise/llvm/distribute"
	"slotwise/sim/fission"
)

// Options says how to improve code.
type Options struct {
	codegen.Options
	// Baseline makes each Outcome compare with unmodified LLVM, which takes one more run of llc.
	Baseline bool
	// Distribute chooses the plan for a loop. If it is nil, no loop is distributed.
	Distribute func(*fission.Model) (fission.Plan, error)
}

// Report says what became of one input.
type Report struct {
	Input     string
	Functions []codegen.Outcome
	Loops     []*distribute.Decision
}

// build runs the jobs of one plan. It holds back what they print, so that a failure can be left to clang.
type build struct {
	Options
	stdout, diagnostics bytes.Buffer
	reports             []Report
}

func (b *build) run(ctx context.Context, p plan) error {
	b.diagnostics.Write(p.warnings)
	for _, j := range p.jobs {
		var err error
		switch {
		case isScheduled(j):
			err = b.schedule(ctx, j)
		case b.distributes(j):
			err = b.distribute(ctx, j)
		default:
			err = b.runAsItIs(ctx, j.withWorkarounds())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *build) runAsItIs(ctx context.Context, j job) error {
	stdout, diagnostics, err := j.run(ctx, nil)
	if err != nil {
		return err
	}
	b.stdout.Write(stdout)
	b.diagnostics.Write(diagnostics)
	return nil
}

// workarounds returns the options that keep LLVM from miscompiling a job.
func (j job) workarounds() []string {
	backend := backendFor(j.triple())
	if backend == nil || !j.optimises() || !j.generatesCode() && !j.emitsIR() {
		return nil
	}
	return backend.Workarounds
}

func (j job) withWorkarounds() job {
	if options := j.workarounds(); len(options) > 0 {
		return j.withLLVMOptions(options)
	}
	return j
}

// keptWhole reports an input that keeps LLVM's code, and why.
func keptWhole(input, reason string) Report {
	lines := strings.SplitN(strings.TrimSpace(reason), "\n", 3) // a tool's first message, without its stack dump
	outcome := codegen.Outcome{Name: codegen.WholeModule, Kept: strings.Join(lines[:min(len(lines), 2)], " ")}
	return Report{Input: input, Functions: []codegen.Outcome{outcome}}
}
