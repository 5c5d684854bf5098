package exact

import (
	"slices"

	"slotwise/internal/bucket"
	"slotwise/sim"
)

// LowerBound returns a length that no schedule of g can beat, in near-linear time.
func LowerBound(g *sim.Graph) int32 { return relax(g, demands(g, false)) }

// PerResourceBound is LowerBound, less what it deduces from alternatives. Networks are trained on this one.
func PerResourceBound(g *sim.Graph) int32 { return relax(g, demands(g, true)) }

func relax(g *sim.Graph, demands []demand) int32 {
	r := newRelaxer(g, demands)
	for op := range g.Len() {
		r.add(op, g.Depth[op], g.Height[op])
	}
	return r.length()
}

// A relaxer bounds the length of some ops, after Rim and Jain. It takes one demand at a time and
// drops the dependences: each block of each reservation is an item of its own, with only
// a first cycle, its head, and a tail that must follow it.
type relaxer struct {
	g       *sim.Graph
	demands []demand
	ops     []window
	items   []item
	spare   []item
	places  bucket.Index
	next    []int32 // by cycle: itself if it has room, else a later cycle to try
	room    []int32
	work    int64
}

type window struct{ class, head, tail int32 }

type item struct{ head, tail, units int32 }

func newRelaxer(g *sim.Graph, demands []demand) *relaxer {
	return &relaxer{g: g, demands: demands, ops: make([]window, 0, g.Len()), items: make([]item, 0, g.Len())}
}

func (r *relaxer) add(op, head, tail int32) {
	r.ops = append(r.ops, window{r.g.Nodes[op].Class, head, tail})
}

func (r *relaxer) takeWork() int64 {
	work := r.work
	r.work = 0
	return work
}

// length returns the bound for the ops added since the last call.
func (r *relaxer) length() int32 {
	var length int32
	for _, op := range r.ops {
		length = max(length, op.head+op.tail)
	}
	for _, d := range r.demands {
		r.items = r.items[:0]
		for _, op := range r.ops {
			if d.delays != nil {
				op.tail -= d.delays[op.class]
			}
			for _, hold := range d.blocks[op.class] {
				r.items = append(r.items, item{op.head + hold.At, op.tail - hold.At, hold.Units})
			}
		}
		if len(r.items) > 1 {
			r.sortItems()
			for phase := range d.period {
				length = max(length, r.serve(d, phase))
				r.work += idleWork(r.g, len(r.next))
			}
		}
		r.work += int64(len(r.ops) + (4+4*int(d.period))*len(r.items))
	}
	r.ops = r.ops[:0]
	return length
}

// sortItems puts the longest tails first.
func (r *relaxer) sortItems() {
	shortest, longest := r.items[0].tail, r.items[0].tail
	for _, it := range r.items {
		shortest, longest = min(shortest, it.tail), max(longest, it.tail)
	}
	places := r.places.Reset(int(longest - shortest + 1))
	for _, it := range r.items {
		places.Count(longest - it.tail)
	}
	places.Sum()
	sorted := slices.Grow(r.spare[:0], len(r.items))[:len(r.items)]
	for _, it := range r.items {
		sorted[places.Place(longest-it.tail)] = it
	}
	r.items, r.spare, r.places = sorted, r.items, places
	r.work += int64(longest - shortest + 2)
}

// serve gives each item in turn the first cycles with room, which is optimal for unit items.
// It counts only one cycle in each period, since every block covers exactly one of those.
func (r *relaxer) serve(d demand, phase int32) (length int32) {
	r.next, r.room = r.next[:0], r.room[:0]
	for _, it := range r.items {
		for cycle := (it.head + phase) / d.period; it.units > 0; {
			for int(cycle) >= len(r.next) {
				r.next, r.room = append(r.next, int32(len(r.next))), append(r.room, d.capacity)
			}
			if later := r.next[cycle]; later != cycle {
				if int(later) < len(r.next) {
					r.next[cycle] = r.next[later]
				}
				cycle = r.next[cycle]
				continue
			}
			served := min(it.units, r.room[cycle])
			if r.room[cycle] -= served; r.room[cycle] == 0 {
				r.next[cycle]++
			}
			it.units, length = it.units-served, max(length, cycle*d.period-phase+it.tail)
		}
	}
	return length
}
