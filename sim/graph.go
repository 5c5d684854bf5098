package sim

import (
	"encoding/binary"
	"slices"

	"slotwise/internal/bucket"
)

// None stands where an op or a cycle is lacking.
const None = -1

// Graph is a region lowered onto a machine: all that a scheduler sees. It never changes.
// Ops are numbered in program order, so every edge leads to a greater number.
type Graph struct {
	*Pipeline
	Name   string
	Nodes  []Node
	Values []Value
	Entry  Pattern // held on entry, counted from cycle 0

	Depth  []int32 // by op: the first cycle that latencies and release cycles allow
	Height []int32 // by op: the longest latency path from its issue to the region's end
	// Horizon bounds the issue cycles of any schedule that never waits with an idle pipeline and a ready op.
	Horizon int32
	// Reversed says that time runs from the region's end to its start. See Reverse.
	Reversed bool

	preds, succs lists[Edge]
	uses, defs   lists[int32]
	users        lists[int32]
}

// Node is an op.
type Node struct {
	Class    int32
	Latency  int32 // the region lasts at least this long after the op issues
	Expected int32 // the same, as it usually turns out
	Release  int32
}

// Edge is a dependence, seen from one of its ends. Two ops have at most one.
type Edge struct {
	Op       int32 // the other end
	Latency  int32 // the least distance between the two issue cycles, perhaps 0
	Expected int32 // the distance that usually avoids a stall: at least Latency
	Data     bool  // whether a value flows along it
}

// Value is something that needs a register.
type Value struct {
	Name    string
	Def     int32 // None if it is live on entry
	File    int32
	LiveOut bool
	// Repeatable says that its op, which defines nothing else, gives it again if run at any later time.
	Repeatable bool
}

// Preds returns the edges into an op.
func (g *Graph) Preds(op int32) []Edge { return g.preds.of(op) }

// Succs returns the edges out of an op, in program order.
func (g *Graph) Succs(op int32) []Edge { return g.succs.of(op) }

// Uses returns the values that an op reads, each once.
func (g *Graph) Uses(op int32) []int32 { return g.uses.of(op) }

// Defs returns the values that an op writes.
func (g *Graph) Defs(op int32) []int32 { return g.defs.of(op) }

// Users returns the ops that read a value, in ascending order.
func (g *Graph) Users(value int32) []int32 { return g.users.of(value) }

// Len is the number of ops.
func (g *Graph) Len() int32 { return int32(len(g.Nodes)) }

// Edges is the number of dependences.
func (g *Graph) Edges() int { return len(g.preds.items) }

// CriticalPath is the region's length on a machine with unlimited resources.
func (g *Graph) CriticalPath() int32 {
	var length int32
	for op := range g.Nodes {
		length = max(length, g.Depth[op]+g.Height[op])
	}
	return length
}

// AppendKey appends bytes that two graphs of one machine share only if they differ in nothing but names.
func (g *Graph) AppendKey(key []byte) []byte {
	put := func(numbers ...int32) {
		for _, number := range numbers {
			key = binary.AppendVarint(key, int64(number))
		}
	}
	flag := map[bool]int32{true: 1}
	put(g.Len(), int32(len(g.Values)), flag[g.Reversed])
	for op, node := range g.Nodes {
		preds, uses := g.Preds(int32(op)), g.Uses(int32(op))
		put(node.Class, node.Latency, node.Expected, node.Release, int32(len(preds)), int32(len(uses)))
		put(uses...)
		for _, e := range preds {
			put(e.Op, e.Latency, e.Expected) // whether it carries a value follows from the uses
		}
	}
	for _, value := range g.Values {
		put(value.Def, value.File, flag[value.LiveOut], flag[value.Repeatable])
	}
	for _, hold := range slices.Concat(g.Entry.Holds, g.Entry.Buffered) {
		put(hold.Resource, hold.At, hold.Units)
	}
	return key
}

// link derives the rest of a graph from its nodes, values, predecessors and uses, in the memory that it has for that.
// It returns the horizon in full, since that may not fit the field.
func (g *Graph) link() int64 {
	firstSucc, succs := g.succs.regroup(len(g.Nodes), len(g.preds.items))
	firstUser, users := g.users.regroup(len(g.Values), len(g.uses.items))
	for _, e := range g.preds.items {
		firstSucc.Count(e.Op)
	}
	for _, value := range g.uses.items {
		firstUser.Count(value)
	}
	firstSucc.Sum()
	firstUser.Sum()

	g.Depth, g.Height = resize(g.Depth, len(g.Nodes)), resize(g.Height, len(g.Nodes))
	var start int32
	if holds := g.Entry.Holds; len(holds) > 0 {
		start = holds[len(holds)-1].At + 1
	}
	var serial int64
	for op := range g.Len() {
		depth := g.Nodes[op].Release
		for _, e := range g.Preds(op) {
			depth = max(depth, g.Depth[e.Op]+e.Latency)
			succs[firstSucc.Place(e.Op)] = Edge{op, e.Latency, e.Expected, e.Data}
		}
		for _, value := range g.Uses(op) {
			users[firstUser.Place(value)] = op
		}
		g.Depth[op], start = depth, max(start, g.Nodes[op].Release)
	}
	for op := g.Len() - 1; op >= 0; op-- {
		g.Height[op] = g.Nodes[op].Latency
		busy := max(g.Span, g.Nodes[op].Latency, g.Nodes[op].Expected)
		for _, e := range g.Succs(op) {
			g.Height[op] = max(g.Height[op], e.Latency+g.Height[e.Op])
			busy = max(busy, e.Expected)
		}
		serial += int64(busy)
	}
	g.Horizon = start + int32(serial)
	return int64(start) + serial
}

// lists holds many short lists end to end.
type lists[T any] struct {
	ends  []int32 // list i is items[ends[i]:ends[i+1]]
	items []T
}

// reset leaves no lists, and room for so many lists and items.
func (l *lists[T]) reset(count, items int) {
	l.ends, l.items = append(resize(l.ends, count+1)[:0], 0), resize(l.items, items)[:0]
}

func (l *lists[T]) of(i int32) []T { return l.items[l.ends[i]:l.ends[i+1]] }

// finish ends the list that items has been growing.
func (l *lists[T]) finish() { l.ends = append(l.ends, int32(len(l.items))) }

// regroup makes so many lists of so many items in all, for the caller to count and place.
func (l *lists[T]) regroup(count, items int) (bucket.Index, []T) {
	l.ends, l.items = bucket.Index(l.ends).Reset(count), resize(l.items, items)
	return l.ends, l.items
}
