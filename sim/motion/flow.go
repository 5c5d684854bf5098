package motion

import (
	"cmp"
	"slices"

	"slotwise/sim"
)

// reversePostorder numbers the blocks that block 0 reaches, and gives None to the rest.
func reversePostorder(succs [][]arc) []int32 {
	number, next := slices.Repeat([]int32{sim.None}, len(succs)), int32(len(succs))
	var visit func(b int)
	visit = func(b int) {
		number[b] = 0
		for _, a := range slices.Backward(succs[b]) {
			if number[a.to] == sim.None {
				visit(a.to)
			}
		}
		next--
		number[b] = next
	}
	visit(0)
	return number
}

// findDominators follows Cooper, Harvey and Kennedy (2001).
func (p *Program) findDominators() {
	for b := range p.blocks[1:] {
		p.blocks[b+1].idom = sim.None
	}
	for changed := true; changed; {
		changed = false
		for b := 1; b < len(p.blocks); b++ {
			idom := int32(sim.None)
			for _, e := range p.blocks[b].preds {
				other := e.from
				if p.blocks[other].idom == sim.None {
					continue
				}
				for idom != sim.None && idom != other {
					idom, other = min(idom, other), p.blocks[max(idom, other)].idom
				}
				idom = other
			}
			changed, p.blocks[b].idom = changed || p.blocks[b].idom != idom, idom
		}
	}
	for b := int32(1); int(b) < len(p.blocks); b++ {
		parent := &p.blocks[p.blocks[b].idom]
		parent.children = append(parent.children, b)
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

// Limits that keep frequencies finite.
const (
	endlessTrips = 1024 // what a loop with no exit counts as
	maxFrequency = 1e100
)

// findFrequencies solves the flow equations exactly, for irreducible graphs too, by eliminating
// blocks from the last to the first. Products are converted so that no CPU fuses them into a sum.
func (p *Program) findFrequencies() {
	type weight struct {
		block  int32
		chance float64
	}
	var (
		onward = make([][]weight, len(p.blocks)) // where a block leads first among earlier blocks
		inflow = make([][]weight, len(p.blocks)) // the chance that an earlier block leads here before any other earlier one
		trips  = make([]float64, len(p.blocks))
	)
	for b := int32(len(p.blocks)) - 1; b >= 0; b-- {
		var row []weight // by block
		add := func(to int32, chance float64) {
			i, found := slices.BinarySearchFunc(row, to, func(w weight, to int32) int { return cmp.Compare(w.block, to) })
			if !found {
				row = slices.Insert(row, i, weight{block: to})
			}
			row[i].chance += chance
		}
		for _, e := range p.blocks[b].succs {
			add(e.to, e.probability)
		}
		for trips[b] = 1; len(row) > 0 && row[len(row)-1].block >= b; {
			last := row[len(row)-1]
			row = row[:len(row)-1]
			if last.block == b {
				if trips[b] = endlessTrips; last.chance < 1-1e-12 {
					trips[b] = 1 / (1 - last.chance)
				}
				continue
			}
			inflow[last.block] = append(inflow[last.block], weight{b, last.chance})
			for _, w := range onward[last.block] {
				add(w.block, float64(last.chance*trips[last.block]*w.chance))
			}
		}
		onward[b] = row
	}
	p.blocks[0].frequency = 1
	for b := range p.blocks {
		block := &p.blocks[b]
		for _, w := range inflow[b] {
			block.frequency += float64(p.blocks[w.block].frequency * w.chance)
		}
		block.frequency = min(max(block.frequency*trips[b], 1/maxFrequency), maxFrequency)
		for _, e := range block.succs {
			e.frequency = block.frequency * e.probability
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
				s.between, work = append(s.between, e.from), append(work, e.from)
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
			s.certain = s.certain && p.blocks[b].returns && (b == lower || !slices.ContainsFunc(p.blocks[b].succs, strays))
		}
	}
	p.spans[[2]int32{upper, lower}] = s
	return s
}
