// Package schedule holds the schedulers that users name, each behind the checker, and compares them.
package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"slotwise/internal/files"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/sim/modulo"
	"slotwise/sim/sched"
)

// SchedulerOptions tunes a scheduler. Each scheduler reads only its own options.
type SchedulerOptions struct {
	Model   []byte // policy: a model file or checkpoint; nil for the shipped model
	Samples int    // policy: how many schedules to draw; 0 for one greedy pass

	TimeLimit time.Duration // exact: for each region; 0 for its default
	Work      int64         // exact and auto: a deterministic budget for each region; 0 for their defaults

	Threads int // how many regions InOrder works on at once; 0 for one
}

// DefaultScheduler serves when the user names none.
const DefaultScheduler = "auto"

// A solver returns a schedule, and a lower bound if it has proved one on the way, else 0.
type solver func(context.Context, *sim.Graph) (sim.Schedule, int32, error)

// schedulers holds those that are more than a strategy. Package sched registers the rest.
var schedulers = map[string]func(SchedulerOptions) (solver, error){
	"exact":  newExactSolver,
	"auto":   newAutoSolver,
	"policy": newPolicySolver,
}

// SchedulerNames lists what NewScheduler accepts.
func SchedulerNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(sched.Names(), maps.Keys(schedulers))))
}

// Scheduler is any scheduler behind the checker. It serves one goroutine.
type Scheduler struct {
	Name     string
	options  SchedulerOptions
	solve    solver    // nil if it serves only loops
	pipeline pipeliner // nil if it serves only blocks

	Label   string                   // what tables call it, if not Name
	claimed map[string]modulo.Result // for modulo schedules from a file, by region
	stated  map[string]time.Duration // for schedules from a file: by region, the time that their maker took
}

// NewScheduler returns a scheduler by name.
func NewScheduler(name string, options SchedulerOptions) (*Scheduler, error) {
	names := SchedulerNames()
	i := files.Match(name, names)
	if i < 0 {
		return nil, fmt.Errorf("unknown scheduler %q%s", name, files.Suggest(name, names))
	}
	if heuristic := sched.Lookup(names[i]); heuristic != nil {
		solve := func(_ context.Context, g *sim.Graph) (sim.Schedule, int32, error) {
			return heuristic.Schedule(g), 0, nil
		}
		return &Scheduler{Name: names[i], options: options, solve: solve}, nil
	}
	solve, err := schedulers[names[i]](options)
	if err != nil {
		return nil, err
	}
	return &Scheduler{Name: names[i], options: options, solve: solve}, nil
}

// Solve returns a graph's schedule, for a caller that has its own checker.
func (s *Scheduler) Solve(ctx context.Context, g *sim.Graph) (sim.Schedule, error) {
	schedule, _, err := s.solve(ctx, g)
	return schedule, err
}

// Decisions returns a heuristic's picks with their reasons, or nil for a scheduler that gives none.
func (s *Scheduler) Decisions(g *sim.Graph) []sched.Decision {
	heuristic := sched.Lookup(s.Name)
	if heuristic == nil {
		return nil
	}
	_, decisions := sched.Explain(g, heuristic(g))
	return decisions
}

// Result is a schedule that the checker has accepted.
type Result struct {
	sim.Schedule
	sim.Verdict
	LowerBound int
	Elapsed    time.Duration // in the scheduler itself
}

// Optimal reports whether no shorter schedule exists, as proved by the bound.
func (r Result) Optimal() bool { return r.LowerBound == r.Cycles }

// Schedule schedules and checks a region. Its graph is g, as lowered onto m.
func (s *Scheduler) Schedule(ctx context.Context, m *sim.Machine, r *sim.Region, g *sim.Graph) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	started := time.Now()
	schedule, bound, err := s.solve(ctx, g)
	elapsed := time.Since(started)
	if err != nil {
		return Result{}, err
	}
	if s.stated != nil {
		elapsed = s.stated[r.Name]
	}
	verdict, err := sim.Check(m, r, schedule)
	if err != nil {
		return Result{}, fmt.Errorf("scheduler %s: %w", s.Name, err)
	}
	if bound == 0 {
		if bound = g.CriticalPath(); int(bound) < verdict.Cycles {
			bound = exact.LowerBound(g)
		}
	}
	return Result{Schedule: schedule, Verdict: verdict, LowerBound: int(bound), Elapsed: elapsed}, nil
}
