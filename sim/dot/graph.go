// Package dot parses Graphviz DOT, and keeps the attributes that describe dataflow.
// The parser is our own because gonum's refuses `a, b -> c` and `"a" + "b"`, and keeps no lines.
package dot

import "slices"

// None stands for a number that was not given.
const None = -1

// Graph is a digraph, with its nodes in the order in which the file first names them.
type Graph struct {
	Name  string
	Line  int
	Nodes []Node

	index  map[string]int32
	edges  int
	merged map[link]bool // for a strict graph: the edges that it has
}

// Node is a node, with the edges into it.
type Node struct {
	ID Value
	In []Edge

	attrs attributes
}

// Value is some text and its line. One that was not given has neither.
type Value struct {
	Text string
	Line int
}

// Edge has None for an attribute that it lacks.
type Edge struct{ From, Latency, Operand, Distance, Line int32 }

// A link is all that an edge says: itself less its line, and its end.
type link struct {
	Edge
	to int32
}

// Class returns the node's op or opcode, or else the first line of its label, or else its ID.
func (n *Node) Class() Value {
	for _, given := range []Value{n.attrs.op, n.attrs.label} {
		if given.Text != "" {
			return given
		}
	}
	return n.ID
}

// Strict reports whether the file calls the graph strict.
func (g *Graph) Strict() bool { return g.merged != nil }

// UnusedName adds primes to a name until no node has it.
func (g *Graph) UnusedName(name string) string {
	for _, taken := g.index[name]; taken; _, taken = g.index[name] {
		name += "'"
	}
	return name
}

// node numbers a node, and gives a new one the defaults.
func (g *Graph) node(id Value, defaults attributes) int32 {
	index, known := g.index[id.Text]
	if !known {
		index = int32(len(g.Nodes))
		if len(g.Nodes) == cap(g.Nodes) {
			g.Nodes = slices.Grow(g.Nodes, len(g.Nodes))
		}
		g.index[id.Text] = index
		g.Nodes = append(g.Nodes, Node{ID: id, attrs: defaults})
	}
	return index
}

// join adds an edge. A strict graph drops one that says what another does, so no value or latency is lost.
func (g *Graph) join(edge Edge, to int32) {
	if g.Strict() {
		key := link{edge, to}
		key.Line = 0
		if g.merged[key] {
			return
		}
		g.merged[key] = true
	}
	g.Nodes[to].In = append(g.Nodes[to].In, edge)
}
