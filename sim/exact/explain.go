package exact

import "slotwise/sim"

// Bound is a lower bound and its cause.
type Bound struct {
	Cycles    int32
	Resources []int32 // that set it between them; none if the critical path does
}

// ExplainBound returns LowerBound's length, and what sets it.
func ExplainBound(g *sim.Graph) Bound {
	under := func(demands ...demand) int32 {
		r := newRelaxer(g, demands)
		for op := range g.Len() {
			r.add(op, g.Depth[op], g.Height[op])
		}
		return r.length()
	}
	bound := Bound{Cycles: under()}
	for _, d := range demands(g, false) {
		if cycles := under(d); cycles > bound.Cycles {
			bound = Bound{cycles, d.pool}
		}
	}
	return bound
}
