package sim

import (
	"cmp"
	"slices"
)

// A dotGraph is the nodes and edges of a DOT graph, on their way to a region.
type dotGraph struct {
	name   string
	start  int // its line
	index  map[string]int32
	nodes  []dotNode
	edges  int
	merged map[[2]int32]int // for a strict graph, by an edge's ends: its place among the edges into the second
}

type dotNode struct {
	id    dotValue
	attrs dotAttrs
	in    []dotEdge
	out   []int32
}

// A dotEdge with a latency only orders its ends. One with None carries a value.
type dotEdge struct{ from, latency, line int32 }

// node numbers a node, and gives a new one the defaults.
func (d *dotGraph) node(id dotValue, defaults dotAttrs) int32 {
	index, known := d.index[id.text]
	if !known {
		index = int32(len(d.nodes))
		if len(d.nodes) == cap(d.nodes) {
			d.nodes = slices.Grow(d.nodes, len(d.nodes))
		}
		d.index[id.text], d.nodes = index, append(d.nodes, dotNode{id: id, attrs: defaults})
	}
	return index
}

// join adds an edge. One that a strict graph already has takes a latency that is stated on it, and no default.
func (d *dotGraph) join(edge dotEdge, to int32, stated bool) {
	in := &d.nodes[to].in
	if d.merged != nil {
		if place, known := d.merged[[2]int32{edge.from, to}]; known {
			if stated {
				(*in)[place].latency = edge.latency
			}
			return
		}
		d.merged[[2]int32{edge.from, to}] = len(*in)
	}
	*in, d.nodes[edge.from].out = append(*in, edge), append(d.nodes[edge.from].out, to)
}

// emit writes the ops in the file's order, but for holding each back until its predecessors are written.
func (d *dotGraph) emit(r *Region) error {
	var ready Heap
	blockers, position := make([]int, len(d.nodes)), make([]int, len(d.nodes))
	for i := range d.nodes {
		if blockers[i] = len(d.nodes[i].in); blockers[i] == 0 {
			ready.Push(0, int32(i))
		}
	}
	r.Ops, r.classLines = make([]Op, 0, len(d.nodes)), make([]int, 0, len(d.nodes))
	for len(ready) > 0 {
		i := ready.Pop()
		node, class := &d.nodes[i], d.nodes[i].id
		for _, given := range []dotValue{node.attrs.label, node.attrs.op} {
			if given.text != "" {
				class = given
			}
		}
		op := Op{Class: class.text, Text: node.id.text, Use: make([]string, 0, len(node.in))}
		for _, edge := range node.in {
			if source := &r.Ops[position[edge.from]]; edge.latency != None {
				r.Deps = append(r.Deps, Dep{From: position[edge.from], To: len(r.Ops), Latency: int(edge.latency)})
			} else if op.Use = append(op.Use, source.Text); source.Def == nil {
				source.Def = []string{source.Text}
			}
		}
		position[i], r.Ops, r.classLines = len(r.Ops), append(r.Ops, op), append(r.classLines, class.line)
		for _, next := range node.out {
			if blockers[next]--; blockers[next] == 0 {
				ready.Push(0, next)
			}
		}
	}
	if len(r.Ops) == len(d.nodes) {
		return nil
	}
	edge, to := d.cycle(blockers)
	return r.errorAt(int(edge.line), "a dependence cycle runs through %q -> %q", d.nodes[edge.from].id.text, d.nodes[to].id.text)
}

// cycle returns the edge of a cycle that the file writes last, and its end.
// Each node still blocked has a predecessor that is, so a walk back must meet itself.
func (d *dotGraph) cycle(blockers []int) (dotEdge, int32) {
	into := func(to int32) dotEdge {
		in := d.nodes[to].in
		return in[slices.IndexFunc(in, func(e dotEdge) bool { return blockers[e.from] > 0 })]
	}
	var walk []int32
	seen, to := make([]bool, len(d.nodes)), int32(slices.IndexFunc(blockers, func(count int) bool { return count > 0 }))
	for ; !seen[to]; to = into(to).from {
		seen[to], walk = true, append(walk, to)
	}
	to = slices.MaxFunc(walk[slices.Index(walk, to):], func(a, b int32) int { return cmp.Compare(into(a).line, into(b).line) })
	return into(to), to
}
