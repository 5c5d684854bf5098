package agent

import (
	"slices"

	"slotwise/sim"
)

// The network chooses from a bounded shortlist, so that a decision costs the same however many ops are ready.
// Ops of one class fit or not together, so each class that fits puts forward its own few.
const (
	maxClasses    = 8 // those with the highest ops
	perHeight     = 2 // the highest
	perLead       = 2 // those that must lead by most
	perOrder      = 1 // the first in program order, which keeps work together
	perCompleting = 1 // the highest that completes another op's operands
)

type candidate struct {
	op    int32 // or sim.Wait
	cycle int32 // where it would go
	place int32 // among its class's ready ops by height, up to perHeight; with Pressure, in the frugal order
	free  int32 // with Pressure, as sched.Headroom says
	first bool  // whether it is its class's first ready op in program order
}

// shortlist lists the next decision's candidates: at least one.
func (e *Episode) shortlist() {
	e.leaders, e.candidates = e.leaders[:0], e.candidates[:0]
	for i, count := range e.ready {
		if count > 0 {
			c := &e.classes[i]
			e.leaders = append(e.leaders, e.byHeight[e.readyByHeight.next(c.start, c.end)])
		}
	}
	slices.SortFunc(e.leaders, e.compareUrgency)

	if e.Pressure {
		e.listFrugally()
	} else {
		e.listUrgently()
	}
	if e.teacher != nil {
		e.teacher.listDue(e)
	}
	// Holding back the only op in sight can help no other.
	useful := e.Actions == Wait && len(e.env.Ready())+len(e.env.Pending()) > 1 && e.env.Legal(sim.Wait)
	if useful || len(e.candidates) == 0 {
		e.candidates = append(e.candidates, candidate{op: sim.Wait, cycle: e.env.Cycle()})
	}
}

// listUrgently puts the critical-path scheduler's choice first.
func (e *Episode) listUrgently() {
	listed := 0
	for _, leader := range e.leaders {
		if c := e.classOf(leader); listed < maxClasses && (e.Actions == Earliest || e.env.Fits(c.id)) {
			e.listClass(c, e.ready[e.ops[leader].class])
			listed++
		}
	}
}

func (e *Episode) listClass(c *class, ready int32) {
	from := len(e.candidates)
	for place, rank := int32(0), c.start; place < min(perHeight, ready); place, rank = place+1, rank+1 {
		rank = e.readyByHeight.next(rank, c.end)
		e.list(e.byHeight[rank], from).place = place
	}
	for place, rank := int32(0), c.start; place < min(perLead, ready); place, rank = place+1, rank+1 {
		rank = e.readyByLead.next(rank, c.end)
		e.list(e.byLead[rank], from)
	}
	for place, rank := int32(0), c.start; place < min(perOrder, ready); place, rank = place+1, rank+1 {
		rank = e.readyByOrder.next(rank, c.end)
		e.list(e.byOrder[rank], from).first = place == 0
	}
	for rank, full := c.start, len(e.candidates)+perCompleting; ready > perHeight && len(e.candidates) < full; rank++ {
		rank = e.completing.next(rank, c.end)
		if rank >= c.end {
			break
		}
		e.list(e.byHeight[rank], from)
	}
}

// list returns an op's candidate, which it adds unless it is among those from the given index on.
func (e *Episode) list(op int32, from int) *candidate {
	for i := from; i < len(e.candidates); i++ {
		if e.candidates[i].op == op {
			return &e.candidates[i]
		}
	}
	cycle := e.env.Cycle()
	if e.Actions == Earliest {
		cycle = e.env.Slot(op)
	}
	e.candidates = append(e.candidates, candidate{op: op, cycle: cycle, place: perHeight})
	return &e.candidates[len(e.candidates)-1]
}
