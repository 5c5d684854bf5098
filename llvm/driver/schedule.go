package driver

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"slotwise/internal/files"
	"slotwise/llvm"
	"slotwise/llvm/codegen"
)

// isScheduled reports whether a back end takes the place of a job's code generator.
func isScheduled(j job) bool {
	return j.generatesCode() && j.optimises() && backendFor(j.triple()) != nil && canBeReread(j.input())
}

// unit is a job that makes assembly, and the optimised IR that it would make it from.
type unit struct {
	job     // with the workarounds that the back end's code has too
	backend *codegen.Backend
	options codegen.Options
	module  []byte
}

func newUnit(j job, options codegen.Options) *unit {
	backend := backendFor(j.triple())
	isMended := func(option string) bool { return slices.Contains(backend.Mended, option) }
	options.LLCFlags = j.flags().llcFlags(backend.LLCDefaults)
	options.StrictFP = j.has(strictFlags...)
	if j.has(frameFlags...) {
		options.LLCFlags = append(j.flags(), flag{name: listFrames}).llcFlags(backend.LLCDefaults)
	}
	j = j.withLLVMOptions(slices.DeleteFunc(slices.Clone(backend.Workarounds), isMended))
	return &unit{job: j, backend: backend, options: options}
}

// schedule does a job that makes assembly, with a back end.
func (b *build) schedule(ctx context.Context, j job) error {
	u := newUnit(j, b.Options.Options)
	if at := slices.IndexFunc(j.flags(), flag.divertsLLC); at >= 0 {
		return b.keep(ctx, j, "llc cannot be run with "+j.flags()[at].value)
	}
	diagnostics, err := u.optimise(ctx)
	if err != nil {
		return err
	}
	understood := j.flags().areUnderstood()
	if !understood && !u.clangAgrees(ctx) {
		return b.keep(ctx, j, "a flag changes clang's code in a way that llc cannot follow")
	}
	result, err := generate(ctx, u.backend, u.module, u.options, b.Baseline)
	if err != nil {
		return fmt.Errorf("%s: %w", j.input(), err)
	}
	// Only the job itself writes files such as -fstack-usage's, and gives the code generator's
	// warnings their places in the source and their severity.
	if !understood || len(result.Warnings) > 0 {
		var observed []byte
		if observed, diagnostics, err = u.observe(ctx); err != nil {
			return err
		}
		ours := readFrames(result.Assembly)
		if !ours.drawSameWarnings(readFrames(observed), j) {
			return b.keep(ctx, j, "-Wframe-larger-than would not say the same of our stack frames")
		}
		if err := ours.correctUsageFile(j); err != nil {
			return err
		}
	}
	if j.has(frameFlags...) && !j.has(listFrames) {
		result.Assembly = frameEntry.ReplaceAll(result.Assembly, nil)
	}
	b.diagnostics.Write(diagnostics)
	b.reports = append(b.reports, Report{Input: j.input(), Functions: result.Functions})
	if j.output() == "-" {
		b.stdout.Write(result.Assembly)
		return nil
	}
	return files.WriteAtomic(j.output(), result.Assembly, 0o666)
}

// keep leaves a job to clang.
func (b *build) keep(ctx context.Context, j job, reason string) error {
	b.reports = append(b.reports, keptWhole(j.input(), reason))
	return b.runAsItIs(ctx, j.withWorkarounds())
}

// optimise runs the job as far as its code generator.
func (u *unit) optimise(ctx context.Context) (diagnostics []byte, err error) {
	j := u.emittingIR()
	if u.options.StrictFP { // on some targets clang would drop the request, and speculate
		j = j.with("-fexperimental-strict-floating-point")
	}
	u.module, diagnostics, err = j.run(ctx, nil)
	if u.options.StrictFP && u.backend.LowerStrictFP != nil {
		u.module = u.backend.LowerStrictFP(u.module)
	}
	return diagnostics, err
}

// observe runs the job for its side files and diagnostics.
func (u *unit) observe(ctx context.Context) (assembly, diagnostics []byte, err error) {
	j := u.writingTo("-").with(listFrames)
	if u.options.StrictFP {
		j = j.with("-Wno-unsupported-floating-point-opt") // optimise has supported it
	}
	return j.run(ctx, nil)
}

// clangAgrees reports whether llc makes the same assembly of the IR as the job's own code generator.
// If so, no flag is lost on the way to the back end, whatever the flags are.
func (u *unit) clangAgrees(ctx context.Context) bool {
	// Diagnostics are for observe to give.
	quiet := []string{"-disable-llvm-passes", "-fno-verbose-asm", "-w"}
	want, _, err := u.writingTo("-").with(quiet...).readingIR().run(ctx, u.module)
	if err != nil {
		return false
	}
	llc, err := llvm.Find(ctx, "llc")
	if err != nil {
		return false
	}
	flags := append(u.flags(), flag{name: "-fno-verbose-asm"}).llcFlags(u.backend.LLCDefaults)
	got, err := llc.Run(ctx, u.module, append(flags, "-emit-call-site-info")...)
	return err == nil && bytes.Equal(got, want)
}

// generate runs a back end. With baseline, the outcomes compare with unmodified LLVM.
func generate(
	ctx context.Context, backend *codegen.Backend, module []byte, options codegen.Options, baseline bool,
) (*codegen.Result, error) {
	result, err := backend.Compile(ctx, module, options)
	if err != nil || !baseline || backend.Baseline == nil {
		return result, err
	}
	costs, err := backend.Baseline(ctx, module, options.LLCFlags)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for i := range result.Functions {
		// A function whose baseline is unknown, as when LLVM itself fails, shows none.
		var cost codegen.Cost
		if f := &result.Functions[i]; f.After > 0 {
			if err == nil {
				cost = costs[f.Name]
			}
			f.Before, f.OpsBefore = cost.Cycles, cost.Ops
		}
	}
	return result, nil
}
