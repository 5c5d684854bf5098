package modulo

import (
	"cmp"
	"slices"

	"slotwise/sim"
)

// A turn is an op's place in an order. One taken on the way up belongs before its successors,
// and else after its predecessors.
type turn struct {
	op     int32
	upward bool
}

// An orderer sweeps over the graph less the edges that close its recurrences, which leaves it acyclic.
type orderer struct {
	*Goal
	keys  [2][]int32 // by direction and op: the least comes first
	set   []int32    // by op: the first round in which it may be taken
	round int32
	ready [2]sim.Heap // by direction: the ops beside those taken
	held  [2][]int32  // by direction: the same, but of a later round
	taken []bool
	turns []turn
}

// The directions of a sweep.
const (
	down = iota
	up
)

func newOrderer(g *Goal) *orderer {
	return &orderer{Goal: g, taken: make([]bool, g.Len()), turns: make([]turn, 0, g.Len())}
}

// swingOrder is Llosa's: the tightest recurrences first, and then sweeps down by height and up by depth.
func (g *Goal) swingOrder() []turn {
	o, sorted := newOrderer(g), slices.Concat(members(g.Component)...)
	o.rank(sorted)
	rounds := o.divide(sorted)
	starts := slices.Clone(sorted)
	slices.SortStableFunc(starts, func(a, b int32) int {
		return cmp.Or(cmp.Compare(o.set[a], o.set[b]), cmp.Compare(o.keys[up][a], o.keys[up][b]))
	})
	for o.round = range rounds {
		for direction, held := range o.held {
			o.held[direction] = nil
			for _, op := range held {
				o.offer(op, direction)
			}
		}
		o.swing()
		for ; len(starts) > 0 && o.set[starts[0]] == o.round; starts = starts[1:] {
			o.offer(starts[0], up)
			o.swing()
		}
	}
	return o.turns
}

// closes reports whether an op's arc is one that the sweeps leave out.
func (o *orderer) closes(op int32, a Arc) bool {
	return a.Distance > 0 && o.Component[op] == o.Component[a.Op]
}

func (o *orderer) arcs(op int32, direction int) []Arc {
	if direction == up {
		return o.Preds[op]
	}
	return o.Succs[op]
}

// rank gives each op its place in a sweep of each direction. No op comes before one that leads to it.
func (o *orderer) rank(sorted []int32) {
	depth, height := make([]int32, o.Len()), make([]int32, o.Len())
	length := func(a Arc) int32 { return max(2*a.Gap(o.Bounds.II), 0) + 1 }
	for _, op := range sorted {
		for _, a := range o.Preds[op] {
			if !o.closes(op, a) {
				depth[op] = max(depth[op], depth[a.Op]+length(a))
			}
		}
	}
	for _, op := range slices.Backward(sorted) {
		for _, a := range o.Succs[op] {
			if !o.closes(op, a) {
				height[op] = max(height[op], height[a.Op]+length(a))
			}
		}
	}
	for direction, path := range [2][]int32{down: height, up: depth} {
		ops := slices.Clone(sorted)
		slices.SortStableFunc(ops, func(a, b int32) int { // ties go to the least mobility
			return cmp.Or(cmp.Compare(path[b], path[a]), cmp.Compare(depth[b]+height[b], depth[a]+height[a]))
		})
		o.keys[direction] = make([]int32, o.Len())
		for place, op := range ops {
			o.keys[direction][op] = int32(place)
		}
	}
}

// divide gives a round to each of the tightest recurrences, with the ops on paths between it and
// the earlier ones, and the last round to the rest. It returns the number of rounds.
func (o *orderer) divide(sorted []int32) int32 {
	const maxRounds = 8 // each costs a pass over the graph
	var tight []int32
	for c, r := range o.Recurrences {
		if len(r.Ops) > 1 {
			tight = append(tight, int32(c))
		}
	}
	slices.SortStableFunc(tight, func(a, b int32) int {
		return cmp.Compare(o.Recurrences[b].II(), o.Recurrences[a].II())
	})
	last := int32(min(len(tight), maxRounds))
	o.set = slices.Repeat([]int32{last}, len(sorted))
	below, above := make([]bool, len(sorted)), make([]bool, len(sorted))
	for round, c := range tight[:last] {
		for _, op := range sorted {
			below[op] = below[op] || o.Component[op] == c ||
				slices.ContainsFunc(o.Preds[op], func(a Arc) bool { return below[a.Op] })
		}
		for _, op := range slices.Backward(sorted) {
			above[op] = above[op] || o.Component[op] == c ||
				slices.ContainsFunc(o.Succs[op], func(a Arc) bool { return above[a.Op] })
			if above[op] && below[op] {
				o.set[op] = min(o.set[op], int32(round))
			}
		}
	}
	return last + 1
}

func (o *orderer) offer(op int32, direction int) {
	switch {
	case o.taken[op]:
	case o.set[op] > o.round:
		o.held[direction] = append(o.held[direction], op)
	default:
		o.ready[direction].Push(o.keys[direction][op], op)
	}
}

// swing sweeps up and down in turn, until no op of this round lies beside those taken.
func (o *orderer) swing() {
	for direction := up; len(o.ready[up])+len(o.ready[down]) > 0; direction = 1 - direction {
		for len(o.ready[direction]) > 0 {
			op := o.ready[direction].Pop()
			if o.taken[op] {
				continue
			}
			o.take(op, direction)
			for onward := range o.ready {
				for _, a := range o.arcs(op, onward) {
					if !o.closes(op, a) {
						o.offer(a.Op, onward)
					}
				}
			}
		}
	}
}

func (o *orderer) take(op int32, direction int) {
	o.taken[op] = true
	o.turns = append(o.turns, turn{op, direction == up})
}

// upwardOrder goes up from the last op, and takes each op after all that depend on it.
func (g *Goal) upwardOrder() []turn {
	o := newOrderer(g)
	blockers := make([]int32, o.Len())
	var ready sim.Heap
	for op := range o.Len() {
		for _, a := range o.Succs[op] {
			if !o.closes(op, a) {
				blockers[op]++
			}
		}
		if blockers[op] == 0 {
			ready.Push(-op, op)
		}
	}
	for len(ready) > 0 {
		op := ready.Pop()
		o.take(op, up)
		for _, a := range o.Preds[op] {
			if o.closes(op, a) {
				continue
			}
			if blockers[a.Op]--; blockers[a.Op] == 0 {
				ready.Push(-a.Op, a.Op)
			}
		}
	}
	return o.turns
}
