package backend

import (
	"slices"

	"slotwise/llvm/target"
	"slotwise/sim/cfg"
)

// LLVM's static odds, as its BranchProbabilityInfo gives them.
const (
	loopExitOdds  = 1.0 / 32
	earlyExitOdds = 3.0 / 8
)

// remainderRepeats is the chance that the scalar loop after a vector loop goes round again.
const remainderRepeats = 0.75

// findFrequencies turns the odds of edges into the frequencies of blocks.
func (f *function) findFrequencies() {
	order, rank := cfg.ReversePostorder(f.blocks[0], func(b *block) (successors []*block) {
		for _, e := range b.edges {
			successors = append(successors, e.to)
		}
		return successors
	})
	edges := make([][]cfg.Edge, len(order))
	for i, b := range order {
		for _, e := range b.edges {
			edges[i] = append(edges[i], cfg.Edge{To: rank[e.to], Probability: e.probability})
		}
	}
	for i, frequency := range cfg.Frequencies(edges, cfg.Endless{Exit: 1e-6, Trips: 1000}) {
		order[i].frequency = frequency
	}
}

// correctOdds mends LLVM's estimates where they would mislead a search, or a comparison of two versions.
func (f *function) correctOdds() {
	for _, b := range f.blocks {
		returnsEarly := len(b.edges) == 1 && slices.ContainsFunc(b.tail, func(o *op) bool { return o.is(target.Return) })
		switch {
		case b.repeats() && f.facts.isRemainder(b.origin):
			b.setOdds(b, min(b.probability(b), remainderRepeats))
		case returnsEarly && b.isInLoop():
			// LLVM forgets a branch's odds when it makes a conditional return of it.
			b.edges[0].probability = 1 - loopExitOdds
		case returnsEarly && b.edges[0].to.runsStraightOut():
			b.edges[0].probability = 0.5
		case returnsEarly:
			b.edges[0].probability = 1 - earlyExitOdds
		case len(b.edges) == 2:
			// So that a version in which this is a conditional return has the same odds.
			first, second := b.edges[0], b.edges[1]
			isGuess := min(first.probability, second.probability) >= earlyExitOdds
			if isOut := first.to.runsStraightOut(); isGuess && isOut == second.to.runsStraightOut() && isOut {
				b.setOdds(first.to, 0.5)
			} else if isGuess && isOut {
				b.setOdds(first.to, earlyExitOdds)
			} else if isGuess && second.to.runsStraightOut() {
				b.setOdds(second.to, earlyExitOdds)
			}
		}
	}
}

// setOdds sets the probability of one of two edges.
func (b *block) setOdds(to *block, probability float64) {
	b.edges = []edge{{to, probability}, {b.other(to), 1 - probability}}
}

// runsStraightOut reports whether control leaves the function from a block with no further branch.
func (b *block) runsStraightOut() bool {
	const maxBlocks = 16
	for range maxBlocks {
		if len(b.edges) != 1 || slices.ContainsFunc(b.tail, func(o *op) bool { return o.is(target.Return) }) {
			break
		}
		b = b.edges[0].to
	}
	return len(b.edges) == 0
}

func (b *block) isInLoop() bool {
	seen := map[*block]bool{}
	for work := []*block{b}; len(work) > 0 && !seen[b]; work = work[1:] {
		for _, e := range work[0].edges {
			if !seen[e.to] {
				seen[e.to] = true
				work = append(work, e.to)
			}
		}
	}
	return seen[b]
}
