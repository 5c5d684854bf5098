package exact

import (
	"cmp"
	"slices"

	"slotwise/sim"
	"slotwise/sim/exact/sat"
)

// A formula is true of exactly the schedules that keep each op within a window of cycles.
// Each op and cycle has a literal for "issues in this cycle or later", and one for each
// pattern for "issues in this cycle so".
type formula struct {
	*sat.Solver
	p           *problem
	first, last []int32
	notBefore   []sat.Lit // by op: for cycle first+1
	at          []sat.Lit // by op: for its first cycle and pattern
	cycles      int32     // nothing is held from here on
}

// cells measures the formula for a set of windows. A cell is an op with a few reservations in one cycle.
func (p *problem) cells(first, last []int32) int64 {
	const holdsInCell = 4
	var holds int64
	for op, node := range p.g.Nodes {
		for _, pattern := range p.g.Patterns[node.Class] {
			holds += int64(last[op]-first[op]+1) * int64(max(len(pattern.Holds), holdsInCell))
		}
	}
	// Each cycle's limits look at every op, even where the windows are narrow.
	return max(holds/holdsInCell, int64(slices.Max(last))*int64(p.n)/16)
}

// newFormula takes windows that are not empty. The search starts by trying ops in their guide's order.
func newFormula(p *problem, first, last, guide []int32) *formula {
	f := &formula{
		Solver: sat.New(), p: p, first: first, last: last, notBefore: make([]sat.Lit, p.n), at: make([]sat.Lit, p.n),
	}
	f.cycles = slices.Max(last) + p.g.Span
	for op := range p.n {
		f.declare(op)
	}
	for _, e := range p.edges {
		for cycle := max(first[e.from], first[e.to]-e.latency+1); cycle <= last[e.from]; cycle++ {
			f.Imply(f.from(e.from, cycle), f.from(e.to, cycle+e.latency))
		}
	}
	f.limitEachCycle()
	for _, d := range p.demands {
		if d.delays == nil {
			f.limitEnds(d)
		}
	}
	f.preferListOrder(guide)
	return f
}

func (f *formula) patterns(op int32) []sim.Pattern { return f.p.g.Patterns[f.p.g.Nodes[op].Class] }

// from is the literal for op issuing in cycle or later.
func (f *formula) from(op, cycle int32) sat.Lit {
	switch {
	case cycle <= f.first[op]:
		return sat.True
	case cycle > f.last[op]:
		return sat.False
	}
	return f.notBefore[op].Nth(cycle - f.first[op] - 1)
}

// issues is the literal for op issuing in a cycle of its window, with one of its patterns.
func (f *formula) issues(op, cycle int32, choice int) sat.Lit {
	return f.at[op].Nth((cycle-f.first[op])*int32(len(f.patterns(op))) + int32(choice))
}

func (f *formula) declare(op int32) {
	width := int(f.last[op] - f.first[op] + 1)
	choices := len(f.patterns(op))
	f.notBefore[op], f.at[op] = f.NewLits(width-1), f.NewLits(width*choices)
	clause := make([]sat.Lit, 0, 2+choices)
	for cycle := f.first[op]; cycle <= f.last[op]; cycle++ {
		now, later := f.from(op, cycle), f.from(op, cycle+1)
		f.Imply(later, now)
		clause = append(clause[:0], now.Not(), later)
		for choice := range choices {
			issues := f.issues(op, cycle, choice)
			f.Imply(issues, now)
			f.Imply(issues, later.Not())
			for _, other := range clause[2:] {
				f.Imply(issues, other.Not())
			}
			clause = append(clause, issues)
		}
		f.Clause(clause...)
	}
}

// limitEachCycle holds each resource to its units in each cycle.
func (f *formula) limitEachCycle() {
	type holder struct {
		op     int32
		choice int
		sim.Hold
	}
	g := f.p.g
	holders := make([][]holder, len(g.Resources))
	for op := range f.p.n {
		for choice, pattern := range f.patterns(op) {
			for _, hold := range pattern.Holds {
				holders[hold.Resource] = append(holders[hold.Resource], holder{op, choice, hold})
			}
		}
	}
	var entry sim.Table
	entry.Reset(g)
	var terms []sat.Term
	for resource, list := range holders {
		for cycle := range f.cycles {
			terms = terms[:0]
			for _, h := range list {
				if issue := cycle - h.At; f.first[h.op] <= issue && issue <= f.last[h.op] {
					terms = append(terms, sat.Term{Lit: f.issues(h.op, issue, h.choice), Weight: h.Units})
				}
			}
			f.AtMost(terms, int32(g.Resources[resource].Units)-entry.Held(int32(resource), cycle))
		}
	}
}

// limitEnds states what clause learning could only find by trying every order: that no more work
// lies before a cycle, or after it, than a resource can do there. Idle units then count against
// the slack at once.
func (f *formula) limitEnds(d demand) {
	const maxIdleCycles = 2 // with more to spare, the limits cost more than they prune
	arriving := make([]int32, f.cycles)
	due := make([]int32, f.cycles)
	for op, node := range f.p.g.Nodes {
		for _, hold := range d.blocks[node.Class] {
			arriving[f.first[op]+hold.At] += hold.Units
			due[f.last[op]+hold.At] += hold.Units
		}
	}
	var terms []sat.Term
	limit := func(cycle int32, before bool, most int32) {
		terms = terms[:0]
		for op, node := range f.p.g.Nodes {
			for _, hold := range d.blocks[node.Class] {
				lit := f.from(int32(op), cycle-hold.At)
				if before {
					lit = lit.Not()
				}
				terms = append(terms, sat.Term{Lit: lit, Weight: hold.Units})
			}
		}
		f.AtMost(terms, most)
	}
	// served[c] is the most work that can lie before cycle c, and servedAfter[c] from c on.
	served := make([]int32, f.cycles+1)
	servedAfter := make([]int32, f.cycles+1)
	var arrived, total int32
	for cycle, work := range arriving {
		arrived += work
		served[cycle+1] = min(arrived, served[max(0, cycle+1-int(d.period))]+d.capacity)
	}
	for cycle, work := range slices.Backward(due) {
		total += work
		servedAfter[cycle] = min(total, servedAfter[min(cycle+int(d.period), len(due))]+d.capacity)
	}
	for cycle := int32(1); cycle < f.cycles; cycle++ {
		if slack := served[cycle] + servedAfter[cycle] - total; slack <= maxIdleCycles*d.capacity {
			limit(cycle, true, served[cycle])
			limit(cycle, false, servedAfter[cycle])
		}
	}
}

// preferListOrder makes the first descent a list schedule: each op in turn, as early as it can go.
func (f *formula) preferListOrder(guide []int32) {
	order := make([]int32, f.p.n)
	for op := range order {
		order[op] = int32(op)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(guide[a], guide[b]) })
	for _, op := range order {
		for cycle := f.first[op]; cycle <= f.last[op]; cycle++ {
			for choice := range f.patterns(op) {
				f.Prefer(f.issues(op, cycle, choice))
			}
		}
	}
}

// schedule reads the solution.
func (f *formula) schedule() sim.Schedule {
	s := sim.NewSchedule(f.p.g)
	for op := range f.p.n {
		for cycle := f.first[op]; cycle <= f.last[op]; cycle++ {
			for choice := range f.patterns(op) {
				if f.IsTrue(f.issues(op, cycle, choice)) {
					s.Set(op, cycle, choice)
				}
			}
		}
	}
	return s
}
