package schedule

import (
	"context"

	"slotwise/sim"
	"slotwise/task/block/agent"
)

func newPolicySolver(options SchedulerOptions) (solver, error) {
	policy, err := agent.LoadPolicy(options.Model)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, g *sim.Graph) (sim.Schedule, int32, error) {
		schedule, err := policy.Schedule(ctx, g, options.Samples)
		return schedule, 0, err
	}, nil
}
