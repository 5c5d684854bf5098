package schedule

import (
	"cmp"
	"context"

	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/task/block/agent"
)

// Default budgets, for one region.
const (
	exactWork = 2000 * exact.WorkPerMillisecond
	autoWork  = 4 * exact.WorkPerMillisecond
	autoOps   = 400 // past this size, auto's budget grows with the region
)

// auto starts from the shipped policy's schedule between these sizes. On smaller regions
// the local search does as well in the same time, and on larger ones the network's memory is not worth it.
const minPolicyOps, maxPolicyOps = 80, 100_000

func newExactSolver(options SchedulerOptions) (solver, error) {
	budget := exact.Options{Work: options.Work, TimeLimit: options.TimeLimit}
	if budget.Work == 0 && budget.TimeLimit == 0 {
		budget.Work = exactWork
	}
	return func(ctx context.Context, g *sim.Graph) (sim.Schedule, int32, error) { return search(ctx, g, budget) }, nil
}

func newAutoSolver(options SchedulerOptions) (solver, error) {
	policy, err := agent.LoadPolicy(nil)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, g *sim.Graph) (sim.Schedule, int32, error) {
		budget := exact.Options{Work: cmp.Or(options.Work, autoWork*int64(max(g.Len(), autoOps))/autoOps)}
		if minPolicyOps <= g.Len() && g.Len() <= maxPolicyOps {
			budget.Propose = func() (sim.Schedule, bool) {
				schedule, err := policy.Schedule(ctx, g, 0)
				return schedule, err == nil
			}
		}
		return search(ctx, g, budget)
	}, nil
}

// search gives no schedule once ctx ends, since what it had reached by then depends on timing.
func search(ctx context.Context, g *sim.Graph, budget exact.Options) (sim.Schedule, int32, error) {
	result := exact.Solve(ctx, g, budget)
	return result.Schedule, result.LowerBound, ctx.Err()
}
