package sim

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"slotwise/sim/dot"
)

var dotLimits = dot.Limits{Nodes: MaxOps, Latency: MaxLatency, Operand: maxOperands - 1, Distance: MaxDistance}

// parseDOT reads each digraph as a region: a node is an op, and an edge carries its result.
func parseDOT(file string, text []byte) ([]*Region, error) {
	graphs, err := dot.Parse(file, text, dotLimits)
	if err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(filepath.Base(file), ".gz")
	regions := make([]*Region, len(graphs))
	for i, graph := range graphs {
		// Tools give every graph the same name, or none, so the file's is the one that users know.
		regions[i] = &Region{Name: strings.TrimSuffix(base, filepath.Ext(base)), File: file, Line: graph.Line}
		if len(graphs) > 1 {
			regions[i].Name += "." + cmp.Or(graph.Name, strconv.Itoa(i))
		}
		if err := (dotGraph{graph}).emit(regions[i]); err != nil {
			return nil, err
		}
	}
	return regions, nil
}

// A dotGraph is on its way to a region. An edge with a distance, even 0, makes it a loop.
type dotGraph struct{ *dot.Graph }

// carriesValue is false for an edge that only orders its ends.
func carriesValue(e dot.Edge) bool { return e.Latency == dot.None || e.Operand != dot.None }

// operands returns the edges that bring a node its operands, in order. Those with no number fill the free places.
// A place that no edge fills gets one from None.
func (d dotGraph) operands(r *Region, node *dot.Node) ([]dot.Edge, error) {
	placed := make([]dot.Edge, 0, len(node.In))
	for _, edge := range node.In {
		if edge.Operand == dot.None {
			continue
		}
		for len(placed) <= int(edge.Operand) {
			placed = append(placed, dot.Edge{From: dot.None})
		}
		if other := placed[edge.Operand]; other.From != dot.None {
			return nil, r.errorAt(int(edge.Line), "%q and %q are both operand %d of %q",
				d.Nodes[other.From].ID.Text, d.Nodes[edge.From].ID.Text, edge.Operand, node.ID.Text)
		}
		placed[edge.Operand] = edge
	}
	numbered, free := len(placed), 0
	for _, edge := range node.In {
		repeats := func(other dot.Edge) bool {
			return other.From == edge.From && max(other.Distance, 0) == max(edge.Distance, 0)
		}
		if !carriesValue(edge) || edge.Operand != dot.None ||
			d.Strict() && slices.ContainsFunc(placed[:numbered], repeats) {
			continue
		}
		for free < len(placed) && placed[free].From != dot.None {
			free++
		}
		if free == len(placed) {
			placed = append(placed, edge)
		}
		placed[free] = edge
	}
	return placed, nil
}

// input names the value, live on entry, of an operand that no edge brings.
func (d dotGraph) input(node *dot.Node, operand int) string {
	return d.UnusedName(node.ID.Text + "#" + strconv.Itoa(operand))
}

// order returns the nodes in the file's order, but for holding each back until its predecessors in the same iteration.
func (d dotGraph) order(r *Region) ([]int32, error) {
	var ready Heap
	blockers := make([]int, len(d.Nodes))
	out := make([][]int32, len(d.Nodes))
	for i := range d.Nodes {
		for _, edge := range d.Nodes[i].In {
			if edge.Distance <= 0 {
				blockers[i]++
				out[edge.From] = append(out[edge.From], int32(i))
			}
		}
		if blockers[i] == 0 {
			ready.Push(0, int32(i))
		}
	}
	order := make([]int32, 0, len(d.Nodes))
	for len(ready) > 0 {
		i := ready.Pop()
		order = append(order, i)
		for _, next := range out[i] {
			blockers[next]--
			if blockers[next] == 0 {
				ready.Push(0, next)
			}
		}
	}
	if len(order) == len(d.Nodes) {
		return order, nil
	}
	edge, to := d.cycle(blockers)
	return nil, r.errorAt(int(edge.Line), "a dependence cycle runs through %q -> %q; in a loop, "+
		"give one of its edges a distance",
		d.Nodes[edge.From].ID.Text, d.Nodes[to].ID.Text)
}

// emit writes the graph into a region.
func (d dotGraph) emit(r *Region) error {
	order, err := d.order(r)
	if err != nil {
		return err
	}
	position := make([]int, len(d.Nodes))
	r.Ops = make([]Op, len(order))
	r.classLines = make([]int, len(order))
	for at, i := range order {
		node, class := &d.Nodes[i], d.Nodes[i].Class()
		r.Ops[at] = Op{Class: class.Text, Text: node.ID.Text}
		position[i], r.classLines[at] = at, class.Line
	}
	carried := map[Carried]string{}
	for at, i := range order {
		node := &d.Nodes[i]
		for _, edge := range node.In {
			if edge.Distance != dot.None && r.Carried == nil {
				r.Carried = []Carried{}
			}
			if edge.Latency != dot.None {
				dep := Dep{
					From: position[edge.From], To: at, Latency: int(edge.Latency), Distance: int(max(edge.Distance, 0)),
				}
				r.Deps = append(r.Deps, dep)
			}
		}
		operands, err := d.operands(r, node)
		if err != nil {
			return err
		}
		use := make([]string, len(operands))
		for k, edge := range operands {
			if edge.From == dot.None {
				use[k] = d.input(node, k)
				continue
			}
			source := &r.Ops[position[edge.From]]
			use[k] = source.Text
			if source.Def == nil {
				source.Def = []string{source.Text}
			}
			if edge.Distance > 0 {
				use[k] = d.carry(r, carried, Carried{From: source.Text, Distance: int(edge.Distance)})
			}
		}
		r.Ops[at].Use = use
	}
	return nil
}

// carry returns the name of an earlier iteration's value, such as sum@1, and lists it in the region if it is new.
func (d dotGraph) carry(r *Region, names map[Carried]string, c Carried) string {
	if name, known := names[c]; known {
		return name
	}
	name := d.UnusedName(c.From + "@" + strconv.Itoa(c.Distance))
	names[c] = name
	r.Carried = append(r.Carried, Carried{Value: name, From: c.From, Distance: c.Distance})
	return name
}

// cycle returns the edge of a cycle that the file writes last, and its end.
// Each node still blocked has a predecessor that is, so a walk back must meet itself.
func (d dotGraph) cycle(blockers []int) (dot.Edge, int32) {
	into := func(to int32) dot.Edge {
		in := d.Nodes[to].In
		return in[slices.IndexFunc(in, func(e dot.Edge) bool { return e.Distance <= 0 && blockers[e.From] > 0 })]
	}
	var walk []int32
	seen, to := make([]bool, len(d.Nodes)), int32(slices.IndexFunc(blockers, func(count int) bool { return count > 0 }))
	for ; !seen[to]; to = into(to).From {
		seen[to], walk = true, append(walk, to)
	}
	to = slices.MaxFunc(walk[slices.Index(walk, to):], func(a, b int32) int {
		return cmp.Compare(into(a).Line, into(b).Line)
	})
	return into(to), to
}
