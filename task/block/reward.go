package block

import (
	"slices"

	"slotwise/schema"
	"slotwise/sim"
)

// Cost judges a finished schedule. Less is better.
type Cost func(g *sim.Graph, s sim.Schedule) int32

var costs = map[string]Cost{}

// RegisterReward lets the parameter reward name a cost: an episode earns critical-path's cost less its own.
// Runs with that reward log the metrics NAME_cost and NAME_speedup. Call it before cli.Main.
func RegisterReward(name string, cost Cost) {
	reward := Task.Param("reward")
	if slices.Contains(reward.OneOf, name) {
		panic("two rewards are named " + name)
	}
	costs[name] = cost
	reward.OneOf = append(slices.Clip(reward.OneOf), name)
	needs := schema.Condition("reward=" + name)
	Task.Metrics = append(Task.Metrics,
		schema.Metric{Name: name + "_cost", Doc: "The policy's cost, summed.", Needs: needs},
		schema.Metric{
			Name: name + "_speedup", Doc: "critical-path's cost over the policy's.", Higher: true, Needs: needs,
		})
}
