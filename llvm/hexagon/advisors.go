package hexagon

import (
	"context"

	"slotwise/llvm/hexagon/vliw"
	"slotwise/sim"
	"slotwise/sim/exact"
)

// advisor is a source of schedules.
type advisor struct {
	name string
	make func() (vliw.Advisor, error) // for one goroutine
}

// exactWorkPerOp is the exact scheduler's budget at effort 0: about 2 µs.
const exactWorkPerOp = exact.WorkPerMillisecond / 500

func (c *compilation) advisors() []advisor {
	var advisors []advisor
	if c.Model != nil {
		advisors = append(advisors, advisor{"model", c.Model})
	}
	if !c.Without.Has(Exact) {
		solve := func(ctx context.Context, g *sim.Graph, visit func(sim.Schedule)) error {
			visit(exact.Solve(ctx, g, exact.Options{Work: exactWorkPerOp * int64(g.Len()) << c.Effort}).Schedule)
			return ctx.Err()
		}
		advisors = append(advisors, advisor{"exact", func() (vliw.Advisor, error) { return solve, nil }})
	}
	return advisors
}

// panel returns one advisor that speaks for all, or nil if there are none.
func (c *compilation) panel() (vliw.Advisor, error) {
	var members []vliw.Advisor
	for _, a := range c.advisors() {
		member, err := a.make()
		if err != nil {
			return nil, advisorError{err}
		}
		members = append(members, member)
	}
	if members == nil {
		return nil, nil
	}
	return func(ctx context.Context, g *sim.Graph, visit func(sim.Schedule)) error {
		for _, member := range members {
			if err := member(ctx, g, visit); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
