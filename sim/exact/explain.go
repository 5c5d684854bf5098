package exact

import "slotwise/sim"

// Bound is a lower bound and its cause.
type Bound struct {
	Cycles    int32
	Resources []int32 // that set it between them; none if the critical path does
}

// ExplainBound returns LowerBound's length, and what sets it.
func ExplainBound(g *sim.Graph) Bound {
	bound := Bound{Cycles: relax(g, nil)}
	for _, d := range demands(g, false) {
		if cycles := relax(g, []demand{d}); cycles > bound.Cycles {
			bound = Bound{cycles, d.pool}
		}
	}
	return bound
}
