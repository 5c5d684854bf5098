// Package agent shows the scheduling of one lowered graph to a network, as an episode, and
// schedules graphs with a trained one.
//
// No feature names a class or a resource, or grows with the region: each is a distance in
// cycles from the current lower bound, or an amount of work, squashed into [-1, 1]. Resources appear
// in order of the work left for them. That is why one model serves other machines and sizes.
//
// A change to any feature, or to the shortlist, needs a new FeatureVersion.
package agent

import (
	"cmp"
	"slices"

	"slotwise/models"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/sim/sched"
)

// Problem holds all that a graph's episodes share. It never changes.
type Problem struct {
	Options
	original *sim.Graph
	g        *sim.Graph   // as it is scheduled: reversed, for BottomUp
	opposite *sim.Graph   // the reverse of g
	frugal   sched.Frugal // with Pressure
	floor    int32        // a lower bound on its cycles

	pools   []pool
	classes []class // those in the graph
	ops     []opFacts
	lead    []int32 // by op; see leads
	// The ops of each class in turn: by falling height, by falling lead, and in program order.
	byHeight, byLead, byOrder []int32
	graph                     models.Graph
}

// amounts holds a number for each pool.
type amounts [maxPools]float32

type opFacts struct {
	class                           int32 // an index into Problem.classes
	heightRank, leadRank, orderRank int32 // its places in those orders

	// Work in cycles, the op's own included. An op's is split evenly among its predecessors.
	near     amounts // of its descendants, discounted by their distance
	share    amounts // of its descendants, at any distance
	distance amounts // cycles to the nearest descendant that uses the pool
}

// NewProblem prepares a graph in near-linear time.
func NewProblem(g *sim.Graph, options Options) *Problem {
	p := Problem{Options: options, original: g, g: g, opposite: g.Reverse(), floor: exact.PerResourceBound(g)}
	if options.BottomUp {
		p.g, p.opposite = p.opposite, p.g
	}
	if options.Pressure {
		p.frugal = sched.NewFrugal(g)
	}
	return p.after(nil)
}

// after returns the same problem, with its leads taken from a schedule of p.g, if there is one.
func (p *Problem) after(issue []int32) *Problem {
	p = &Problem{
		Options: p.Options, original: p.original, g: p.g, opposite: p.opposite, frugal: p.frugal, floor: p.floor,
		lead: leads(p.opposite, issue), ops: make([]opFacts, p.g.Len()),
	}
	p.rank()
	p.findPools()
	p.lookDownstream()
	p.describe()
	return p
}

// rank finds the classes, and orders the ops of each.
func (p *Problem) rank() {
	g := p.g
	p.byOrder = make([]int32, g.Len())
	for op := range g.Len() {
		p.byOrder[op] = op
	}
	slices.SortFunc(p.byOrder, func(a, b int32) int {
		return cmp.Or(cmp.Compare(g.Nodes[a].Class, g.Nodes[b].Class), cmp.Compare(a, b))
	})
	for rank, op := range p.byOrder {
		if id := g.Nodes[op].Class; rank == 0 || id != p.classes[len(p.classes)-1].id {
			p.classes = append(p.classes, class{id: id, start: int32(rank)})
		}
		p.classes[len(p.classes)-1].end = int32(rank) + 1
		p.ops[op].class = int32(len(p.classes) - 1)
		p.ops[op].orderRank = int32(rank)
	}
	p.byHeight = slices.Clone(p.byOrder)
	p.byLead = slices.Clone(p.byOrder)
	for i := range p.classes {
		slices.SortFunc(p.byHeight[p.classes[i].start:p.classes[i].end], p.compareUrgency)
		slices.SortFunc(p.byLead[p.classes[i].start:p.classes[i].end], func(a, b int32) int {
			return cmp.Or(cmp.Compare(p.lead[b], p.lead[a]), cmp.Compare(a, b))
		})
	}
	for rank, op := range p.byHeight {
		p.ops[op].heightRank = int32(rank)
		p.ops[p.byLead[rank]].leadRank = int32(rank)
	}
}

// compareUrgency orders ops as the critical-path scheduler does.
func (p *Problem) compareUrgency(a, b int32) int {
	if d := p.g.Height[b] - p.g.Height[a]; d != 0 {
		return int(d)
	}
	return int(a - b)
}

func (p *Problem) classOf(op int32) *class { return &p.classes[p.ops[op].class] }

// far is the distance to a descendant that does not exist.
const far = 1000

// discount is what work counts for when it is some cycles away.
func discount(cycles int32) float32 {
	return [...]float32{1, .84, .71, .59, .5, .42, .35, .3, .25, .21, .18, .15, .12, .1, .09, .07}[min(cycles, 15)]
}

// lookDownstream sums up what each op leads to.
func (p *Problem) lookDownstream() {
	for op := p.g.Len() - 1; op >= 0; op-- {
		facts, own := &p.ops[op], p.classOf(op).cycles
		facts.near, facts.share = own, own
		for i := range facts.distance {
			facts.distance[i] = far
		}
		for _, e := range p.g.Succs(op) {
			next, work := &p.ops[e.Op], &p.classOf(e.Op).cycles
			part := 1 / float32(len(p.g.Preds(e.Op)))
			weight := part * discount(e.Latency)
			for i := range maxPools {
				facts.near[i] += float32(weight * next.near[i])
				facts.share[i] += float32(part * next.share[i])
				distance := float32(e.Latency)
				if work[i] == 0 {
					distance += next.distance[i]
				}
				if distance < facts.distance[i] {
					facts.distance[i] = distance
				}
			}
		}
	}
}
