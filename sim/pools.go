package sim

import (
	"cmp"
	"slices"
)

// maxPools bounds the pools of a machine. Leaving one out weakens a bound, and never makes it wrong.
const maxPools = 48

// A pool is a set of resources in ascending order.
type pool = []int32

// FindPools returns the sets of interlocked resources that some classes cannot avoid, whichever alternatives they take.
// These are each class's minimal ones, and then the unions of those that overlap, as in Hall's marriage theorem.
func FindPools(classes [][]Pattern) [][]int32 {
	var pools []pool
	add := func(p pool) {
		isKnown := slices.ContainsFunc(pools, func(other pool) bool { return slices.Equal(other, p) })
		if len(p) > 1 && len(pools) < maxPools && !isKnown {
			pools = append(pools, p)
		}
	}
	for _, patterns := range classes {
		if len(patterns) > 1 {
			for _, p := range unavoidable(patterns) {
				add(p)
			}
		}
	}
	for i := 0; i < len(pools); i++ {
		for _, other := range pools[:i] {
			if joined := union(pools[i], other); len(joined) < len(pools[i])+len(other) {
				add(joined)
			}
		}
	}
	return pools
}

// unavoidable returns minimal sets of resources of which each pattern holds at least one, the smallest first.
func unavoidable(patterns []Pattern) []pool {
	const maxSets = 16
	sets := []pool{nil}
	for _, pattern := range patterns {
		var held pool
		for _, hold := range pattern.Holds {
			held = append(held, hold.Resource)
		}
		held = union(held, nil)
		var grown []pool
		for _, set := range sets {
			for _, resource := range held {
				grown = append(grown, union(set, pool{resource}))
			}
		}
		slices.SortStableFunc(grown, func(a, b pool) int { return cmp.Compare(len(a), len(b)) })
		sets = nil
		for _, set := range grown {
			isWithin := func(smaller pool) bool { return len(union(set, smaller)) == len(set) }
			if len(sets) < maxSets && !slices.ContainsFunc(sets, isWithin) {
				sets = append(sets, set)
			}
		}
	}
	return sets
}

func union(a, b pool) pool {
	joined := slices.Concat(a, b)
	slices.Sort(joined)
	return slices.Compact(joined)
}
