package driver

import (
	"context"
	"slices"
	"strings"

	"slotwise/llvm/distribute"
)

// distributes reports whether a job's loops may gain by distribution. Its cost model is of x86-64.
func (b *build) distributes(j job) bool {
	return b.Distribute != nil && strings.HasPrefix(j.triple(), "x86_64") && j.generatesCode() &&
		j.has("-O2", "-O3", "-Ofast") && j.has("-vectorize-loops") && !j.has(observingFlags...) &&
		j.language() != "ir" && canBeReread(j.input())
}

// distribute does a job in two halves, and distributes loops in between. If none gains, it runs the job as it is.
func (b *build) distribute(ctx context.Context, j job) error {
	frontEnd, diagnostics, err := j.emittingIR().with(distribute.KeepLines, "-disable-llvm-passes").run(ctx, nil)
	if err != nil {
		return err
	}
	options := distribute.Options{Choose: b.Distribute, Exempt: b.Exempt}
	module, decisions, err := distribute.Module(ctx, j.input(), frontEnd, options)
	if err != nil {
		return err
	}
	b.reports = append(b.reports, Report{Input: j.input(), Loops: decisions})
	if !slices.ContainsFunc(decisions, func(d *distribute.Decision) bool { return d.Distributed }) {
		return b.runAsItIs(ctx, j)
	}
	stdout, later, err := j.readingIR().run(ctx, module)
	if err != nil {
		return err
	}
	b.stdout.Write(stdout)
	b.diagnostics.Write(slices.Concat(diagnostics, later))
	return nil
}
