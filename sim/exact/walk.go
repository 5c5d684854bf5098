package exact

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"slotwise/internal/bucket"
	"slotwise/sim"
)

// A walk is a local search. Each step disturbs the order of the current schedule's ops and packs
// them again from the other end of the region, each in its first free cycle. Packing against
// alternate ends squeezes out the idle cycles that one direction leaves.
type walk struct {
	graphs [2]*sim.Graph // forward and reversed
	tables [2]sim.Table
	random *rand.PCG

	current   sim.Schedule // of graphs[direction]
	direction int
	length    int32
	trial     sim.Schedule

	keys, order []int32
	places      bucket.Index
}

// grain is how many steps of a sort key make one cycle.
const grain = 4

func newWalk(g *sim.Graph, start sim.Schedule) *walk {
	w := &walk{graphs: [2]*sim.Graph{g, g.Reverse()}, random: rand.NewPCG(1, 1), trial: sim.NewSchedule(g)}
	w.keys, w.order = make([]int32, g.Len()), make([]int32, g.Len())
	w.restart(start)
	return w
}

func (w *walk) restart(from sim.Schedule) {
	w.current, w.direction, w.length = from.Clone(), 0, w.graphs[0].Cycles(from)
}

// schedule returns a copy of the current schedule, running forward.
func (w *walk) schedule() sim.Schedule {
	if w.direction == 1 {
		return w.graphs[0].Mirror(w.current)
	}
	return w.current.Clone()
}

func (w *walk) below(n int32) int32 { return int32(w.random.Uint64() >> 32 * uint64(n) >> 32) }

func (w *walk) oneIn(n int32) bool { return w.below(n) == 0 }

// step tries one move, and returns the work it took. It may stray one cycle above the best length.
func (w *walk) step(best int32) int64 {
	// The reversed graph lacks what is held on entry, so packing it may never do as well.
	direction := 1 - w.direction
	encumbered := len(w.graphs[0].Entry.Holds) > 0
	if encumbered && direction == 1 && w.oneIn(2) {
		direction = 0
	}
	g, last := w.graphs[direction], int32(len(w.keys)-1)
	if direction == w.direction {
		for op, cycle := range w.current.Issue {
			w.keys[op] = cycle * grain
		}
	} else {
		for op, cycle := range w.current.Issue {
			w.keys[last-int32(op)] = (w.length - cycle) * grain
		}
	}
	w.disturb(g)
	w.sort(g)
	limit := w.length
	if w.length <= best && w.oneIn(4) {
		limit++
	}
	length, work := w.pack(direction, limit)
	if forward := w.graphs[0]; encumbered && direction == 1 && length <= limit {
		packed := length
		length = forward.Cycles(forward.Mirror(w.trial))
		work += int64(2*len(w.keys)) + 256*int64(1+length-packed)
	}
	if length <= limit {
		w.current, w.trial, w.direction, w.length = w.trial, w.current, direction, length
	}
	return work + int64(4*len(w.keys)) + idleWork(g, int(w.length))
}

// disturb changes the keys in three ways: noise, mostly within a window; a drift toward
// critical-path order; and a few ops pulled forward with all that they need.
func (w *walk) disturb(g *sim.Graph) {
	const (
		maxNoise   = 6 * grain
		window     = 10 * grain
		driftSteps = 16
		maxPulls   = 4
	)
	noise := 1 + w.below(maxNoise)
	from := int32(0)
	to := (w.length + 1) * grain
	if !w.oneIn(5) {
		from = w.below(to+window) - window
		to = from + window
	}
	var drift int32
	if w.oneIn(3) {
		drift = w.below(driftSteps + 1)
	}
	for op, key := range w.keys {
		if from <= key && key < to {
			key += w.below(noise) - noise/2
		}
		w.keys[op] = key + int32(int64(drift)*int64((w.length-g.Height[op])*grain-key)/driftSteps)
	}

	var lastPulled int32
	for range 1 + w.below(maxPulls) {
		op, other := w.below(g.Len()), w.below(g.Len())
		if w.keys[other]+g.Height[other]*grain > w.keys[op]+g.Height[op]*grain {
			op = other // it is the later for its height
		}
		w.keys[op] -= w.below(1 + max(0, w.keys[op]-g.Depth[op]*grain)*3/2)
		lastPulled = max(lastPulled, op)
	}
	for op := lastPulled; op >= 0; op-- {
		for _, e := range g.Preds(op) {
			w.keys[e.Op] = min(w.keys[e.Op], w.keys[op]-e.Latency*grain)
		}
	}
}

// follow returns a schedule that takes the ops in the order of some cycles, which need not be legal.
func (w *walk) follow(cycles []int32) sim.Schedule {
	copy(w.keys, cycles)
	w.sort(w.graphs[0])
	w.pack(0, math.MaxInt32-1)
	return w.trial.Clone()
}

// sort orders the ops by key, each after its predecessors.
func (w *walk) sort(g *sim.Graph) {
	least, most := w.keys[0], w.keys[0]
	for op := range g.Len() {
		key := w.keys[op]
		for _, e := range g.Preds(op) {
			key = max(key, w.keys[e.Op])
		}
		w.keys[op], least, most = key, min(least, key), max(most, key)
	}
	if idleWork(g, int(most-least)/grain) > 0 { // too few ops for so many counters
		for op := range w.order {
			w.order[op] = int32(op)
		}
		slices.SortStableFunc(w.order, func(a, b int32) int { return cmp.Compare(w.keys[a], w.keys[b]) })
		return
	}
	places := w.places.Reset(int(most - least + 1))
	for _, key := range w.keys {
		places.Count(key - least)
	}
	places.Sum()
	for op, key := range w.keys {
		w.order[places.Place(key-least)] = int32(op)
	}
	w.places = places
}

// lookback is how far behind the latest op so far another may be placed. It keeps a pass linear.
const lookback = 48

// pack places the ops in order. It gives up once the length must pass limit.
func (w *walk) pack(direction int, limit int32) (length int32, work int64) {
	g, table := w.graphs[direction], &w.tables[direction]
	table.Reset(g)
	var latest int32
	for _, op := range w.order {
		node := &g.Nodes[op]
		first := max(node.Release, latest-lookback)
		for _, e := range g.Preds(op) {
			first = max(first, w.trial.Issue[e.Op]+e.Latency)
		}
		cycle, choice := table.FirstFit(node.Class, first)
		work += int64(6 + cycle - first)
		if cycle+g.Height[op] > limit {
			return limit + 1, work
		}
		table.Reserve(&g.Patterns[node.Class][choice], cycle)
		w.trial.Set(op, cycle, choice)
		latest = max(latest, cycle)
		length = max(length, cycle+node.Latency)
	}
	return length, work
}
