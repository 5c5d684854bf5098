package sched

import (
	"cmp"
	"slices"

	"slotwise/sim"
)

// jammedOrders returns orders for a region that must spill. The fewest registers are then not the
// aim, but the most use of each reload. So they unroll and jam: they work on as many results at once
// as a part of the registers can hold, and an operand that those share serves them all while it is there.
func jammedOrders(g *sim.Graph) []frugalOrder {
	registers := 0
	for _, file := range g.Files {
		registers = max(registers, file.Registers)
	}
	var orders []frugalOrder
	j := newJammer(g)
	for quarters := 1; quarters <= 3; quarters++ {
		ops := j.order(max(1, quarters*registers/4))
		strategy := func() Strategy { return &source{order: ops, reason: "shares operands with its neighbours"} }
		orders = append(orders, newFrugalOrder(g, strategy, Run(g, strategy()), ops))
	}
	return orders
}

// A jammer advances several spines in step.
// A spine is the longest chain of values into an op whose results nothing reads.
type jammer struct {
	g      *sim.Graph
	roots  []int32
	spine  []int32 // by op: the one before it on its spine, or None
	placed []bool
	ops    []int32
	reads  []int32 // by value: how many of the ops in one step read it
}

func newJammer(g *sim.Graph) *jammer {
	j := &jammer{
		g: g, spine: make([]int32, g.Len()), placed: make([]bool, g.Len()), reads: make([]int32, len(g.Values)),
	}
	length := make([]int32, g.Len())
	for op := range g.Len() {
		j.spine[op] = sim.None
		for _, e := range g.Preds(op) {
			// A shared value belongs to no one spine.
			if e.Data && length[e.Op] >= length[op] && len(g.Defs(e.Op)) == 1 && len(g.Users(g.Defs(e.Op)[0])) == 1 {
				j.spine[op], length[op] = e.Op, length[e.Op]+1
			}
		}
		if !slices.ContainsFunc(g.Succs(op), func(e sim.Edge) bool { return e.Data }) {
			j.roots = append(j.roots, op)
		}
	}
	return j
}

// order takes the roots in source order, width at a time.
func (j *jammer) order(width int) []int32 {
	clear(j.placed)
	j.ops = make([]int32, 0, j.g.Len())
	for roots := range slices.Chunk(j.roots, width) {
		var steps [][]int32
		for step := slices.Clone(roots); len(step) > 0; {
			steps, step = append(steps, step), nil
			for _, op := range steps[len(steps)-1] {
				if before := j.spine[op]; before != sim.None && !j.placed[before] {
					step = append(step, before)
				}
			}
		}
		for _, step := range slices.Backward(steps) {
			j.gather(step)
			for _, op := range step {
				j.place(op)
			}
		}
	}
	return j.ops
}

// gather puts together the ops of a step that share an operand. It goes by the one with the fewest
// readers, since there are the most of those, and so only one of them is live at a time.
func (j *jammer) gather(step []int32) {
	count := func(by int32) {
		for _, op := range step {
			for _, value := range j.g.Uses(op) {
				j.reads[value] += by
			}
		}
	}
	leastShared := func(op int32) int32 {
		least := int32(sim.None)
		for _, value := range j.g.Uses(op) {
			if j.reads[value] > 1 && (least == sim.None || j.reads[value] < j.reads[least]) {
				least = value
			}
		}
		return least
	}
	count(1)
	slices.SortStableFunc(step, func(a, b int32) int { return cmp.Compare(leastShared(a), leastShared(b)) })
	count(-1)
}

// place appends an op, just after whatever it still waits for.
func (j *jammer) place(op int32) {
	if j.placed[op] {
		return
	}
	for _, e := range j.g.Preds(op) {
		j.place(e.Op)
	}
	j.placed[op], j.ops = true, append(j.ops, op)
}
