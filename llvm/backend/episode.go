package backend

import (
	"math/rand/v2"

	"slotwise/models"
)

const (
	// maxCandidates is how many of the ready nodes a network chooses among.
	maxCandidates = 10
	// teacherMoves is the expert's budget for each node.
	teacherMoves = 400
)

// episode shows a network the list scheduling of one region: a trace, or an iteration of a loop.
type episode struct {
	*lister
	seed      uint64
	first     schedule // LLVM's order
	heuristic float64  // the cost of the better of that order and the heuristic's
	expert    schedule

	graph       models.Graph
	observation models.Observation
	candidates  []int // indices into ready
	began       int32 // the time at the top, in issue slots
	microOps    int32 // of the nodes that have their places
}

// newEpisode takes a region that is still in LLVM's order.
func newEpisode(r *region, seed uint64) *episode {
	e := &episode{lister: newLister(r, nil), seed: seed}
	e.first.copyFrom(&r.schedule)
	e.describeGraph()
	return e
}

// measureHeuristic finds what rewards are measured from.
func (e *episode) measureHeuristic() {
	own := e.cost()
	e.Reset()
	e.followHeuristic()
	e.heuristic = min(own, e.cost())
}

// Graph has a node for each op and branch, and an edge for each dependence.
func (e *episode) Graph() *models.Graph { return &e.graph }

// Reset returns to LLVM's order.
func (e *episode) Reset() {
	e.restore(&e.first)
	e.random = rand.New(rand.NewPCG(e.seed, 0))
	e.rewind()
	e.began, e.microOps = e.f.now(&e.state), 0
}

// Observe makes any forced moves, and returns the next choice, or nil at the end.
func (e *episode) Observe() *models.Observation {
	for e.findReady() {
		// The node that is next in the present order is always offered, since it needs no other registers.
		e.candidates = e.candidates[:0]
		for i, each := range e.ready {
			if i < maxCandidates-1 || e.time[each.node] == e.at {
				e.candidates = append(e.candidates, i)
			}
		}
		if len(e.candidates) > 1 {
			e.describeCandidates()
			return &e.observation
		}
		e.Step(0)
	}
	return nil
}

// Step takes one of the last observation's candidates.
func (e *episode) Step(candidate int) {
	e.take(e.candidates[candidate])
	for _, s := range e.nodes[e.order[e.place(e.at-1)]].steps {
		if s.profile != nil {
			e.microOps += s.microOps
		}
	}
}

// Reward is the share of the heuristic's cost that the order saves.
func (e *episode) Reward() float64 { return (e.heuristic - e.cost()) / max(e.heuristic, 1) }

// Potential charges for the issue slots that have stood empty so far.
func (e *episode) Potential() float64 {
	return -float64(e.f.now(&e.state)-e.began-e.microOps) / max(e.heuristic, 1)
}

// Teach anneals the region for long.
func (e *episode) Teach() error {
	e.Reset()
	a := newAnnealer(e.region, e.random)
	e.followHeuristic()
	a.offer()
	a.restore(&a.best)
	a.anneal(teacherMoves * int(e.len()))
	e.expert.copyFrom(&a.best)
	return nil
}

// Advice marks the candidate that comes first in the expert's order.
func (e *episode) Advice() uint64 {
	best := 0
	for i, index := range e.candidates {
		if e.expert.time[e.ready[index].node] < e.expert.time[e.ready[e.candidates[best]].node] {
			best = i
		}
	}
	return 1 << best
}
