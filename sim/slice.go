package sim

// Slice returns the ops from first to last, with the dependences among them and no values.
// Only a slice that starts the graph keeps its release cycles and entry reservations, and only one
// that ends it keeps its latencies: the others are as long as the cycle in which their last op issues.
func (g *Graph) Slice(first, last int32) *Graph {
	count := int(last - first + 1)
	part := &Graph{Pipeline: g.Pipeline, Name: g.Name, Reversed: g.Reversed}
	part.preds.reset(count, 2*count)
	part.uses = lists[int32]{ends: make([]int32, count+1)}
	part.defs = part.uses
	for _, node := range g.Nodes[first : last+1] {
		if first > 0 {
			node.Release = 0
		}
		if last < g.Len()-1 {
			node.Latency, node.Expected = 0, 0
		}
		for _, e := range g.Preds(first + part.Len()) {
			if e.Op -= first; e.Op >= 0 {
				part.preds.items = append(part.preds.items, e)
			}
		}
		part.preds.finish()
		part.Nodes = append(part.Nodes, node)
	}
	if first == 0 {
		part.Entry = g.Entry
	}
	part.link()
	return part
}
