package hwloop

import (
	"slices"

	"slotwise/llvm/ir"
	"slotwise/sim/cfg"
)

// function is a function with its control flow. Blocks that cannot be reached are left out.
type function struct {
	module      *ir.Module
	order       []*ir.Block // reverse postorder
	rank        map[*ir.Block]int
	blocks      map[string]*ir.Block
	preds       map[*ir.Block][]*ir.Block
	dominator   map[*ir.Block]*ir.Block // the immediate one; the entry has none
	definitions map[string]*ir.Instruction
	home        map[string]*ir.Block // by value
}

func newFunction(m *ir.Module, source *ir.Function) *function {
	f := &function{
		module: m, definitions: source.Definitions(), blocks: map[string]*ir.Block{}, home: map[string]*ir.Block{},
		preds: map[*ir.Block][]*ir.Block{}, dominator: map[*ir.Block]*ir.Block{},
	}
	for _, b := range source.Blocks {
		f.blocks[b.Label] = b
		for _, in := range b.Instructions {
			f.home[in.Result] = b
		}
	}
	f.order, f.rank = cfg.ReversePostorder(source.Blocks[0], f.successors)
	predRanks := make([][]int, len(f.order))
	for i, b := range f.order {
		for _, next := range f.successors(b) {
			f.preds[next] = append(f.preds[next], b)
			predRanks[f.rank[next]] = append(predRanks[f.rank[next]], i)
		}
	}
	for i, idom := range cfg.Dominators(predRanks)[1:] {
		f.dominator[f.order[i+1]] = f.order[idom]
	}
	return f
}

func (f *function) successors(b *ir.Block) (succs []*ir.Block) {
	for _, label := range b.Terminator().Labels {
		if next := f.blocks[label]; next != nil { // llc will report one that is missing
			succs = append(succs, next)
		}
	}
	return succs
}

func (f *function) dominates(a, b *ir.Block) bool {
	for f.rank[b] > f.rank[a] {
		b = f.dominator[b]
	}
	return a == b
}

// loop is a natural loop, with all of its back edges.
type loop struct {
	*function
	header           *ir.Block
	entries, latches []*ir.Block // the header's predecessors, outside and inside
	body             []*ir.Block
	inside           map[*ir.Block]bool

	soleExit bool // one comparison alone can end it
	facts    []comparison
}

func (f *function) loops() []*loop {
	var loops []*loop
	for _, header := range f.order {
		l := &loop{function: f, header: header}
		for _, pred := range f.preds[header] {
			if f.rank[pred] >= f.rank[header] && f.dominates(header, pred) {
				l.latches = append(l.latches, pred)
			} else {
				l.entries = append(l.entries, pred)
			}
		}
		if len(l.latches) == 0 {
			continue
		}
		l.body, l.inside = []*ir.Block{header}, map[*ir.Block]bool{header: true}
		for work := slices.Clone(l.latches); len(work) > 0; work = work[1:] {
			if b := work[0]; !l.inside[b] {
				l.inside[b] = true
				l.body, work = append(l.body, b), append(work, f.preds[b]...)
			}
		}
		l.findFacts()
		loops = append(loops, l)
	}
	return loops
}

// everyTrip reports whether a block runs in each trip that goes round.
func (l *loop) everyTrip(b *ir.Block) bool {
	return !slices.ContainsFunc(l.latches, func(latch *ir.Block) bool { return !l.dominates(b, latch) })
}

// exits counts a block's edges out of the loop.
func (l *loop) exits(b *ir.Block) int {
	count := 0
	for _, label := range b.Terminator().Labels {
		if !l.inside[l.blocks[label]] {
			count++
		}
	}
	return count
}

// incoming returns the one value that a phi has after some blocks, or "".
func incoming(phi *ir.Instruction, from []*ir.Block) string {
	value := ""
	for _, b := range from {
		at := slices.Index(phi.Labels, b.Label)
		if at < 0 || value != "" && value != phi.Operands[at].Value {
			return ""
		}
		value = phi.Operands[at].Value
	}
	return value
}
