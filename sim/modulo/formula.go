package modulo

import (
	"slotwise/sim/exact/sat"
)

// A formula is true of the schedules within a layout. Each op has a literal for "issues in this cycle or later"
// and one for "issues in this cycle" throughout its window, and one for each row and choice.
type formula struct {
	*sat.Solver
	*layout
	table     *Table
	notBefore []sat.Lit    // by op: for cycle first+1
	at        []sat.Lit    // by op: for its first cycle
	slots     []sat.Lit    // by op: for row 0 and choice 0
	terms     [][]sat.Term // by cell: what takes from it
}

// newFormula starts its search near a guide's issue cycles.
func newFormula(y *layout, guide []int32) *formula {
	n := y.Len()
	f := &formula{
		Solver: sat.New(), layout: y, table: newTable(y.Loop, y.ii, y.limits),
		notBefore: make([]sat.Lit, n), at: make([]sat.Lit, n), slots: make([]sat.Lit, n),
	}
	f.terms = make([][]sat.Term, len(f.table.Free))
	for op := range n {
		f.declare(op)
	}
	for _, e := range y.Edges {
		if e.From != e.To && y.cluster[e.From] == y.cluster[e.To] {
			f.order(e.From, e.To, e.Latency-e.Distance*y.ii)
		}
	}
	f.orderTwins()
	for i := range y.Values {
		if v := &y.Values[i]; y.counts(v) && len(v.Uses) > 0 {
			f.countLife(v)
		}
	}
	for cell, terms := range f.terms {
		f.AtMost(terms, f.table.Free[cell])
	}
	for resource := range y.Resources {
		f.limitIdle(int32(resource))
	}
	f.prefer(guide)
	return f
}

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

func (f *formula) issues(op, cycle int32) sat.Lit { return f.at[op].Nth(cycle - f.first[op]) }

func (f *formula) slot(op, row int32, choice int) sat.Lit {
	return f.slots[op].Nth(int32(choice)*f.ii + row)
}

func (f *formula) declare(op int32) {
	first, last, ways := f.first[op], f.last[op], f.table.Ways(op)
	f.notBefore[op], f.at[op] = f.NewLits(int(last-first)), f.NewLits(int(last-first+1))
	f.slots[op] = f.NewLits(int(f.ii) * len(ways))
	var clause []sat.Lit
	for cycle := first; cycle <= last; cycle++ {
		now, later, issues := f.from(op, cycle), f.from(op, cycle+1), f.issues(op, cycle)
		f.Imply(later, now)
		f.Imply(issues, now)
		f.Imply(issues, later.Not())
		f.Clause(now.Not(), later, issues)
		clause = append(clause[:0], issues.Not())
		for choice := range ways {
			clause = append(clause, f.slot(op, mod(cycle, f.ii), choice))
		}
		f.Clause(clause...)
	}
	var all []sat.Term
	for choice, claims := range ways {
		for row := range f.ii {
			slot := f.slot(op, row, choice)
			all = append(all, sat.Term{Lit: slot, Weight: 1})
			clause = append(clause[:0], slot.Not())
			for cycle := first + mod(row-first, f.ii); cycle <= last; cycle += f.ii {
				clause = append(clause, f.issues(op, cycle))
			}
			f.Clause(clause...)
			for i := range claims {
				cell := f.table.Cell(&claims[i], row)
				f.terms[cell] = append(f.terms[cell], sat.Term{Lit: slot, Weight: claims[i].Units})
			}
		}
	}
	f.AtMost(all, 1)
}

// order requires one op to issue at least gap cycles after another.
func (f *formula) order(early, late, gap int32) {
	for cycle := max(f.first[early], f.first[late]-gap+1); cycle <= f.last[early]; cycle++ {
		f.Imply(f.from(early, cycle), f.from(late, cycle+gap))
	}
}

