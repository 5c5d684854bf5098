package agent

import (
	"slotwise/sim"
	"slotwise/sim/sched"
)

// With Options.Pressure, the shortlist comes from the next ops of a frugal order, and each
// candidate shows how many registers would be left for the ops that it overtakes.
const (
	frugalWindow = 48
	perFrugal    = 3            // of each class, the first in that order; its highest op is listed too
	spillTicks   = 3 * tick / 2 // about what a store or a reload adds to the final code
)

// registers counts the live values as ops are picked. The zero value reports none.
type registers struct {
	g        *sim.Graph
	live     *sched.Pressure
	headroom sched.Headroom
	file     int32 // the one nearest its limit
	overflow int32 // the values that have found their file full

	reachable []reachable // the legal ops in the window, in order
	ahead     int32       // the fewest registers free anywhere in the window
}

type reachable struct{ op, place, free int32 }

func (r *registers) reset(g *sim.Graph, frugal sched.Frugal) {
	*r = registers{
		g: g, live: sched.NewPressure(g, false), headroom: frugal.Start(frugalWindow), reachable: r.reachable,
	}
	r.findFullest()
}

func (r *registers) pick(op int32) {
	before := r.free(r.file)
	r.live.Add(op)
	r.headroom.Take(op)
	r.overflow += max(min(before, 0)-r.free(r.file), 0)
	r.findFullest()
}

// free returns how many of a file's registers are free: below zero if it has overflowed.
func (r *registers) free(file int32) int32 {
	if r.g.Files[file].Registers == 0 {
		return far
	}
	return int32(r.g.Files[file].Registers) - r.live.Count(file)
}

func (r *registers) findFullest() {
	r.file = 0
	for file := range int32(len(r.g.Files)) {
		if r.free(file) < r.free(r.file) {
			r.file = file
		}
	}
}

// listFrugally fills the shortlist from the window.
func (e *Episode) listFrugally() {
	r, place := &e.registers, int32(0)
	r.reachable = r.reachable[:0]
	for op, free := range r.headroom.Window(r.live, r.file) {
		r.ahead = min(free, far)
		if e.env.Legal(op) {
			r.reachable = append(r.reachable, reachable{op, place, r.ahead})
		}
		place++
	}
	listed := 0
	for _, leader := range e.leaders {
		from, highest := len(e.candidates), reachable{op: sim.None}
		list := func(next reachable) {
			c := e.list(next.op, from)
			c.place = next.place
			c.free = next.free
			c.first = c == &e.candidates[from]
		}
		for _, next := range r.reachable {
			if e.ops[next.op].class != e.ops[leader].class {
				continue
			}
			if len(e.candidates) < from+perFrugal {
				list(next)
			}
			if highest.op == sim.None || e.g.Height[next.op] > e.g.Height[highest.op] {
				highest = next
			}
		}
		if highest.op != sim.None {
			list(highest)
			listed++
			if listed == maxClasses {
				break
			}
		}
	}
}

// pressure returns two features of the fullest file: its free registers now, and the fewest in the window.
func (r *registers) pressure() (now, ahead float32) {
	if r.live == nil {
		return 0, 0
	}
	return count(r.free(r.file), 3), count(r.ahead, 2)
}

// change returns two features of a candidate: how it changes that file's live values,
// and by how many it would overdraw it.
func (r *registers) change(c candidate) (delta, overdraft float32) {
	if r.live == nil {
		return 0, 0
	}
	d := r.live.Delta(c.op, r.file)
	if d > 0 && c.place > 0 {
		overdraft = 1 + count(2*(d-c.free)-1, 2)
	}
	return count(d, 1), overdraft
}
