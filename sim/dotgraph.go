package sim

import (
	"cmp"
	"slices"
	"strconv"
)

// A dotGraph is the nodes and edges of a DOT graph, on their way to a region.
type dotGraph struct {
	name   string
	start  int // its line
	index  map[string]int32
	nodes  []dotNode
	edges  int
	merged map[dotLink]bool // for a strict graph: the edges that it has
}

type dotNode struct {
	id    dotValue
	attrs dotAttrs
	in    []dotEdge
}

// A dotEdge has None for an attribute that it lacks. A distance, even 0, makes the graph a loop.
type dotEdge struct{ from, latency, operand, distance, line int32 }

// carriesValue is false for an edge that only orders its ends.
func (e dotEdge) carriesValue() bool { return e.latency == None || e.operand != None }

// A dotLink is all that an edge says: itself less its line, and its end.
type dotLink struct {
	dotEdge
	to int32
}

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

// join adds an edge. A strict graph drops one that says what another does, so no value or latency is lost.
func (d *dotGraph) join(edge dotEdge, to int32) {
	if d.merged != nil {
		link := dotLink{edge, to}
		link.line = 0
		if d.merged[link] {
			return
		}
		d.merged[link] = true
	}
	d.nodes[to].in = append(d.nodes[to].in, edge)
}

// operands returns the edges that bring a node its operands, in order. Those with no number fill the free places.
// A place that no edge fills gets one from None.
func (d *dotGraph) operands(r *Region, node *dotNode) ([]dotEdge, error) {
	placed := make([]dotEdge, 0, len(node.in))
	for _, edge := range node.in {
		if edge.operand == None {
			continue
		}
		for len(placed) <= int(edge.operand) {
			placed = append(placed, dotEdge{from: None})
		}
		if other := placed[edge.operand]; other.from != None {
			return nil, r.errorAt(int(edge.line), "%q and %q are both operand %d of %q",
				d.nodes[other.from].id.text, d.nodes[edge.from].id.text, edge.operand, node.id.text)
		}
		placed[edge.operand] = edge
	}
	numbered, free := len(placed), 0
	for _, edge := range node.in {
		repeats := func(other dotEdge) bool {
			return other.from == edge.from && max(other.distance, 0) == max(edge.distance, 0)
		}
		if !edge.carriesValue() || edge.operand != None || d.merged != nil && slices.ContainsFunc(placed[:numbered], repeats) {
			continue
		}
		for free < len(placed) && placed[free].from != None {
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
func (d *dotGraph) input(node *dotNode, operand int) string {
	name := node.id.text + "#" + strconv.Itoa(operand)
	for _, taken := d.index[name]; taken; _, taken = d.index[name] {
		name += "'"
	}
	return name
}

// order returns the nodes in the file's order, but for holding each back until its predecessors in the same iteration.
func (d *dotGraph) order(r *Region) ([]int32, error) {
	var ready Heap
	blockers, out := make([]int, len(d.nodes)), make([][]int32, len(d.nodes))
	for i := range d.nodes {
		for _, edge := range d.nodes[i].in {
			if edge.distance <= 0 {
				blockers[i]++
				out[edge.from] = append(out[edge.from], int32(i))
			}
		}
		if blockers[i] == 0 {
			ready.Push(0, int32(i))
		}
	}
	order := make([]int32, 0, len(d.nodes))
	for len(ready) > 0 {
		i := ready.Pop()
		order = append(order, i)
		for _, next := range out[i] {
			if blockers[next]--; blockers[next] == 0 {
				ready.Push(0, next)
			}
		}
	}
	if len(order) == len(d.nodes) {
		return order, nil
	}
	edge, to := d.cycle(blockers)
	return nil, r.errorAt(int(edge.line), "a dependence cycle runs through %q -> %q; in a loop, give one of its edges a distance",
		d.nodes[edge.from].id.text, d.nodes[to].id.text)
}

// emit writes the graph into a region.
func (d *dotGraph) emit(r *Region) error {
	order, err := d.order(r)
	if err != nil {
		return err
	}
	position := make([]int, len(d.nodes))
	r.Ops, r.classLines = make([]Op, len(order)), make([]int, len(order))
	for at, i := range order {
		node, class := &d.nodes[i], d.nodes[i].id
		for _, given := range []dotValue{node.attrs.label, node.attrs.op} {
			if given.text != "" {
				class = given
			}
		}
		r.Ops[at] = Op{Class: class.text, Text: node.id.text}
		position[i], r.classLines[at] = at, class.line
	}
	carried := map[Carried]string{}
	for at, i := range order {
		node := &d.nodes[i]
		for _, edge := range node.in {
			if edge.distance != None && r.Carried == nil {
				r.Carried = []Carried{}
			}
			if edge.latency != None {
				dep := Dep{From: position[edge.from], To: at, Latency: int(edge.latency), Distance: int(max(edge.distance, 0))}
				r.Deps = append(r.Deps, dep)
			}
		}
		operands, err := d.operands(r, node)
		if err != nil {
			return err
		}
		use := make([]string, len(operands))
		for k, edge := range operands {
			if edge.from == None {
				use[k] = d.input(node, k)
				continue
			}
			source := &r.Ops[position[edge.from]]
			if use[k] = source.Text; source.Def == nil {
				source.Def = []string{source.Text}
			}
			if edge.distance > 0 {
				use[k] = d.carry(r, carried, Carried{From: source.Text, Distance: int(edge.distance)})
			}
		}
		r.Ops[at].Use = use
	}
	return nil
}

// carry returns the name of an earlier iteration's value, such as sum@1, and lists it in the region if it is new.
func (d *dotGraph) carry(r *Region, names map[Carried]string, c Carried) string {
	if name, known := names[c]; known {
		return name
	}
	name := c.From + "@" + strconv.Itoa(c.Distance)
	for _, taken := d.index[name]; taken; _, taken = d.index[name] {
		name += "'"
	}
	names[c] = name
	r.Carried = append(r.Carried, Carried{Value: name, From: c.From, Distance: c.Distance})
	return name
}

// cycle returns the edge of a cycle that the file writes last, and its end.
// Each node still blocked has a predecessor that is, so a walk back must meet itself.
func (d *dotGraph) cycle(blockers []int) (dotEdge, int32) {
	into := func(to int32) dotEdge {
		in := d.nodes[to].in
		return in[slices.IndexFunc(in, func(e dotEdge) bool { return e.distance <= 0 && blockers[e.from] > 0 })]
	}
	var walk []int32
	seen, to := make([]bool, len(d.nodes)), int32(slices.IndexFunc(blockers, func(count int) bool { return count > 0 }))
	for ; !seen[to]; to = into(to).from {
		seen[to], walk = true, append(walk, to)
	}
	to = slices.MaxFunc(walk[slices.Index(walk, to):], func(a, b int32) int { return cmp.Compare(into(a).line, into(b).line) })
	return into(to), to
}
