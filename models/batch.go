package models

import (
	"fmt"
	"slices"
)

// pieceRows is how many candidates are differentiated at once, so that their buffers stay in one core's cache.
const pieceRows = 768

// Batch holds copies of graphs and of decisions met on them. The zero value is empty.
type Batch struct {
	graphs
	pieces []*decisions // each but the last has just reached pieceRows
	spare  []*decisions
	steps  int
}

// Reset empties the batch, and keeps its storage.
func (b *Batch) Reset() {
	b.dropGraphs()
	b.Reclaim(b)
}

// Detach moves the contents to a new batch, and leaves b empty.
func (b *Batch) Detach() *Batch {
	union := Graph{Nodes: b.union.Nodes, Features: slices.Clone(b.union.Features), Edges: slices.Clone(b.union.Edges)}
	detached := &Batch{graphs: graphs{union, slices.Clone(b.sizes)}, pieces: b.pieces, steps: b.steps}
	b.pieces = nil
	b.Reset()
	return detached
}

// Reclaim drops the observations of old, and takes their storage for b.
func (b *Batch) Reclaim(old *Batch) {
	b.spare = append(b.spare, old.pieces...)
	old.pieces, old.steps = old.pieces[:0], 0
}

// Bytes returns about how much storage Detach would take.
func (b *Batch) Bytes() int {
	words := len(b.union.Features) + 3*len(b.union.Edges)
	for _, d := range b.pieces {
		words += 8*cap(d.steps) + 2*cap(d.candidates) + cap(d.features) + cap(d.globals) + cap(d.stages)
	}
	return 4 * words
}

// Steps returns the number of observations.
func (b *Batch) Steps() int { return b.steps }

// AddObservation adds a decision on the last graph. Any number of episodes may share a graph.
func (b *Batch) AddObservation(o *Observation) {
	if n := len(b.pieces); n == 0 || len(b.pieces[n-1].candidates) >= pieceRows {
		b.pieces = append(b.pieces, b.emptyPiece())
	}
	b.pieces[len(b.pieces)-1].add(o, &b.graphs)
	b.steps++
}

func (b *Batch) emptyPiece() *decisions {
	last := len(b.spare) - 1
	if last < 0 {
		return new(decisions)
	}
	piece := b.spare[last]
	b.spare = b.spare[:last]
	piece.reset()
	return piece
}

type graphs struct {
	union Graph // all of them as one
	sizes []int // each one's nodes
}

func (gs *graphs) dropGraphs() {
	gs.union = Graph{Features: gs.union.Features[:0], Edges: gs.union.Edges[:0]}
	gs.sizes = gs.sizes[:0]
}

// AddGraph adds the graph that the next observations belong to.
func (gs *graphs) AddGraph(g *Graph) {
	first := int32(gs.union.Nodes)
	for _, e := range g.Edges {
		if min(e.From, e.To) < 0 || int(max(e.From, e.To)) >= g.Nodes {
			panic(fmt.Sprintf("models: edge %d→%d is outside a graph of %d nodes", e.From, e.To, g.Nodes))
		}
		gs.union.Edges = append(gs.union.Edges, Edge{first + e.From, first + e.To, e.Type})
	}
	gs.union.Nodes += g.Nodes
	gs.union.Features = append(gs.union.Features, g.Features...)
	gs.sizes = append(gs.sizes, g.Nodes)
}

// decisions is some observations, end to end.
type decisions struct {
	steps                     []step
	candidates                []Candidate // whose nodes are the union's
	features, globals, stages []float32
}

// A step counts what one observation added.
type step struct {
	graph, candidates, resources, stages int
}

func (d *decisions) reset() {
	*d = decisions{d.steps[:0], d.candidates[:0], d.features[:0], d.globals[:0], d.stages[:0]}
}

// add adds a decision on the last of some graphs.
func (d *decisions) add(o *Observation, on *graphs) {
	graph := len(on.sizes) - 1
	if graph < 0 {
		panic("models: an observation came before its graph")
	}
	nodes := on.sizes[graph]
	for _, c := range o.Candidates {
		if c.Node < NoNode || int(c.Node) >= nodes {
			panic(fmt.Sprintf("models: candidate node %d is outside a graph of %d nodes", c.Node, nodes))
		}
		if c.Node != NoNode {
			c.Node += int32(on.union.Nodes - nodes)
		}
		d.candidates = append(d.candidates, c)
	}
	d.steps = append(d.steps, step{graph, len(o.Candidates), o.Resources, len(o.Stages)})
	d.features = append(d.features, o.Features...)
	d.globals = append(d.globals, o.Global...)
	d.stages = append(d.stages, o.Stages...)
}
