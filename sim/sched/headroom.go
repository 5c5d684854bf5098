package sched

import (
	"iter"
	"slices"

	"slotwise/sim"
)

// Frugal is an order of a graph's ops that needs few registers, for a top-down scheduler outside this
// package to steer by.
type Frugal struct{ guide *guide }

// NewFrugal returns the order that the sethi-ullman scheduler takes.
func NewFrugal(g *sim.Graph) Frugal { return Frugal{newGuide(g, frugalOrders(g)[0].ops)} }

// Headroom follows a schedule as it grows, and says how far ops may run ahead of a frugal order.
type Headroom struct{ budget *budget }

// Start returns the headroom of an empty schedule, which looks at the next so many ops of the order.
func (f Frugal) Start(window int) Headroom { return Headroom{newBudget(f.guide, window, 0)} }

// Window yields those ops in order, each with the registers of a file that would stay free if the ops
// before it came first.
// Where the order itself is over the limit, that counts as none free.
func (h Headroom) Window(now *Pressure, file int32) iter.Seq2[int32, int32] {
	return func(yield func(op, free int32) bool) {
		b := h.budget
		b.rewind(now)
		for _, position := range b.window {
			if !yield(b.ops[position], b.room[file]) {
				return
			}
			b.pass(position)
		}
	}
}

// Take records the pick of an op in the window.
func (h Headroom) Take(op int32) {
	b := h.budget
	b.take(slices.IndexFunc(b.window, func(position int32) bool { return b.ops[position] == op }))
}
