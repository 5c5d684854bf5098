package agent

import (
	"slices"

	"slotwise/sim"
	"slotwise/sim/sched"
)

// leads returns, for each op of a graph, its height as tightened by resources: how long before the end it issues
// when one pass schedules the opposite graph, which starts from that end.
// It shows which of several like chains must run ahead.
// The pass goes by critical path or, given the issue cycles of a schedule, moves each of its ops as late as it can go.
func leads(opposite *sim.Graph, issue []int32) []int32 {
	if issue == nil {
		return reversed(sched.CriticalPath(opposite).Issue)
	}
	return reversed(placeByPriority(opposite, reversed(issue)).Issue)
}

// reversed numbers ops as the opposite graph does.
func reversed(byOp []int32) []int32 {
	byOp = slices.Clone(byOp)
	slices.Reverse(byOp)
	return byOp
}

// placeByPriority puts each op in its earliest slot, greater priorities first.
func placeByPriority(g *sim.Graph, priority []int32) sim.Schedule {
	var env sim.Env
	var ready sim.Heap
	for env.Reset(g, sim.EarliestSlot); !env.Done(); env.Step(ready.Pop()) {
		for _, op := range env.Released() {
			ready.Push(-priority[op], op)
		}
	}
	return env.Schedule()
}
