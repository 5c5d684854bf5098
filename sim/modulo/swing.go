package modulo

import (
	"context"
)

// Swing is the swing modulo scheduling of Llosa, González, Ayguadé and Valero (1996). It orders the ops so that
// each meets only predecessors or only successors placed, and puts it as near to them as it can, with no eviction.
// Where that order fails at an interval, two that follow the program's own are tried, since they need fewer registers.
func Swing(ctx context.Context, l *Loop) (Result, error) { return NewGoal(l).swing(ctx) }

func (g *Goal) swing(ctx context.Context) (Result, error) {
	var orders [Orders][]Turn
	return g.Climb(ctx, func(ii int32) (Schedule, bool) {
		for i := range orders {
			if orders[i] == nil {
				orders[i] = g.Order(Order(i))
			}
			if s, ok := g.placeInOrder(ii, orders[i], Order(i) != ByPaths); ok {
				return s, true
			}
		}
		return Schedule{}, false
	})
}

// placeInOrder starts an op with no placed neighbour at its depth, or if it is to follow, where the last op went.
func (g *Goal) placeInOrder(ii int32, order []Turn, follow bool) (Schedule, bool) {
	p := NewPartial(g, ii)
	if p == nil {
		return Schedule{}, false
	}
	depths := g.Depths(ii)
	var last int32
	for _, turn := range order {
		op := turn.Op
		early, late := p.Window(op)
		from, to, step := early, late, int32(1)
		if turn.Upward && late != NoLate || early == NoEarly && (late != NoLate || turn.Upward) {
			from, to, step = late, early, -1
		}
		if from == NoEarly || from == NoLate {
			from = depths[op]
			if follow {
				from = last
			}
			to = from + step*ii
		}
		cycle, choice := p.Scan(op, from, to, step)
		if choice < 0 {
			return Schedule{}, false
		}
		p.Place(op, cycle, choice)
		last = cycle
	}
	return p.Finish()
}
