package models

import (
	"fmt"
	"iter"
)

// Batch holds copies of graphs and of decisions met on them. The zero value is empty.
type Batch struct {
	union Graph // all the graphs as one
	sizes []int // each graph's nodes
	decisions
}

// decisions is some observations, end to end.
type decisions struct {
	steps                     []step
	candidates                []Candidate // whose nodes are the union's
	features, globals, stages []float32
}

// A step counts what one observation added to its batch.
type step struct {
	graph, candidates, resources, stages int
}

// Reset empties the batch, and keeps its storage.
func (b *Batch) Reset() {
	b.union = Graph{Features: b.union.Features[:0], Edges: b.union.Edges[:0]}
	b.sizes = b.sizes[:0]
	b.dropSteps()
}

func (b *Batch) dropSteps() {
	b.steps, b.candidates = b.steps[:0], b.candidates[:0]
	b.features, b.globals, b.stages = b.features[:0], b.globals[:0], b.stages[:0]
}

// Steps returns the number of observations.
func (b *Batch) Steps() int { return len(b.steps) }

// AddGraph adds the graph that the next observations belong to.
func (b *Batch) AddGraph(g *Graph) {
	first := int32(b.union.Nodes)
	for _, e := range g.Edges {
		if min(e.From, e.To) < 0 || int(max(e.From, e.To)) >= g.Nodes {
			panic(fmt.Sprintf("models: edge %d→%d is outside a graph of %d nodes", e.From, e.To, g.Nodes))
		}
		b.union.Edges = append(b.union.Edges, Edge{first + e.From, first + e.To, e.Type})
	}
	b.union.Nodes += g.Nodes
	b.union.Features = append(b.union.Features, g.Features...)
	b.sizes = append(b.sizes, g.Nodes)
}

// AddObservation adds a decision on the last graph. Any number of episodes may share a graph.
func (b *Batch) AddObservation(o *Observation) {
	graph := len(b.sizes) - 1
	if graph < 0 {
		panic("models: an observation came before its graph")
	}
	nodes := b.sizes[graph]
	for _, c := range o.Candidates {
		if c.Node < NoNode || int(c.Node) >= nodes {
			panic(fmt.Sprintf("models: candidate node %d is outside a graph of %d nodes", c.Node, nodes))
		}
		if c.Node != NoNode {
			c.Node += int32(b.union.Nodes - nodes)
		}
		b.candidates = append(b.candidates, c)
	}
	b.steps = append(b.steps, step{graph, len(o.Candidates), o.Resources, len(o.Stages)})
	b.features = append(b.features, o.Features...)
	b.globals = append(b.globals, o.Global...)
	b.stages = append(b.stages, o.Stages...)
}

// pieces divides the decisions, in order, into runs that just reach so many candidates.
func (b *Batch) pieces(c *Config, candidates int) iter.Seq[decisions] {
	return func(yield func(decisions) bool) {
		for rest := b.decisions; len(rest.steps) > 0; {
			var steps, rows, stages int
			for ; steps < len(rest.steps) && rows < candidates; steps++ {
				rows, stages = rows+rest.steps[steps].candidates, stages+rest.steps[steps].stages
			}
			piece := decisions{
				cut(&rest.steps, steps), cut(&rest.candidates, rows),
				cut(&rest.features, rows*c.CandidateFeatures), cut(&rest.globals, steps*c.GlobalFeatures), cut(&rest.stages, stages),
			}
			if !yield(piece) {
				return
			}
		}
	}
}

// cut takes the first n elements off a slice.
func cut[T any](s *[]T, n int) []T {
	first := (*s)[:n]
	*s = (*s)[n:]
	return first
}
