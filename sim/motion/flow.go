package motion

import (
	"cmp"
	"slices"

	"slotwise/sim/cfg"
)

// findDominators builds the dominator tree, and numbers it so that dominates takes constant time.
func (p *Program) findDominators() {
	preds := make([][]int, len(p.blocks))
	for b := range p.blocks {
		for _, e := range p.blocks[b].preds {
			preds[b] = append(preds[b], int(e.from))
		}
	}
	for b, idom := range cfg.Dominators(preds) {
		p.blocks[b].idom = int32(idom)
		if b > 0 {
			p.blocks[idom].children = append(p.blocks[idom].children, int32(b))
		}
	}
	var visit func(b *block, first int32) int32
	visit = func(b *block, first int32) int32 {
		b.first, b.last = first, first
		for _, child := range b.children {
			b.last = visit(&p.blocks[child], b.last+1)
		}
		return b.last
	}
	visit(&p.blocks[0], 0)
}

func (p *Program) dominates(upper, lower int32) bool {
	return p.blocks[upper].first <= p.blocks[lower].first && p.blocks[lower].first <= p.blocks[upper].last
}

func (p *Program) findReturns() {
	var visit func(b *block)
	visit = func(b *block) {
		if !b.returns {
			b.returns = true
			for _, e := range b.preds {
				visit(&p.blocks[e.from])
			}
		}
	}
	for b := range p.blocks {
		if len(p.blocks[b].succs) == 0 {
			visit(&p.blocks[b])
		}
	}
}

var endless = cfg.Endless{Exit: 1e-12, Trips: 1024}

func (p *Program) findFrequencies() {
	succs := make([][]cfg.Edge, len(p.blocks))
	for b := range p.blocks {
		for _, e := range p.blocks[b].succs {
			succs[b] = append(succs[b], cfg.Edge{To: int(e.to), Probability: e.probability})
		}
	}
	for b, frequency := range cfg.Frequencies(succs, endless) {
		p.blocks[b].frequency = frequency
		for _, e := range p.blocks[b].succs {
			e.frequency = frequency * e.probability
		}
	}
	for b := range p.blocks {
		p.blocks[b].likeliest = hottest(p.blocks[b].preds)
	}
}

// hottest returns the most frequent of some edges, or nil.
func hottest(edges []*edge) *edge {
	if len(edges) == 0 {
		return nil
	}
	return slices.MaxFunc(edges, func(a, b *edge) int { return cmp.Compare(a.frequency, b.frequency) })
}

// maxSpan is the most blocks that an op which traps or touches memory may cross.
const maxSpan = 64

// span is what lies between a block and one that it dominates.
type span struct {
	between []int32 // the blocks that can run after the upper one and before the lower; the lower too, if it repeats
	certain bool    // after the upper, the lower runs before the upper can again, provided that loops end
	barred  bool    // a barrier stands between them
	repeats bool    // the lower can run again without the upper
}

// span returns nil if the two are too far apart.
func (p *Program) span(upper, lower int32) *span {
	s, known := p.spans[[2]int32{upper, lower}]
	if known {
		return s
	}
	s = &span{certain: true}
	for i, work := 0, []int32{lower}; i < len(work) && s != nil; i++ {
		for _, e := range p.blocks[work[i]].preds {
			if e.from != upper && !slices.Contains(s.between, e.from) {
				s.between = append(s.between, e.from)
				work = append(work, e.from)
			}
			if len(s.between) > maxSpan {
				s = nil
				break
			}
		}
	}
	if s != nil {
		s.repeats = slices.Contains(s.between, lower)
		for _, b := range append([]int32{upper}, s.between...) {
			s.barred = s.barred || b != upper && p.blocks[b].hasBarrier
			strays := func(e *edge) bool { return e.to != lower && !slices.Contains(s.between, e.to) }
			s.certain = s.certain && p.blocks[b].returns &&
				(b == lower || !slices.ContainsFunc(p.blocks[b].succs, strays))
		}
	}
	p.spans[[2]int32{upper, lower}] = s
	return s
}
