package modulo

import "context"

// A pace says where swing starts to look for an op's cycle.
type pace int

const (
	beside   pace = iota // next to its placed neighbours, or with none at its depth
	trailing             // the same, but with none, as far from its cycle in the draft as the last op went
	drafted              // at its cycle in the draft, or as near as its placed neighbours allow
)

// Swing is the swing modulo scheduling of Llosa, González, Ayguadé and Valero (1996). It orders the ops so that
// each meets only predecessors or only successors placed, and puts it as near to them as it can, with no eviction.
//
// That starts all of a wide loop's chains at once, which may need too many registers. So where it fails,
// the interval is tried again with the ops spread at the pace of source order, and then in simpler orders.
func Swing(ctx context.Context, l *Loop) (Result, error) {
	g := NewGoal(l)
	paths, upward, downward := g.swingOrder(), g.upwardOrder(), make([]turn, l.Len())
	for op := range downward {
		downward[op].op = int32(op)
	}
	return g.Climb(ctx, func(ii int32) (Schedule, bool) {
		if s, ok := g.placeInOrder(ii, paths, beside, g.Depths(ii)); ok {
			return s, true
		}
		draft := g.Draft(ii).Issue
		for _, try := range []struct {
			order []turn
			pace  pace
		}{{paths, drafted}, {upward, trailing}, {upward, drafted}, {downward, drafted}} {
			if s, ok := g.placeInOrder(ii, try.order, try.pace, draft); ok {
				return s, true
			}
		}
		return Schedule{}, false
	})
}

func (g *Goal) placeInOrder(ii int32, order []turn, pace pace, guide []int32) (Schedule, bool) {
	p := newPartial(g, ii)
	if p == nil {
		return Schedule{}, false
	}
	var drift int32
	for _, turn := range order {
		op := turn.op
		early, late := p.window(op)
		if early > late {
			return Schedule{}, false
		}
		from, to, step := early, late, int32(1)
		if turn.upward && late != noLate || early == noEarly && (late != noLate || turn.upward) {
			from, to, step = late, early, -1
		}
		start := from
		if pace == drafted || from == noEarly || from == noLate {
			start = min(max(guide[op]+drift, early), late)
		}
		cycle, choice := p.scan(op, start, to, step)
		if choice < 0 {
			cycle, choice = p.scan(op, start, from, -step)
		}
		if choice < 0 {
			return Schedule{}, false
		}
		p.place(op, cycle, choice)
		if pace == trailing {
			drift = cycle - guide[op]
		}
	}
	return p.finish()
}
