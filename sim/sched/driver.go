// Package sched holds the heuristic schedulers, and the framework that they share.
//
// A Driver owns the mechanism: ready lists, hazard checks and register pressure, at the top of
// the region, the bottom or both. A Strategy only hears which ops are released and picks the next.
// The split is that of LLVM's MachineScheduler.
//
// To add a scheduler, implement Strategy in one file and Register it from init. Here that makes it
// a value of --scheduler; examples/strategy does the same from another module.
package sched

import (
	"fmt"
	"slices"
	"sync"

	"slotwise/sim"
)

// Strategy decides the order of one region's ops. Ops keep their numbers at both ends.
type Strategy interface {
	// Start comes first, and says how the driver is to run.
	Start(g *sim.Graph) Plan
	// Released says that an op may now be picked at one end.
	// Working from both ends, the other may take it first: see Driver.Taken.
	Released(z *Zone, op int32)
	// Pick returns the next op, or sim.Wait if Zone.CanWait. If the op lacks an
	// operand or a resource in the zone's current cycle, the driver stalls until it has them.
	Pick(d *Driver) Pick
}

// Plan is what a strategy asks of the driver.
type Plan struct {
	Direction Direction
	// ZeroCycle releases an op as soon as those that it waits for are picked, and not once their latencies have passed.
	ZeroCycle bool
	// Expected plans with expected latencies in place of the least ones.
	Expected bool
	// Pressure has each zone track its live values.
	Pressure bool
}

// Direction says at which ends a schedule grows.
type Direction uint8

// The directions.
const (
	TopDown Direction = iota
	BottomUp
	BothEnds
)

// Pick is a strategy's decision.
type Pick struct {
	Zone   *Zone
	Op     int32
	Reason string // why it won, for people
}

// Decision is a pick of an op, as Explain records it.
type Decision struct {
	Op       int32
	AtBottom bool
	Reason   string
}

// Driver runs one strategy on one region.
type Driver struct {
	Graph       *sim.Graph // with expected latencies, if the plan asked for them
	Top, Bottom *Zone      // nil at an end that the plan leaves out

	strategy  Strategy
	plan      Plan
	taken     []bool
	decisions []Decision // nil unless explaining
	zones     [2]Zone    // what Top and Bottom point to
}

// drivers keeps their memory between runs, since searches schedule thousands of small graphs.
var drivers = sync.Pool{New: func() any { return new(Driver) }}

// Run schedules g. It panics if the strategy picks what is not to be had.
func Run(g *sim.Graph, strategy Strategy) sim.Schedule {
	return drive(g, strategy, nil)
}

// Explain is Run, and also returns the picks in the order they were made.
func Explain(g *sim.Graph, strategy Strategy) (sim.Schedule, []Decision) {
	decisions := make([]Decision, g.Len())
	return drive(g, strategy, decisions[:0]), decisions
}

// drive appends one decision for each op, unless decisions is nil.
func drive(g *sim.Graph, strategy Strategy, decisions []Decision) sim.Schedule {
	d := drivers.Get().(*Driver)
	d.strategy = strategy
	d.decisions = decisions
	d.Top = nil
	d.Bottom = nil
	s := d.run(g)
	drivers.Put(d)
	return s
}

// Explaining reports whether anyone will read the picks' reasons, so that a strategy can skip costly ones.
func (d *Driver) Explaining() bool { return d.decisions != nil }

// Taken reports whether an op has been picked at either end.
func (d *Driver) Taken(op int32) bool { return d.taken[op] }

