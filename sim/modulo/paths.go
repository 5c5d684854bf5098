package modulo

import (
	"slices"

	"slotwise/sim"
)

// Depths returns the first cycle in which the dependences let each op issue, at an interval that the recurrences allow.
func (l *Loop) Depths(ii int32) []int32 {
	depth := make([]int32, l.Len())
	stretch(depth, l.Succs, ii, false)
	return depth
}

// Heights returns the longest path from each op's issue to any later issue.
func (l *Loop) Heights(ii int32) []int32 {
	height := make([]int32, l.Len())
	stretch(height, l.Preds, ii, true)
	return height
}

// unreached is the length of a path that does not exist.
const unreached = -unlimited

// stretch raises lengths until each is at least that of every path to it. No cycle may have a positive length.
// It sweeps in program order, or backward, so that only the arcs against that order cost another sweep.
func stretch(length []int32, arcs [][]Arc, ii int32, backward bool) {
	done := make([]bool, len(length))
	for again := true; again; {
		again = false
		for i := range length {
			op := int32(i)
			if backward {
				op = int32(len(length) - 1 - i)
			}
			if done[op] || length[op] == unreached {
				continue
			}
			done[op] = true
			for _, a := range arcs[op] {
				if reach := length[op] + a.Gap(ii); reach > length[a.Op] {
					length[a.Op], done[a.Op], again = reach, false, true
				}
			}
		}
	}
}

// Recurrence is a cycle of dependences, which allows no interval below its latency over its distance.
type Recurrence struct {
	Ops               []int32 // in the order of the dependences
	Latency, Distance int32
}

// II is the least interval that the recurrence allows, or 0 if there is none.
func (r Recurrence) II() int32 { return ceilDiv(r.Latency, max(r.Distance, 1)) }

// Recurrences returns the tightest one in each component.
func (l *Loop) Recurrences() []Recurrence {
	groups := members(l.Component)
	tightest := make([]Recurrence, len(groups))
	for _, e := range l.Edges {
		if e.From == e.To && ceilDiv(e.Latency, e.Distance) > tightest[l.Component[e.From]].II() {
			tightest[l.Component[e.From]] = Recurrence{[]int32{e.From}, e.Latency, e.Distance}
		}
	}
	f := cycleFinder{loop: l, depth: make([]int64, l.Len()), via: make([]Arc, l.Len()), walk: make([]int32, l.Len())}
	for c, ops := range groups {
		for len(ops) > 1 {
			tighter, found := f.positiveCycle(ops, tightest[c].II())
			if !found {
				break
			}
			tightest[c] = tighter
		}
	}
	return tightest
}

// A cycleFinder runs Bellman and Ford's method, and watches for a cycle among the arcs that set the depths.
type cycleFinder struct {
	loop  *Loop
	depth []int64
	via   []Arc   // by op: the arc that last raised its depth
	walk  []int32 // by op: where the walk that visited it started
}

// positiveCycle returns a recurrence among a component's ops that does not fit an interval, if there is one.
func (f *cycleFinder) positiveCycle(ops []int32, ii int32) (Recurrence, bool) {
	l := f.loop
	for _, op := range ops {
		f.depth[op], f.via[op] = 0, Arc{Op: sim.None}
	}
	for changed := true; changed; {
		changed = false
		for _, op := range ops {
			f.walk[op] = sim.None
			for _, a := range l.Preds[op] {
				if reach := f.depth[a.Op] + int64(a.Gap(ii)); l.Component[a.Op] == l.Component[op] &&
					reach > f.depth[op] {
					f.depth[op], f.via[op], changed = reach, a, true
				}
			}
		}
		for _, start := range ops {
			op := start
			for ; op != sim.None && f.walk[op] == sim.None; op = f.via[op].Op {
				f.walk[op] = start
			}
			if op != sim.None && f.walk[op] == start {
				return f.cycleThrough(op), true
			}
		}
	}
	return Recurrence{}, false
}

func (f *cycleFinder) cycleThrough(start int32) Recurrence {
	var r Recurrence
	for op := start; op != start || r.Ops == nil; op = f.via[op].Op {
		r.Ops = append(r.Ops, op)
		r.Latency += f.via[op].Latency
		r.Distance += f.via[op].Distance
	}
	slices.Reverse(r.Ops)
	first := slices.Index(r.Ops, slices.Min(r.Ops))
	r.Ops = slices.Concat(r.Ops[first:], r.Ops[:first])
	return r
}
