package vliw

import (
	"slices"

	"slotwise/llvm/mir"
)

// Versions of a function can be compared only under the same probabilities, and LLVM's passes do not all keep those.

// branch is an edge between two blocks of the IR, with a probability that machine IR gives it.
type branch struct {
	from, to    string
	probability uint32
}

// agree notes the probabilities of a function's branches, and swaps back those that another version has the other way round.
// With -disable-machine-sink, llc can leave a loop's exit with the probability of its back edge.
func (r *reader) agree(blocks []*mir.Block, peer *Function) {
	r.branches = map[branch]bool{}
	for _, b := range blocks {
		if len(b.Successors) != 2 || b.Origin() == "" {
			continue
		}
		same, swapped, ways := false, false, b.Successors
		for i, s := range ways {
			if to := r.byNumber[s.Block]; to != nil && to.origin() != "" {
				own := branch{b.Origin(), to.origin(), s.Probability}
				if r.branches[own] = true; peer != nil {
					same, swapped = same || peer.branches[own], swapped || peer.branches[branch{own.from, own.to, ways[1-i].Probability}]
				}
			}
		}
		if swapped && !same {
			ways[0].Probability, ways[1].Probability = ways[1].Probability, ways[0].Probability
		}
	}
}

// loopExitOdds are those that LLVM gives a branch out of a loop, and forgets if it makes that a conditional return.
const loopExitOdds = 1.0 / 31

// inLoop reports whether a block leads back to itself, by way of not too many others.
func (r *reader) inLoop(source *mir.Block) bool {
	const maxBlocks = 200
	for reached, i := []*mir.Block{source}, 0; i < min(len(reached), maxBlocks); i++ {
		for _, s := range reached[i].Successors {
			switch to := r.byNumber[s.Block]; {
			case s.Block == source.Number:
				return true
			case to != nil && !slices.Contains(reached, to.source):
				reached = append(reached, to.source)
			}
		}
	}
	return false
}
