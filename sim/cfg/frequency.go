package cfg

import (
	"cmp"
	"slices"
)

// Edge leads to a block, with the probability that its source goes there. What a block's edges leave of 1 is
// the chance that it returns.
type Edge struct {
	To          int
	Probability float64
}

// Endless keeps frequencies finite: a loop whose chance of ending on each trip is at most Exit runs Trips times.
type Endless struct{ Exit, Trips float64 }

// maxFrequency bounds what deep nests of loops come to, and its inverse what long chains of branches do.
const maxFrequency = 1e100

// Frequencies returns how often each block runs for one entry to block 0, given the edges out of each.
// It solves the flow equations exactly, for irreducible graphs too, by eliminating blocks from the last to the first.
// That is quick if they are numbered in reverse postorder. The result has the same bits on every CPU.
func Frequencies(succs [][]Edge, endless Endless) []float64 {
	type source struct {
		block       int
		probability float64
	}
	var (
		onward = make([][]Edge, len(succs))   // the earlier blocks that a block reaches first
		inflow = make([][]source, len(succs)) // the earlier blocks that reach a block before any other earlier one
		trips  = make([]float64, len(succs))  // how often a block runs before control reaches an earlier one
	)
	for b := len(succs) - 1; b >= 0; b-- {
		var row []Edge
		for _, e := range succs[b] {
			row = addEdge(row, e)
		}
		trips[b] = 1
		for len(row) > 0 && row[len(row)-1].To >= b {
			last := row[len(row)-1]
			row = row[:len(row)-1]
			if last.To == b {
				trips[b] = endless.trips(last.Probability)
				continue
			}
			inflow[last.To] = append(inflow[last.To], source{b, last.Probability})
			for _, e := range onward[last.To] {
				// The conversion keeps the product from being fused into a sum.
				row = addEdge(row, Edge{e.To, float64(last.Probability * trips[last.To] * e.Probability)})
			}
		}
		onward[b] = row
	}

	frequencies := make([]float64, len(succs))
	frequencies[0] = 1
	for b := range frequencies {
		for _, s := range inflow[b] {
			frequencies[b] += float64(frequencies[s.block] * s.probability)
		}
		frequencies[b] = min(max(frequencies[b]*trips[b], 1/maxFrequency), maxFrequency)
	}
	return frequencies
}

func (e Endless) trips(repeats float64) float64 {
	if repeats < 1-e.Exit {
		return 1 / (1 - repeats)
	}
	return e.Trips
}

// addEdge keeps a row sorted by block, with one edge to each.
func addEdge(row []Edge, e Edge) []Edge {
	i, found := slices.BinarySearchFunc(row, e.To, func(other Edge, to int) int { return cmp.Compare(other.To, to) })
	if !found {
		return slices.Insert(row, i, e)
	}
	row[i].Probability += e.Probability
	return row
}