func (d *Driver) run(g *sim.Graph) sim.Schedule {
	plan := d.strategy.Start(g)
	if plan.Expected {
		g = g.AsExpected()
	}
	d.Graph, d.plan, d.taken = g, plan, append(d.taken[:0], make([]bool, g.Len())...)
	if plan.Direction != BottomUp {
		d.Top = d.open(&d.zones[0], false)
	}
	if plan.Direction != TopDown {
		d.Bottom = d.open(&d.zones[1], true)
	}
	for range g.Len() {
		pick := d.strategy.Pick(d)
		for ; pick.Op == sim.Wait; pick = d.strategy.Pick(d) {
			if !pick.Zone.CanWait() {
				panic(fmt.Sprintf("sched: %T waits with nothing to wait for", d.strategy))
			}
			d.step(pick.Zone, sim.Wait)
		}
		d.issue(pick)
	}
	if d.Bottom == nil {
		return d.Top.env.Schedule()
	}
	return d.join()
}

func (d *Driver) open(z *Zone, atBottom bool) *Zone {
	z.reset(d.Graph, atBottom)
	if d.plan.Pressure {
		z.pressure = NewPressure(d.Graph, atBottom)
	}
	for op := range d.Graph.Len() {
		if z.env.Blockers(op) == 0 && (d.plan.ZeroCycle || z.env.Earliest(op) == 0) {
			d.strategy.Released(z, z.flip(op))
		}
	}
	return z
}

func (d *Driver) issue(pick Pick) {
	z, op := pick.Zone, pick.Zone.flip(pick.Op)
	if d.taken[pick.Op] || z.env.Blockers(op) > 0 {
		panic(fmt.Sprintf("sched: %T picks op %d, which is taken or waits for another", d.strategy, pick.Op))
	}
	d.taken[pick.Op] = true
	for !z.env.Legal(op) {
		d.step(z, sim.Wait)
	}
	if z.pressure != nil {
		z.pressure.Add(pick.Op)
	}
	if d.Explaining() {
		d.decisions = append(d.decisions, Decision{Op: pick.Op, AtBottom: z.AtBottom(), Reason: pick.Reason})
	}
	d.step(z, op)
}

// step takes an action in a zone's own numbering, and tells the strategy what that releases.
func (d *Driver) step(z *Zone, action int32) {
	z.env.Step(action)
	switch {
	case !d.plan.ZeroCycle:
		for _, op := range z.env.Released() {
			d.release(z, op)
		}
	case action != sim.Wait:
		for _, e := range z.env.Graph().Succs(action) {
			if z.env.Blockers(e.Op) == 0 {
				d.release(z, e.Op)
			}
		}
	}
}

func (d *Driver) release(z *Zone, op int32) {
	op = z.flip(op)
	if !d.taken[op] {
		d.strategy.Released(z, op)
	}
}

// join slides the bottom's ops up against the top's, as far as latencies and reservations allow.
func (d *Driver) join() sim.Schedule {
	g, top := d.Graph, d.Top
	if top == nil {
		return g.Mirror(d.Bottom.env.Schedule())
	}
	s, backward := top.env.Schedule(), d.Bottom.env.Schedule()
	var lower []int32
	var end int32
	for op := range g.Len() {
		if cycle := d.Bottom.Issue(op); cycle != sim.None {
			lower, end = append(lower, op), max(end, cycle+max(top.Earliest(op), top.Cycle()))
		}
	}
	for ; ; end++ {
		for _, op := range lower {
			s.Set(op, end-d.Bottom.Issue(op), backward.Choice(d.Bottom.flip(op)))
		}
		if fitTogether(g, s, top.env.Table(), lower) {
			return s
		}
	}
}

// fitTogether reports whether ops that fit among themselves also fit into a table.
func fitTogether(g *sim.Graph, s sim.Schedule, table *sim.Table, ops []int32) bool {
	overlapping := slices.DeleteFunc(slices.Clone(ops), func(op int32) bool { return table.IdleFrom(s.Issue[op]) })
	for _, op := range overlapping {
		if !table.Fits(g.Pattern(s, op), s.Issue[op]) {
			return false
		}
		table.Reserve(g.Pattern(s, op), s.Issue[op])
		defer table.Free(g.Pattern(s, op), s.Issue[op])
	}
	return true
}
