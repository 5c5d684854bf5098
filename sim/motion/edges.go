package motion

import (
	"maps"
	"math"
	"slices"

	"slotwise/internal/files"
	"slotwise/sim/cfg"
)

// arc is an edge between blocks that are numbered as in the source.
type arc struct {
	to          int
	probability float64
}

// readEdges orders and joins the blocks.
func (p *Program) readEdges() error {
	arcs, err := p.readArcs()
	if err != nil {
		return err
	}
	blocks := slices.Clone(p.Function.Blocks)
	entries := make([]int, len(arcs))
	for _, a := range slices.Concat(arcs...) {
		entries[a.to]++
	}
	for b, leaving := range arcs {
		for k, a := range leaving {
			if len(leaving) > 1 && entries[a.to] > 1 {
				leaving[k].to = len(blocks)
				blocks = append(blocks, Block{Name: blocks[b].Name + " -> " + blocks[a.to].Name})
				arcs = append(arcs, []arc{{a.to, 1}})
			}
		}
	}
	order, rank := cfg.ReversePostorder(0, func(b int) (succs []int) {
		for _, a := range slices.Backward(arcs[b]) { // so that the first successor comes first
			succs = append(succs, a.to)
		}
		return succs
	})
	for b := range blocks {
		if _, reached := rank[b]; !reached {
			return p.Function.Errorf("no path leads to block %q", blocks[b].Name)
		}
	}
	p.blocks = make([]block, len(blocks))
	for b, source := range order {
		p.blocks[b] = block{Block: &blocks[source], source: source, onEdge: source >= len(entries)}
	}
	for b := range p.blocks {
		from := &p.blocks[b]
		for _, a := range arcs[from.source] {
			e := &edge{id: int32(len(p.copies)), from: int32(b), to: int32(rank[a.to]), probability: a.probability}
			from.succs = append(from.succs, e)
			p.blocks[e.to].preds = append(p.blocks[e.to].preds, e)
			p.copies = append(p.copies, nil)
		}
	}
	p.findDominators()
	p.findFrequencies()
	p.findReturns()
	return nil
}

// readArcs returns each block's successors, each once.
func (p *Program) readArcs() ([][]arc, error) {
	f, index := p.Function, map[string]int{}
	for i, b := range f.Blocks {
		if _, taken := index[b.Name]; taken || b.Name == "" {
			return nil, f.Errorf("block %d needs a name of its own, not %q", i, b.Name)
		}
		index[b.Name] = i
	}
	arcs := make([][]arc, len(f.Blocks))
	for i, b := range f.Blocks {
		shares, err := p.shares(&b)
		if err != nil {
			return nil, err
		}
		place := map[int]int{}
		for k, next := range b.Next {
			to, known := index[next.To]
			if !known {
				return nil, f.Errorf("block %q leads to the unknown block %q%s",
					b.Name, next.To, files.Suggest(next.To, slices.Sorted(maps.Keys(index))))
			}
			if to == 0 {
				return nil, f.Errorf("block %q leads back to the first block; put an empty one in front", b.Name)
			}
			if _, seen := place[to]; !seen {
				place[to], arcs[i] = len(arcs[i]), append(arcs[i], arc{to: to})
			}
			arcs[i][place[to]].probability += shares[k]
		}
	}
	return arcs, nil
}

// sourceOf returns the block of the function that an edge comes from.
func (p *Program) sourceOf(e *edge) *block {
	from := &p.blocks[e.from]
	if from.onEdge {
		return &p.blocks[from.idom]
	}
	return from
}

// shares returns a block's probabilities, each above 0 and summing to 1.
func (p *Program) shares(b *Block) ([]float64, error) {
	const least, tolerance = 1e-9, 0.02
	shares, sum := make([]float64, len(b.Next)), 0.0
	for k, next := range b.Next {
		if next.Probability < 0 {
			return nil, p.Function.Errorf("block %q: a probability must be from 0 to 1, not %v",
				b.Name, next.Probability)
		}
		shares[k] = max(next.Probability, least)
		sum += shares[k]
	}
	given := slices.ContainsFunc(b.Next, func(e Edge) bool { return e.Probability > 0 })
	if given && math.Abs(sum-1) > tolerance {
		return nil, p.Function.Errorf("block %q: the probabilities must sum to 1, not %.4g", b.Name, sum)
	}
	for k := range shares {
		shares[k] /= sum
	}
	return shares, nil
}
