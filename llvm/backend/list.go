package backend

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// listWindow is how far down the order the list scheduler looks for the next node.
const listWindow = 96

// latency returns the cycles from one node's issue until another can read its results, or 0 if it reads none.
func (r *region) latency(from, to int32) int32 {
	latency := int32(0)
	for _, producer := range r.nodes[from].steps {
		for _, w := range producer.writes {
			for _, consumer := range r.nodes[to].steps {
				for _, each := range consumer.reads {
					if each.slot == w.slot {
						latency = max(latency, w.latency-int32(each.advances[w.kind]))
					}
				}
			}
		}
	}
	return latency
}

// heights returns, by node, the longest path of latencies to the end of the region or iteration.
func (r *region) heights() []float64 {
	heights := make([]float64, r.len())
	for n := r.last(); n >= 0; n-- {
		for _, s := range r.nodes[n].steps {
			if s.profile != nil {
				heights[n] = max(heights[n], float64(s.latency)-1)
			}
		}
		for _, a := range r.nodes[n].succs {
			if a.distance == 0 {
				heights[n] = max(heights[n], heights[a.node]+float64(r.latency(n, a.node)))
			}
		}
	}
	return heights
}

// list fills the places from the top. Each goes to the node that can issue first, then to the one of highest priority,
// among those that registers can be found for. A loop must have one stage.
func (r *region) list(priorities []float64, random *rand.Rand) {
	type candidate struct{ node, cycle int32 }
	var candidates []candidate
	s, results := r.entry, r.resetScratch(r.results)
	start := r.start()
	if r.isLoop {
		r.run(&s, start, r.len(), results)
	}

	nextBranch := int32(0)
	for at := start; at < start+r.last(); at++ {
		for r.nodes[nextBranch].ends == nil || r.time[nextBranch] < at {
			nextBranch++
		}
		candidates = candidates[:0]
		for later := at; later < min(at+listWindow, start+r.last()); later++ {
			n := r.order[r.place(later)]
			if room, _ := r.room(n, -1); room < later-at || later > at && r.nodes[n].ends != nil {
				continue
			}
			cycle := s.cycle
			if steps := r.nodes[n].steps; len(steps) > 0 {
				cycle = r.f.earliest(&s, &steps[0], results)
			}
			candidates = append(candidates, candidate{n, cycle})
		}
		isSpeculative := func(n int32) int32 { return min(max(n-nextBranch, 0), 1) }
		slices.SortStableFunc(candidates, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(a.cycle, b.cycle), cmp.Compare(isSpeculative(a.node), isSpeculative(b.node)),
				cmp.Compare(priorities[b.node], priorities[a.node]))
		})
		for _, c := range candidates {
			if r.move(c.node, at-r.time[c.node]); r.settle(random) {
				break
			}
		}
		r.run(&s, at, 1, results)
	}
}
