package spill

import (
	"slices"

	"slotwise/sim"
)

// worthRepeating returns the values that are better made again than stored: those whose operands
// each serve several, as a base address does, and are not made again themselves.
func worthRepeating(g *sim.Graph) (values []int32) {
	repeatable := func(id int32) bool { return g.Values[id].Repeatable && !g.Values[id].LiveOut }
	for id := range int32(len(g.Values)) {
		if repeatable(id) {
			values = append(values, id)
		}
	}
	if values == nil {
		return nil
	}
	serves := make([]int32, len(g.Values))
	for _, id := range values {
		for _, operand := range g.Uses(g.Values[id].Def) {
			serves[operand]++
		}
	}
	values = slices.DeleteFunc(values, func(id int32) bool {
		return slices.ContainsFunc(g.Uses(g.Values[id].Def), func(operand int32) bool { return serves[operand] < 2 })
	})
	chosen := make([]bool, len(g.Values))
	// values are numbered after their operands, unless those are live on entry
	return slices.DeleteFunc(values, func(id int32) bool {
		chosen[id] = !slices.ContainsFunc(g.Uses(g.Values[id].Def), func(operand int32) bool { return chosen[operand] })
		return !chosen[id]
	})
}
