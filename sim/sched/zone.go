package sched

import (
	"iter"

	"slotwise/sim"
)

// Zone is one end of a growing schedule. At the bottom, cycles count back from the region's end.
type Zone struct {
	env      sim.Env
	last     int32 // at the bottom, the last op's number; at the top, None
	pressure *Pressure
}

func (z *Zone) reset(g *sim.Graph, atBottom bool) {
	z.last, z.pressure = sim.None, nil
	if atBottom {
		g, z.last = g.Reverse(), g.Len()-1
	}
	z.env.Reset(g, sim.ThisCycle)
}

// flip turns an op's number into the environment's, and back.
func (z *Zone) flip(op int32) int32 {
	if z.AtBottom() {
		return z.last - op
	}
	return op
}

// AtBottom reports which end this is.
func (z *Zone) AtBottom() bool { return z.last != sim.None }

// Cycle is the cycle being filled.
func (z *Zone) Cycle() int32 { return z.env.Cycle() }

// Issue returns the cycle of an op picked at this end, or None.
func (z *Zone) Issue(op int32) int32 { return z.env.Issue(z.flip(op)) }

// Earliest returns the first cycle that the latencies of the ops picked so far allow an op.
func (z *Zone) Earliest(op int32) int32 { return z.env.Earliest(z.flip(op)) }

// Path returns the longest latency path from an op to the far end of the region.
func (z *Zone) Path(op int32) int32 { return z.env.Graph().Height[z.flip(op)] }

// Fits reports whether an op can issue in this cycle, with no stall for an operand or a resource.
func (z *Zone) Fits(op int32) bool { return z.env.Legal(z.flip(op)) }

// Pattern returns the reservations that an op that Fits would hold.
func (z *Zone) Pattern(op int32) *sim.Pattern {
	g := z.env.Graph()
	class := g.Nodes[z.flip(op)].Class
	if !g.HasChoices {
		return &g.Patterns[class][0]
	}
	return &g.Patterns[class][z.env.Table().Fit(class, z.Cycle())]
}

// CanWait reports whether moving to the next cycle can change anything.
func (z *Zone) CanWait() bool { return z.env.Legal(sim.Wait) }

// Pressure returns the values live at this end, or nil if the plan did not ask for them.
func (z *Zone) Pressure() *Pressure { return z.pressure }

// Ready yields the ops that can issue in a zone's current cycle, in no meaningful order. Looking
// through them all at each pick is simple, but takes quadratic time on very wide regions.
func (d *Driver) Ready(z *Zone) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, op := range z.env.Ready() {
			if z.env.Legal(op) && !d.Taken(z.flip(op)) && !yield(z.flip(op)) {
				return
			}
		}
	}
}
