package agent

import (
	"cmp"
	"math"
	"slices"

	"slotwise/sim"
)

const (
	maxPools = 6  // the busiest are kept; the rest show only in what an op blocks
	window   = 8  // the cycles of the reservation table that the network sees
	before   = 2  // of which so many come before the first that an op can hold
	tick     = 24 // parts of a cycle, so that work divides evenly among most numbers of units
)

// A pool is a resource, or a set of them among which some class's alternatives choose.
type pool struct {
	resources []int32
	units     int32
	load      int64 // of the whole graph, in ticks
	// A new op can hold the pool no sooner than first cycles after it issues.
	// What is held from then until reach stands in its way.
	first, reach int32

	// An op's tail is its height, less the offset of its last hold of the pool.
	// Its level is (maxTail - tail) >> shift.
	maxTail int32
	shift   uint8
	backlog backlog // with every op in it
}

// class is what ops of one class ask of each pool, whichever alternative they take.
type class struct {
	id         int32 // the pipeline's
	start, end int32 // its range of ranks

	ticks  [maxPools]int32 // for how long it would fill the pool
	cycles amounts         // the same, in cycles
	last   [maxPools]int32 // the offset of its last hold
	stages [maxPools][window]float32
	claims [][]claim // by alternative
}

// windowStart is the offset from an op's issue at which the window begins.
// Reversed patterns are aligned at their ends.
func (p *Problem) windowStart() int32 {
	if p.g.Reversed {
		return p.g.Span - window
	}
	return -before
}

func (p *Problem) findPools() {
	for _, resources := range p.resourceSets() {
		candidate := pool{resources: resources}
		for _, r := range resources {
			candidate.units += int32(p.g.Resources[r].Units)
		}
		for i := range p.classes {
			c := &p.classes[i]
			_, ticks := candidate.leastPattern(p.g.Patterns[c.id])
			candidate.load += int64(ticks) * int64(c.end-c.start)
		}
		if candidate.load > 0 {
			p.pools = append(p.pools, candidate)
		}
	}
	slices.SortStableFunc(p.pools, func(a, b pool) int { return cmp.Compare(b.load, a.load) })
	p.pools = p.pools[:min(len(p.pools), maxPools)]
	for i := range p.pools {
		p.measureClasses(i)
		p.fillBacklog(i)
	}
	for i := range p.classes {
		c := &p.classes[i]
		for choice := range p.g.Patterns[c.id] {
			c.claims = append(c.claims, p.claims(&p.g.Patterns[c.id][choice]))
		}
	}
}

// resourceSets returns each resource alone, and for each class those that some of its alternatives hold and
// others do not.
func (p *Problem) resourceSets() [][]int32 {
	var sets [][]int32
	for r, resource := range p.g.Resources {
		if resource.Units > 0 {
			sets = append(sets, []int32{int32(r)})
		}
	}
	if !p.g.HasChoices {
		return sets
	}
	for i := range p.classes {
		patterns := p.g.Patterns[p.classes[i].id]
		var set []int32
		for r := range int32(len(p.g.Resources)) {
			holds := func(pattern sim.Pattern) bool {
				return slices.ContainsFunc(pattern.Holds, func(h sim.Hold) bool { return h.Resource == r })
			}
			if slices.ContainsFunc(patterns, holds) &&
				slices.ContainsFunc(patterns, func(pattern sim.Pattern) bool { return !holds(pattern) }) {
				set = append(set, r)
			}
		}
		if len(set) > 1 && !slices.ContainsFunc(sets, func(other []int32) bool { return slices.Equal(other, set) }) {
			sets = append(sets, set)
		}
	}
	return sets
}

// leastPattern returns the alternative that asks least of the pool, and how much that is.
func (pl *pool) leastPattern(patterns []sim.Pattern) (least *sim.Pattern, ticks int32) {
	fewest := int64(math.MaxInt64)
	for i := range patterns {
		var units int64
		for _, hold := range patterns[i].Holds {
			if pl.has(hold.Resource) {
				units += int64(hold.Units)
			}
		}
		if units < fewest {
			least, fewest = &patterns[i], units
		}
	}
	return least, int32(fewest * tick / int64(pl.units))
}

func (p *Problem) measureClasses(index int) {
	pl, start := &p.pools[index], p.windowStart()
	pl.first, pl.reach = p.g.Span, start+window
	for i := range p.classes {
		c := &p.classes[i]
		pattern, ticks := pl.leastPattern(p.g.Patterns[c.id])
		if ticks == 0 {
			continue
		}
		c.ticks[index], c.cycles[index] = ticks, float32(ticks)/tick
		var holds int32
		for _, hold := range pattern.Holds {
			if !pl.has(hold.Resource) {
				continue
			}
			holds++
			pl.first, c.last[index] = min(pl.first, hold.At), hold.At
			if at := hold.At - start; at >= 0 && at < window {
				c.stages[index][at] += float32(hold.Units) / float32(pl.units)
			}
		}
		if holds > 1 { // a long hold, such as a divider's, is in the way for all of its length
			pl.reach = max(pl.reach, c.last[index]+1)
		}
	}
}

func (p *Problem) tail(op int32, pool int) int32 { return p.g.Height[op] - p.classOf(op).last[pool] }

func (p *Problem) level(op int32, pool int) int32 {
	return (p.pools[pool].maxTail - p.tail(op, pool)) >> p.pools[pool].shift
}

func (p *Problem) fillBacklog(index int) {
	pl := &p.pools[index]
	minTail := int32(math.MaxInt32)
	pl.maxTail = math.MinInt32
	for op := range p.g.Len() {
		if p.classOf(op).ticks[index] > 0 {
			minTail, pl.maxTail = min(minTail, p.tail(op, index)), max(pl.maxTail, p.tail(op, index))
		}
	}
	for (pl.maxTail-minTail)>>pl.shift > 4*p.g.Len()+64 { // huge latencies must not make a huge tree
		pl.shift++
	}
	pl.backlog = newBacklog((pl.maxTail-minTail)>>pl.shift + 1)
	for op := range p.g.Len() {
		if ticks := p.classOf(op).ticks[index]; ticks > 0 {
			pl.backlog.addToLeaf(p.level(op, index), ticks, p.tail(op, index)*tick)
		}
	}
	pl.backlog.rebuild()
}

func (pl *pool) has(resource int32) bool { return slices.Contains(pl.resources, resource) }
