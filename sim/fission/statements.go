package fission

import "slices"

// A statement is named by one of the ops that it owns, and only it runs those: a store, the ops of a
// recurrence, or a value that is live out or worth handing on. Its slice adds all that they need, back
// to what other statements own. So an op that nobody owns is repeated in each statement that needs it.
const unowned = -1

// reach marks the ops that start leads to along edges, and start itself only if it lies on a cycle.
func reach(edges [][]int, start int) []bool {
	seen := make([]bool, len(edges))
	for work := slices.Clone(edges[start]); len(work) > 0; work = work[1:] {
		if op := work[0]; !seen[op] {
			seen[op], work = true, append(work, edges[op]...)
		}
	}
	return seen
}

// findCycles gives each op of a recurrence through values that recurrence's first phi, and the others unowned.
func (g *Graph) findCycles() []int {
	cycle := slices.Repeat([]int{unowned}, len(g.Ops))
	for phi := range g.Ops {
		if g.Ops[phi].Kind != Phi || cycle[phi] != unowned {
			continue
		}
		before, after := reach(g.inputs, phi), reach(g.users, phi)
		for op := range g.Ops {
			if before[op] && after[op] {
				cycle[op] = phi
			}
		}
	}
	return cycle
}

// findOwners returns the statement that owns each op.
func (g *Graph) findOwners() []int {
	owner := slices.Clone(g.cycle)
	for i := range g.Ops {
		if op := &g.Ops[i]; op.Kind == Branch {
			owner[i] = unowned // it has no value to hand on, but its condition has
		} else if owner[i] == unowned && op.Writes() {
			owner[i] = i
		}
	}
	// A store also owns its value if others use it, as they would have loaded it in the source.
	for i := range g.Ops {
		if op := &g.Ops[i]; op.Kind == Store && len(op.Args) > 0 {
			if value := op.Args[0]; owner[value] == unowned && g.isComputed(value) &&
				(len(g.users[value]) > 1 || g.Ops[value].LiveOut) {
				owner[value] = i
			}
		}
	}
	for i := range g.Ops {
		if op := &g.Ops[i]; op.LiveOut && op.Kind != Index && owner[i] == unowned {
			owner[i] = i
		}
	}
	return owner
}

func (g *Graph) isComputed(op int) bool {
	kind := g.Ops[op].Kind
	return kind != Index && kind != Address && kind != Branch
}

// slice returns some ops and all that they need, back to the owned values, which it returns apart.
func (g *Graph) slice(roots ...int) (ops, borrowed []int) {
	seen := make([]bool, len(g.Ops))
	for _, root := range roots {
		seen[root] = true
	}
	ops = slices.Clone(roots)
	for i := 0; i < len(ops); i++ {
		for _, input := range g.inputs[ops[i]] {
			switch {
			case seen[input]:
			case g.owner[input] != unowned:
				borrowed = append(borrowed, input)
			default:
				ops = append(ops, input)
			}
			seen[input] = true
		}
	}
	return ops, borrowed
}

// findFeeders returns values that deserve to be statements of their own: those that a component that
// cannot be vectorised uses, but that do not depend on it. The term of an ordered sum is one. So is a
// load that must precede a later trip's store, where that alone closes a cycle.
func (g *Graph) findFeeders() (feeders []int) {
	for c := range g.Components {
		if g.safeLanes(Only(c)) > 1 {
			continue
		}
		serial, closesCycle := g.serialOps(c)
		var visit func(op int)
		visit = func(op int) {
			if serial[op] || !g.holders[op].Has(c) || g.Ops[op].Kind == Index || slices.Contains(feeders, op) {
				return
			}
			if !g.isComputed(op) {
				for _, arg := range g.Ops[op].Args {
					visit(arg)
				}
				return
			}
			ops, _ := g.slice(op)
			if g.repaysBuffer(ops) || slices.ContainsFunc(ops, func(op int) bool { return closesCycle[op] }) {
				feeders = append(feeders, op)
			}
		}
		for op := range g.Ops {
			if serial[op] {
				for _, input := range g.inputs[op] {
					visit(input)
				}
			}
		}
	}
	return feeders
}

// serialOps marks the ops of a component that must stay in it, and the loads that may hold it together.
func (g *Graph) serialOps(c int) (serial, closesCycle []bool) {
	serial = make([]bool, len(g.Ops))
	closesCycle = make([]bool, len(g.Ops))
	for _, d := range g.deps {
		if g.holders[d.from].Has(c) && g.holders[d.to].Has(c) {
			serial[d.to] = true
			closesCycle[d.from] = closesCycle[d.from] || d.backward() || len(g.users[d.from]) > 1
		}
	}
	var work []int
	for i := range g.Ops {
		if op := &g.Ops[i]; g.holders[i].Has(c) &&
			(serial[i] || op.Writes() || op.Kind == Call || g.cycle[i] != unowned) {
			serial[i], work = true, append(work, i)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for _, user := range g.users[work[0]] {
			if g.holders[user].Has(c) && !serial[user] {
				serial[user], work = true, append(work, user)
			}
		}
	}
	return serial, closesCycle
}

// repaysBuffer reports whether some ops are more work than the load that would replace them.
func (g *Graph) repaysBuffer(ops []int) bool {
	work := 0
	for _, op := range ops {
		if g.isComputed(op) && g.Ops[op].Kind != Phi {
			work += 1 + timings[g.Ops[op].Kind].divider
		}
	}
	return work >= 3
}
