package llvm

import (
	"slices"

	"slotwise/llvm/ir"
	"slotwise/sim/cfg"
)

// A loop is an innermost natural loop.
type loop struct {
	blocks []*ir.Block    // the header first, and each after all that lead to it within an iteration
	index  map[string]int // by label: the place in blocks
}

func (l *loop) header() *ir.Block { return l.blocks[0] }

func (l *loop) contains(label string) bool {
	_, ok := l.index[label]
	return ok
}

// flow is a function's control flow, less the blocks that nothing reaches.
type flow struct {
	blocks  map[string]*ir.Block
	preds   map[string][]string
	latches map[string][]string // by header: the sources of the edges that go back to it
	rank    map[string]int      // in reverse postorder
}

// innermostLoops returns them in the order of their headers. A cycle with two entries is no loop.
func innermostLoops(f *ir.Function) (loops []*loop) {
	g := flow{blocks: map[string]*ir.Block{}, preds: map[string][]string{}, latches: map[string][]string{}}
	for _, block := range f.Blocks {
		g.blocks[block.Label] = block
	}
	succs := func(label string) []string { // last first, which keeps the arms of a branch as they were written
		labels := slices.Clone(g.blocks[label].Terminator().Labels)
		slices.Reverse(labels)
		return labels
	}
	var order []string
	order, g.rank = cfg.ReversePostorder(f.Blocks[0].Label, succs)
	for _, label := range order {
		for _, next := range succs(label) {
			g.preds[next] = append(g.preds[next], label)
			if g.rank[next] <= g.rank[label] {
				g.latches[next] = append(g.latches[next], label)
			}
		}
	}
	for _, block := range f.Blocks {
		if l := g.loopAt(block.Label); l != nil {
			loops = append(loops, l)
		}
	}
	return loops
}

// loopAt returns the innermost loop with a header, or nil.
func (g *flow) loopAt(header string) *loop {
	if len(g.latches[header]) == 0 {
		return nil
	}
	l := &loop{blocks: []*ir.Block{g.blocks[header]}, index: map[string]int{header: 0}}
	for work := slices.Clone(g.latches[header]); len(work) > 0; work = work[1:] {
		label := work[0]
		if l.contains(label) {
			continue
		}
		if len(g.latches[label]) > 0 || g.rank[label] < g.rank[header] { // an inner loop, or a way in past the header
			return nil
		}
		l.index[label], l.blocks = len(l.blocks), append(l.blocks, g.blocks[label])
		work = append(work, g.preds[label]...)
	}
	slices.SortFunc(l.blocks, func(a, b *ir.Block) int { return g.rank[a.Label] - g.rank[b.Label] })
	for i, block := range l.blocks {
		l.index[block.Label] = i
	}
	return l
}