// orderTwins puts in program order the ops of a kind that nothing else tells apart.
func (f *formula) orderTwins() {
	previous := map[int32]int32{}
	for _, ops := range f.clusters {
		op := ops[0]
		if len(ops) > 1 || op == f.anchor || f.limits != nil && len(f.Writes[op]) > 0 {
			continue
		}
		if twin, ok := previous[f.kind[op]]; ok {
			f.order(twin, op, 0)
		}
		previous[f.kind[op]] = op
	}
}

// countLife gives a value a literal for each cycle in which it may be live.
func (f *formula) countLife(v *Value) {
	var own int32 // the iterations for which its own op keeps it, whatever the schedule
	end := int32(noEarly)
	for _, use := range v.Uses {
		if use.Op == v.Def {
			own = max(own, use.Distance)
		} else {
			end = max(end, f.last[use.Op]+use.Distance*f.ii)
		}
	}
	f.table.addLife(v.File, 0, own*f.ii)
	base := (int32(len(f.Resources)) + v.File) * f.ii
	for cycle := f.first[v.Def] + own*f.ii; cycle < end; cycle++ {
		live, unborn := f.NewLits(1), f.from(v.Def, cycle+1-own*f.ii)
		for _, use := range v.Uses {
			if use.Op != v.Def {
				f.Clause(unborn, f.from(use.Op, cycle+1-use.Distance*f.ii).Not(), live)
			}
		}
		cell := base + mod(cycle, f.ii)
		f.terms[cell] = append(f.terms[cell], sat.Term{Lit: live, Weight: 1})
	}
}

// limitIdle states what clause learning could only find by trying every order: that a nearly full
// resource has only so many units to leave idle.
func (f *formula) limitIdle(resource int32) {
	const mostIdle = 4
	work, units := f.demand([]int32{resource})
	spare := units*int64(f.ii) - work
	if spare > mostIdle || f.Resources[resource].Buffered {
		return
	}
	var idle []sat.Term
	for _, terms := range f.terms[resource*f.ii:][:f.ii] {
		var unused []sat.Term
		var total int32
		for _, term := range terms {
			unused = append(unused, sat.Term{Lit: term.Lit.Not(), Weight: term.Weight})
			total += term.Weight
		}
		for range min(units, spare) {
			lit := f.NewLits(1)
			idle = append(idle, sat.Term{Lit: lit, Weight: 1})
			unused = append(unused, sat.Term{Lit: lit.Not(), Weight: 1})
			total++
		}
		f.AtMost(unused, total-int32(units))
	}
	f.AtMost(idle, int32(spare))
}

func (f *formula) prefer(guide []int32) {
	for _, ops := range f.clusters {
		root := f.root(ops)
		shift := mod(guide[root]-guide[f.anchor], f.ii) - guide[root]
		for _, op := range ops {
			f.Prefer(f.from(op, guide[op]+shift))
			for cycle := f.first[op]; cycle <= f.last[op]; cycle++ {
				f.Prefer(f.issues(op, cycle))
			}
			for slot := range f.ii * int32(len(f.Ops[op].Choices)) {
				f.Prefer(f.slots[op].Nth(slot))
			}
		}
	}
}

// schedule reads the solution, and delays each cluster by whole stages until its edges from the earlier ones hold.
func (f *formula) schedule() Schedule {
	s := newSchedule(f.Loop, f.ii)
	for c, ops := range f.clusters {
		var short int32
		for _, op := range ops {
			cycle := f.first[op]
			for !f.IsTrue(f.issues(op, cycle)) {
				cycle++
			}
			s.Issue[op] = cycle
			for !f.IsTrue(f.slot(op, mod(cycle, f.ii), int(s.Choices[op]))) {
				s.Choices[op]++
			}
			for _, a := range f.Preds[op] {
				if int(f.cluster[a.Op]) != c {
					short = max(short, s.Issue[a.Op]+a.Gap(f.ii)-cycle)
				}
			}
		}
		for _, op := range ops {
			s.Issue[op] += ceilDiv(short, f.ii) * f.ii
		}
	}
	return s
}
