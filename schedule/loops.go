package schedule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slotwise/internal/files"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/sim/modulo"
	"slotwise/task/modulo/agent"
)

// LoopBaseline is the scheduler that others are measured against on loops.
const LoopBaseline = "swing"

// A pipeliner is a solver for loops.
type pipeliner func(context.Context, *modulo.Loop) (modulo.Result, error)

var pipeliners = map[string]func(SchedulerOptions) (pipeliner, error){
	"iterative": func(SchedulerOptions) (pipeliner, error) { return modulo.Iterative, nil },
	"swing":     func(SchedulerOptions) (pipeliner, error) { return modulo.Swing, nil },
	"repair":    func(SchedulerOptions) (pipeliner, error) { return modulo.Repair, nil },
	"auto":      newAutoPipeliner,
	"exact":     newExactPipeliner,
	"policy":    newPolicyPipeliner,
}

// LoopSchedulerNames lists the schedulers of loops.
func LoopSchedulerNames() []string { return slices.Sorted(maps.Keys(pipeliners)) }

// loopWork converts the option Work, so that it takes about as long on a loop as on a block.
func loopWork(options SchedulerOptions) int64 {
	const steps = exact.WorkPerMillisecond / modulo.WorkPerMillisecond
	return (options.Work + steps - 1) / steps
}

func newAutoPipeliner(options SchedulerOptions) (pipeliner, error) {
	return func(ctx context.Context, l *modulo.Loop) (modulo.Result, error) {
		return modulo.Anneal(ctx, l, modulo.Options{Work: cmp.Or(loopWork(options), modulo.AutoWork(l))})
	}, nil
}

func newExactPipeliner(options SchedulerOptions) (pipeliner, error) {
	limits := modulo.Options{Work: loopWork(options), TimeLimit: options.TimeLimit}
	if limits == (modulo.Options{}) {
		limits.Work = loopWork(SchedulerOptions{Work: exactWork})
	}
	return func(ctx context.Context, l *modulo.Loop) (modulo.Result, error) { return modulo.Exact(ctx, l, limits) }, nil
}

func newPolicyPipeliner(options SchedulerOptions) (pipeliner, error) {
	policy, err := agent.LoadPolicy(options.Model)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, l *modulo.Loop) (modulo.Result, error) {
		return policy.Schedule(ctx, l, options.Samples)
	}, nil
}

// NewLoopScheduler returns a scheduler of loops by name.
func NewLoopScheduler(name string, options SchedulerOptions) (*Scheduler, error) {
	names := LoopSchedulerNames()
	i := files.Match(name, names)
	switch {
	case i < 0 && files.Match(name, SchedulerNames()) >= 0:
		return nil, fmt.Errorf("scheduler %q is for blocks; loops take %s", name, strings.Join(names, ", "))
	case i < 0:
		return nil, fmt.Errorf("unknown scheduler %q%s", name, files.Suggest(name, names))
	}
	pipeline, err := pipeliners[names[i]](options)
	if err != nil {
		return nil, err
	}
	return &Scheduler{Name: names[i], options: options, pipeline: pipeline}, nil
}

// NewSchedulerFor returns a scheduler by name that serves each of regions, whether block or loop.
func NewSchedulerFor(regions []*sim.Region, name string, options SchedulerOptions) (*Scheduler, error) {
	blocks, loops := Kinds(regions)
	if blocks && files.Match(name, SchedulerNames()) < 0 && files.Match(name, LoopSchedulerNames()) >= 0 {
		block := regions[slices.IndexFunc(regions, func(r *sim.Region) bool { return !r.IsLoop() })]
		return nil, block.Errorf(`scheduler %q is for loops, and this has no "carried"; extract --loops finds loops`,
			name)
	}
	return newScheduler(name, options, blocks, loops)
}

// Kinds reports whether any of regions is a block, and whether any is a loop.
func Kinds(regions []*sim.Region) (blocks, loops bool) {
	for _, r := range regions {
		blocks = blocks || !r.IsLoop()
		loops = loops || r.IsLoop()
	}
	return blocks, loops
}

func newScheduler(name string, options SchedulerOptions, blocks, loops bool) (*Scheduler, error) {
	if !loops {
		return NewScheduler(name, options)
	}
	s, err := NewLoopScheduler(name, options)
	if err != nil || !blocks {
		return s, err
	}
	both, err := NewScheduler(name, options)
	if err != nil {
		return nil, err
	}
	both.pipeline = s.pipeline
	return both, nil
}

// LoopResult is a modulo schedule that the checker has accepted.
type LoopResult struct {
	modulo.Result
	Verdict modulo.Verdict
	Elapsed time.Duration // in the scheduler itself, bounds included
}

// Pipeline schedules and checks a loop. It is l, as lowered onto m.
func (s *Scheduler) Pipeline(ctx context.Context, m *sim.Machine, r *sim.Region, l *modulo.Loop) (LoopResult, error) {
	if err := ctx.Err(); err != nil {
		return LoopResult{}, err
	}
	started := time.Now()
	result, claimed := s.claimed[r.Name]
	var err error
	if !claimed {
		result, err = s.pipeline(ctx, l)
	}
	elapsed := time.Since(started)
	if err != nil {
		return LoopResult{}, err
	}
	if s.stated != nil {
		elapsed = s.stated[r.Name]
	}
	verdict, err := modulo.Check(m, r, result.Schedule)
	if err == nil && verdict.Fits != result.Fits {
		err = r.Errorf("illegal schedule: the checker counts %d registers", verdict.Registers)
	}
	if err != nil {
		return LoopResult{}, fmt.Errorf("scheduler %s: %w", s.Name, err)
	}
	return LoopResult{result, verdict, elapsed}, nil
}
