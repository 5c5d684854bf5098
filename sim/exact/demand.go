package exact

import (
	"math"
	"slices"

	"slotwise/sim"
)

// A demand is what ops need of one resource or pool, cut into blocks of a period's length.
// No more than capacity units of blocks start in any period, since they would all overlap.
// A period above 1 catches what counting single cycles misses:
// that an unpipelined unit cannot use an odd cycle left over.
type demand struct {
	capacity, period int32
	blocks           [][]sim.Hold // by class: the first cycle of each block
	delays           []int32      // by class: how much later a block may come; nil if none may
	pool             []int32      // the resources
}

// maxPeriod bounds the cost of a relaxation, which is solved once for each cycle of a period.
const maxPeriod = 32

// demands returns one demand for each resource that g uses and each length for which it is held.
// Unless perResource is set, it adds what ops need whichever of their alternatives they take.
func demands(g *sim.Graph, perResource bool) []demand {
	used := make([][]sim.Pattern, len(g.Patterns))
	for _, node := range g.Nodes {
		used[node.Class] = g.Patterns[node.Class]
	}
	var all []demand
	for resource := range int32(len(g.Resources)) {
		all = appendCertain(all, g, used, []int32{resource})
	}
	if perResource || !g.HasChoices {
		return all
	}
	for resource := range int32(len(g.Resources)) {
		all = appendLoose(all, g, used, []int32{resource})
	}
	for _, pool := range g.Pools {
		if isChosenFrom(used, pool) {
			all = appendLoose(appendCertain(all, g, used, pool), g, used, pool)
		}
	}
	return all
}

// isChosenFrom reports whether each resource of a pool is an option of a class that cannot avoid the pool.
// If one is not, a smaller pool says as much.
func isChosenFrom(classes [][]sim.Pattern, pool []int32) bool {
	options := map[int32]bool{}
	for _, patterns := range classes {
		avoids := func(p sim.Pattern) bool { return len(holdsIn(p, pool)) == 0 }
		if len(patterns) < 2 || slices.ContainsFunc(patterns, avoids) {
			continue
		}
		for _, pattern := range patterns {
			for _, hold := range pattern.Holds {
				options[hold.Resource] = true
			}
		}
	}
	return !slices.ContainsFunc(pool, func(resource int32) bool { return !options[resource] })
}

func capacity(g *sim.Graph, pool []int32) (units int32) {
	for _, resource := range pool {
		units += int32(g.Resources[resource].Units)
	}
	return units
}

// appendCertain adds the demands for what ops hold of a pool in the same cycle under all of their patterns.
func appendCertain(all []demand, g *sim.Graph, classes [][]sim.Pattern, pool []int32) []demand {
	var byClass [][]sim.Hold
	for class, patterns := range classes {
		if holds := certainHolds(patterns, pool); len(holds) > 0 {
			if byClass == nil {
				byClass = make([][]sim.Hold, len(classes))
			}
			byClass[class] = holds
		}
	}
	if byClass == nil {
		return all
	}
	all = append(all, demand{pool: pool, capacity: capacity(g, pool), period: 1, blocks: byClass})
	for _, period := range runLengths(byClass) {
		d := demand{pool: pool, capacity: capacity(g, pool), period: period, blocks: make([][]sim.Hold, len(byClass))}
		for class, holds := range byClass {
			d.blocks[class] = blocks(holds, period)
		}
		all = append(all, d)
	}
	return all
}

// appendLoose adds a demand for the least that ops hold of a pool, if their patterns hold that in different cycles.
func appendLoose(all []demand, g *sim.Graph, classes [][]sim.Pattern, pool []int32) []demand {
	d := demand{pool: pool, capacity: capacity(g, pool), period: 1}
	d.blocks, d.delays = make([][]sim.Hold, len(classes)), make([]int32, len(classes))
	isLoose := false
	for class, patterns := range classes {
		if len(patterns) == 0 {
			continue
		}
		least, first, last := int32(math.MaxInt32), g.Span, int32(0)
		for _, pattern := range patterns {
			holds := holdsIn(pattern, pool)
			least = min(least, totalUnits(holds))
			for _, hold := range holds {
				first, last = min(first, hold.At), max(last, hold.At)
			}
		}
		d.blocks[class] = certainHolds(patterns, pool)
		if least > totalUnits(d.blocks[class]) {
			d.blocks[class], d.delays[class] = []sim.Hold{{At: first, Units: least}}, last-first
			isLoose = true
		}
	}
	if !isLoose {
		return all
	}
	return append(all, d)
}

func totalUnits(holds []sim.Hold) (units int32) {
	for _, hold := range holds {
		units += hold.Units
	}
	return units
}

// holdsIn returns the units of a pool that a pattern holds, cycle by cycle.
func holdsIn(pattern sim.Pattern, pool []int32) (holds []sim.Hold) {
	for _, hold := range pattern.Holds {
		switch last := len(holds) - 1; {
		case !slices.Contains(pool, hold.Resource):
		case last >= 0 && holds[last].At == hold.At:
			holds[last].Units += hold.Units
		default:
			holds = append(holds, hold)
		}
	}
	return holds
}

// certainHolds returns what an op holds of a pool whichever of its patterns it takes.
func certainHolds(patterns []sim.Pattern, pool []int32) []sim.Hold {
	if len(patterns) == 0 {
		return nil
	}
	certain := holdsIn(patterns[0], pool)
	for _, pattern := range patterns[1:] {
		other, common := holdsIn(pattern, pool), certain[:0]
		for _, hold := range certain {
			if i := slices.IndexFunc(other, func(h sim.Hold) bool { return h.At == hold.At }); i >= 0 {
				hold.Units = min(hold.Units, other[i].Units)
				common = append(common, hold)
			}
		}
		certain = common
	}
	return certain
}

// runLengths returns the distinct lengths, above 1, of the unbroken runs of holds.
func runLengths(byClass [][]sim.Hold) []int32 {
	var lengths []int32
	for _, holds := range byClass {
		for start, i := 0, 1; i <= len(holds); i++ {
			if i < len(holds) && holds[i].At == holds[i-1].At+1 {
				continue
			}
			if length := int32(i - start); 1 < length && length <= maxPeriod && !slices.Contains(lengths, length) {
				lengths = append(lengths, length)
			}
			start = i
		}
	}
	return lengths
}

// blocks cuts the holds of one resource into runs of a length, and drops what is left over.
func blocks(holds []sim.Hold, length int32) []sim.Hold {
	var starts []sim.Hold
	for int(length) <= len(holds) {
		block := holds[0]
		if holds[length-1].At != block.At+length-1 {
			holds = holds[1:]
			continue
		}
		for _, hold := range holds[:length] {
			block.Units = min(block.Units, hold.Units)
		}
		starts, holds = append(starts, block), holds[length:]
	}
	return starts
}
