package backend

import (
	"context"
	"slices"

	"slotwise/llvm/codegen"
)

// maxExpansions is how often the values of a loop are copied, each time to live one more interval.
const maxExpansions = 2

// plan is the best schedule so far for a loop, in any of its forms.
type plan struct {
	attempt
	schedule schedule
	total    float64 // its issue slots an iteration, with the price of its size and of its ramps
}

// consider keeps an attempt's best schedule if it is better.
func (p *plan) consider(a attempt) {
	total := a.total() + float64(a.growth())*a.priceOfOp() + a.rampCost(a.usedStages())
	if p.annealer == nil || total < p.total {
		p.attempt, p.total = a, total
		p.schedule.copyFrom(&a.best)
	}
}

// canBeat reports whether an attempt with some stages could be better, if nothing in it ever stalled.
func (p *plan) canBeat(a attempt, stages int32) bool {
	ops := a.added + int(stages-1)*size(a.blocks[0].body)
	return a.floor+float64(ops)*a.priceOfOp()+a.rampCost(stages) < p.total
}

// improveLoop returns the block that holds the loop in the end.
func (s *search) improveLoop(ctx context.Context, loop *block) *block {
	a, before := s.start(ctx, []*block{loop}, true)
	moves := s.moves(a.region)
	a.anneal(moves)
	var best plan
	best.consider(a)

	if !s.without.Has(codegen.Pipelining) && s.canPipeline(loop) && best.canBeat(a, 2) {
		a.stages = 2
		a.anneal(2 * moves)
		best.consider(a)
		s.pipelineDeeply(ctx, a, &best, moves)
	}

	best.restore(&best.schedule)
	switch {
	case best.total >= before-worthwhile:
	case best.usedStages() == 1:
		best.commit()
	default:
		return best.commitPipeline()
	}
	return loop
}

// pipelineDeeply starts again from modulo schedules: first as the loop is, then with copies of its long-lived values.
func (s *search) pipelineDeeply(ctx context.Context, a attempt, best *plan, moves int) {
	for expansions := 0; best.canBeat(a, 2); expansions++ {
		a.stages = 2
		for a.stages < maxStages && best.canBeat(a, a.stages+1) {
			a.stages++
		}
		if wanted, ok := a.moduloSchedule(ctx, a.stages, false); !ok || !a.adopt(wanted, s.random) {
			a.restore(&a.best)
		}
		a.offer()
		a.anneal(2 * moves)
		best.consider(a)

		wanted, ok := a.moduloSchedule(ctx, a.stages, true)
		if !ok || expansions == maxExpansions || a.bestCost <= float64(wanted.II*s.width) {
			return
		}
		body := a.expanded(wanted)
		if body == nil {
			return
		}
		a = s.begin(a.blocks, true, func([]*op) []*op { return slices.Clone(body) })
	}
}

// rampCost returns each iteration's share of the issue slots that filling and draining some stages wastes.
func (r *region) rampCost(stages int32) float64 {
	const wastedCycles = 3
	loop := r.blocks[0]
	return float64((stages-1)*wastedCycles*r.f.width) * (1 - loop.probability(loop))
}

// loops describes the function's loops of one block.
func (f *function) loops() []codegen.Loop {
	var loops []codegen.Loop
	for _, b := range f.blocks {
		if b.repeats() {
			loops = append(loops, codegen.Loop{Cycles: f.slotsAfter(b, b) / float64(f.width), Stages: int(max(b.stages, 1))})
		}
	}
	return loops
}
