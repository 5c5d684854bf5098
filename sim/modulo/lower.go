package modulo

import (
	"slices"

	"slotwise/sim"
)

// Lower joins a loop's region and a machine. It refuses a region with a mistake in it.
func Lower(m *sim.Machine, r *sim.Region) (*Loop, error) {
	sources, err := r.Sources()
	if err != nil {
		return nil, err
	}
	g, err := sim.Lower(m, r.Iteration())
	if err != nil {
		return nil, err
	}
	p := Problem{Resources: m.Resources, Files: m.Files, Ops: lowerOps(g)}
	for op := range g.Len() {
		for _, e := range g.Preds(op) {
			p.Edges = append(p.Edges, Edge{From: e.Op, To: op, Latency: e.Latency})
		}
	}
	for _, dep := range r.Deps {
		if dep.Distance > 0 {
			p.Edges = append(p.Edges, Edge{int32(dep.From), int32(dep.To), int32(dep.Latency), int32(dep.Distance)})
		}
	}
	p.Edges = append(p.Edges, pinnedEdges(r)...)

	index := make(map[string]int, len(g.Values))
	for i, v := range g.Values {
		if _, carried := sources[v.Name]; !carried && (v.Def != sim.None || len(g.Users(int32(i))) > 0) {
			index[v.Name] = len(p.Values)
			p.Values = append(p.Values, Value{Def: v.Def, File: v.File, Name: v.Name})
		}
	}
	for op := range g.Len() {
		for operand, name := range r.Ops[op].Use {
			source, carried := sources[name]
			if carried {
				name = source.From
			}
			v, distance := &p.Values[index[name]], int32(source.Distance)
			v.Uses = append(v.Uses, Use{op, distance})
			if carried {
				latency := m.Latency(g.Nodes[v.Def].Class, g.Nodes[op].Class, operand)
				p.Edges = append(p.Edges, Edge{v.Def, op, latency, distance})
			}
		}
	}
	l, err := New(p)
	if err != nil {
		return nil, r.Errorf("%v", err)
	}
	return l, nil
}

// LowerAll lowers each of regions, or returns the first mistake.
func LowerAll(m *sim.Machine, regions []*sim.Region) ([]*Loop, error) {
	return sim.Map(regions, func(r *sim.Region) (*Loop, error) { return Lower(m, r) })
}

func lowerOps(g *sim.Graph) []Op {
	ops, byClass := make([]Op, g.Len()), make([]Op, len(g.Patterns))
	for op, node := range g.Nodes {
		class := &byClass[node.Class]
		if class.Choices == nil {
			for _, pattern := range g.Patterns[node.Class] {
				class.Choices = append(class.Choices, slices.Concat(pattern.Holds, pattern.Buffered))
			}
		}
		ops[op] = *class
	}
	return ops
}

// pinnedEdges keeps the ops of neighbouring iterations from passing a pinned one.
func pinnedEdges(r *sim.Region) []Edge {
	first, last := sim.None, sim.None
	for i, op := range r.Ops {
		if op.Pinned {
			last = i
			if first == sim.None {
				first = i
			}
		}
	}
	if first == sim.None {
		return nil
	}
	var edges []Edge
	for op := range r.Ops {
		if op <= first {
			edges = append(edges, Edge{From: int32(last), To: int32(op), Distance: 1})
		}
		if op > last {
			edges = append(edges, Edge{From: int32(op), To: int32(first), Distance: 1})
		}
	}
	return edges
}
