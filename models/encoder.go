package models

import (
	"fmt"

	"slotwise/models/ops"
)

// An encoder refines the nodes' embeddings along a graph's edges.
type encoder struct {
	layers    []*ops.Convolution
	relations []ops.Relation
	reads     []direction // what each relation follows
	edgeTypes int32       // also the type of a node's link to itself
	links     []ops.Link
}

// A direction is a set of ways from a node to those that it reads.
type direction uint8

const (
	itself direction = 1 << iota
	predecessors
	successors
)

func newEncoder(params *ops.Params, c Config) *encoder {
	e := &encoder{reads: []direction{itself | predecessors | successors}, edgeTypes: int32(c.EdgeTypes)}
	var attention ops.Attention
	if c.Network != GCN {
		attention = ops.Attention{Heads: c.Heads, LinkTypes: c.EdgeTypes + 1}
	}
	if c.Network == SplitGAT {
		e.reads = []direction{itself, predecessors, successors}
		attention.Abstain = true
	}
	e.relations = make([]ops.Relation, len(e.reads))
	for i := range c.Depth {
		// Each layer adds 1/Depth of its input's variance, so any depth starts at about the same scale.
		e.layers = append(e.layers,
			ops.NewConvolution(params, fmt.Sprint("encoder.", i), e.relations, c.Width, 1/float32(c.Depth), attention))
	}
	return e
}

// connect points the layers at a graph's edges.
func (e *encoder) connect(g *Graph) {
	for r, reads := range e.reads {
		links := e.links[:0]
		if reads&itself != 0 {
			for node := range int32(g.Nodes) {
				links = append(links, ops.Link{Target: node, Source: node, Type: e.edgeTypes})
			}
		}
		for _, edge := range g.Edges {
			if int32(edge.Type) >= e.edgeTypes {
				panic(fmt.Sprintf("models: an edge has type %d, and the model knows %d types", edge.Type, e.edgeTypes))
			}
			if reads&predecessors != 0 {
				links = append(links, ops.Link{Target: edge.To, Source: edge.From, Type: int32(edge.Type)})
			}
			if reads&successors != 0 {
				links = append(links, ops.Link{Target: edge.From, Source: edge.To, Type: int32(edge.Type)})
			}
		}
		e.relations[r].Build(g.Nodes, links)
		e.links = links
	}
}

func (e *encoder) forward(nodes ops.Matrix) ops.Matrix {
	for _, layer := range e.layers {
		nodes = layer.Forward(nodes)
	}
	return nodes
}

func (e *encoder) expr(nodes *ops.Expr) *ops.Expr {
	for _, layer := range e.layers {
		nodes = ops.Apply(layer, nodes)
	}
	return nodes
}
