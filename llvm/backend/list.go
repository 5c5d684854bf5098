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
func (r *region) heights() []int32 {
	heights := make([]int32, r.len())
	for n := r.last(); n >= 0; n-- {
		for _, s := range r.nodes[n].steps {
			if s.profile != nil {
				heights[n] = max(heights[n], s.latency-1)
			}
		}
		for _, a := range r.nodes[n].succs {
			if a.distance == 0 {
				heights[n] = max(heights[n], heights[a.node]+r.latency(n, a.node))
			}
		}
	}
	return heights
}

// lister fills a region's places from the top, each with one of the nodes that are ready. A loop must have one stage.
type lister struct {
	*region
	random  *rand.Rand
	heights []int32

	state      scoreboard
	written    []result
	at         int32 // the time of the next place
	nextBranch int32
	ready      []readyNode
}

type readyNode struct {
	node, cycle   int32 // the cycle in which it would issue
	isSpeculative bool
}

func newLister(r *region, random *rand.Rand) *lister {
	l := &lister{region: r, random: random, heights: r.heights()}
	l.rewind()
	return l
}

// rewind starts again at the top, from the present order.
func (l *lister) rewind() {
	l.state, l.written = l.entry, append(l.written[:0], l.results...)
	l.at, l.nextBranch = l.start(), 0
	if l.isLoop {
		l.run(&l.state, l.at, l.len(), l.written)
	}
}

// findReady lists the nodes that may take the next place, and reports whether there is a place left.
// The heuristic's choice is first: the node that can issue soonest, and of those the one with the longest path.
func (l *lister) findReady() bool {
	end := l.time[l.last()]
	for l.nodes[l.nextBranch].ends == nil || l.time[l.nextBranch] < l.at {
		l.nextBranch++
	}
	l.ready = l.ready[:0]
	for later := l.at; later < min(l.at+listWindow, end); later++ {
		n := l.order[l.place(later)]
		if room, _ := l.room(n, -1); room < later-l.at || later > l.at && l.nodes[n].ends != nil {
			continue
		}
		cycle := l.state.cycle
		if steps := l.nodes[n].steps; len(steps) > 0 {
			cycle = l.f.earliest(&l.state, &steps[0], l.written)
		}
		l.ready = append(l.ready, readyNode{n, cycle, n > l.nextBranch})
	}
	slices.SortStableFunc(l.ready, func(a, b readyNode) int {
		return cmp.Or(cmp.Compare(a.cycle, b.cycle), cmp.Compare(bit(a.isSpeculative), bit(b.isSpeculative)),
			cmp.Compare(l.heights[b.node], l.heights[a.node]))
	})
	return l.at < end
}

// take gives the next place to a ready node or, if no registers can be found for that, to the first that has some.
// The node that stands there already needs none.
func (l *lister) take(preferred int) {
	first := l.ready[preferred]
	for _, each := range slices.Insert(slices.Delete(l.ready, preferred, preferred+1), 0, first) {
		l.move(each.node, l.at-l.time[each.node])
		if l.settle(l.random) {
			break
		}
	}
	l.run(&l.state, l.at, 1, l.written)
	l.at++
}

// followHeuristic fills all the places that are left.
func (l *lister) followHeuristic() {
	for l.findReady() {
		l.take(0)
	}
}

// bit returns 1 for true, and 0 for false.
func bit(isSet bool) float32 {
	if isSet {
		return 1
	}
	return 0
}
