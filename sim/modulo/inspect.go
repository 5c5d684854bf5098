package modulo

import (
	"cmp"
	"slices"
)

// TableOf returns the table of the resources that a schedule holds.
func (l *Loop) TableOf(s Schedule) *Table { return l.tableOf(s, nil) }

// Blocker returns a resource and a row that keep one op of the table's schedule from moving alone to another cycle.
func (t *Table) Blocker(s Schedule, op, cycle int32) (resource, row int32, blocked bool) {
	claims, now, then := t.Ways(op)[s.Choices[op]], t.Row(s.Issue[op]), t.Row(cycle)
	t.add(claims, now, -1)
	defer t.add(claims, now, 1)
	if t.Fit(op, then) >= 0 {
		return 0, 0, false
	}
	full := claims[slices.IndexFunc(claims, func(c Claim) bool { return t.Free[t.Cell(&c, then)] < c.Units })]
	return full.Resource, t.Row(cycle + full.At), true
}

// Choose looks for choices with which a schedule's cycles fit the resources, by backtracking row by row, and sets them.
func (l *Loop) Choose(s Schedule) bool {
	t, order := newTable(l, s.II, nil), make([]int32, l.Len())
	for op := range order {
		order[op] = int32(op)
	}
	row := func(op int32) int32 { return t.Row(s.Issue[op]) }
	fixedFirst := func(op int32) int { return min(len(l.Ops[op].Choices), 2) }
	slices.SortStableFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(fixedFirst(a), fixedFirst(b)), cmp.Compare(row(a), row(b)))
	})
	work := 10_000_000 + 100*len(order)
	var choose func(ops []int32) bool
	choose = func(ops []int32) bool {
		if len(ops) == 0 {
			return true
		}
		op := ops[0]
		for choice, claims := range t.Ways(op) {
			if work--; work < 0 || !t.Fits(claims, row(op)) {
				continue
			}
			s.Choices[op] = uint8(choice)
			t.add(claims, row(op), 1)
			if choose(ops[1:]) {
				return true
			}
			t.add(claims, row(op), -1)
		}
		return false
	}
	return choose(order)
}
