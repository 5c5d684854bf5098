package compile

import (
	"context"

	"slotwise/llvm/hexagon/vliw"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/task/block/agent"
)

// HexagonAdvisor returns hexagon.Options.Advisor for a model file or a checkpoint, or for nil the shipped model.
// It draws so many schedules of each region; 0 is one greedy pass.
func HexagonAdvisor(model []byte, samples int) (func() (vliw.Advisor, error), error) {
	_, err := agent.LoadPolicy(model)
	return func() (vliw.Advisor, error) {
		policy, err := agent.LoadPolicy(model)
		return func(ctx context.Context, g *sim.Graph, visit func(sim.Schedule)) error {
			return policy.Each(ctx, g, samples, func(s sim.Schedule) bool {
				visit(s)
				return true
			})
		}, err
	}, err
}

// exactAdvisor is the optimal scheduler, with about 2 µs for each op at effort 0.
func exactAdvisor(effort int) func() (vliw.Advisor, error) {
	return func() (vliw.Advisor, error) {
		return func(ctx context.Context, g *sim.Graph, visit func(sim.Schedule)) error {
			work := exact.WorkPerMillisecond / 500 * int64(g.Len()) << effort
			visit(exact.Solve(ctx, g, exact.Options{Work: work}).Schedule)
			return ctx.Err()
		}, nil
	}
}
