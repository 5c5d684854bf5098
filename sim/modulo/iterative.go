package modulo

import (
	"context"

	"slotwise/sim"
)

// BudgetRatio is how many placements an op gets on average before an interval is given up. Rau found 6 ample.
const BudgetRatio = 6

// Iterative is Rau's iterative modulo scheduling (1994). It places the highest op in its first free cycle,
// or else forces it in and evicts its rivals. Rau leaves registers to a later pass, so a schedule that needs
// too many has its lifetimes shortened, and if that fails the interval is tried once more in program order.
func Iterative(ctx context.Context, l *Loop) (Result, error) {
	g := NewGoal(l)
	return g.Climb(ctx, g.iterative)
}

func (g *Goal) iterative(ii int32) (Schedule, bool) {
	if s, ok := g.iterate(ii, g.Heights(ii), make([]int32, g.Len())); ok {
		return s, true
	}
	// Releasing the ops at the pace of the plain schedule keeps its lifetimes about as they are there.
	priority, release := make([]int32, g.Len()), make([]int32, g.Len())
	for op := range g.Len() {
		priority[op] = -op
		release[op] = int32(int64(g.Plain.Issue[op]) * int64(ii) / int64(g.Plain.II))
	}
	return g.iterate(ii, priority, release)
}

func (g *Goal) iterate(ii int32, priority, release []int32) (Schedule, bool) {
	p := newPartial(g, ii)
	if p == nil {
		return Schedule{}, false
	}
	var waiting sim.Heap
	previous := make([]int32, g.Len()) // by op: the cycle that it last had
	for op := range g.Len() {
		waiting.Push(-priority[op], op)
		previous[op] = unplaced
	}
	var rivals []int32
	for budget := BudgetRatio * g.Len(); len(waiting) > 0; budget-- {
		if budget < int32(len(waiting)) {
			return Schedule{}, false
		}
		op := waiting.Pop()
		early, _ := p.window(op)
		early = max(early, release[op])
		cycle, choice := p.scan(op, early, early+ii-1, 1)
		if choice < 0 {
			cycle, choice = max(early, previous[op]+1), p.table.possibleChoice(op, budget)
		}
		rivals = p.rivals(rivals[:0], op, cycle, choice, priority)
		for _, rival := range rivals {
			p.remove(rival)
			waiting.Push(-priority[rival], rival)
		}
		p.place(op, cycle, choice)
		previous[op] = cycle
	}
	return p.finish()
}
