package modulo

import (
	"slotwise/sim"
)

// A network finds the times that keep a sum of lifetimes least, under constraints on differences of times.
// That linear program is the dual of a flow from each value's birth to its death, which successive
// shortest paths solve. Its nodes are the ops, and then the deaths of the values with several uses.
type network struct {
	time   []int32 // by node; they always meet the constraints
	supply []int32
	first  []int32 // by node: its first link, or sim.None
	links  []link  // in pairs: a constraint, and then its reverse

	distance []int32 // by node: one more than its distance in the search under way, or 0
	via      []int32
	reached  []int32
	heap     sim.Heap
	work     int64
}

// A link that is a constraint requires time[to] ≥ time[from] + gap.
// Its reverse has room for the flow that it carries.
type link struct{ to, gap, room, next int32 }

// allFiles stands for the values of every register file.
const allFiles = -1

// newNetwork starts from legal times. Gap gives an edge's least difference,
// and reach how far past its op's time a use lies.
func newNetwork(l *Loop, file int32, times []int32, gap func(Edge) int32, reach func(Use) int32) *network {
	nodes := len(times) + len(l.Values)
	n := &network{
		time: append(make([]int32, 0, nodes), times...), supply: make([]int32, nodes), first: make([]int32, nodes),
		distance: make([]int32, nodes), via: make([]int32, nodes), links: make([]link, 0, 4*len(l.Edges)),
	}
	fill(n.first, sim.None)
	for _, e := range l.Edges {
		if e.From != e.To {
			n.constrain(e.From, e.To, gap(e))
		}
	}
	for _, v := range l.Values {
		if v.Def == sim.None || len(v.Uses) == 0 || file != allFiles && v.File != file {
			continue
		}
		death := v.Uses[0].Op
		if len(v.Uses) > 1 {
			death = int32(len(n.time))
			n.time = append(n.time, unreached)
			for _, use := range v.Uses {
				n.constrain(use.Op, death, reach(use))
				n.time[death] = max(n.time[death], times[use.Op]+reach(use))
			}
		}
		n.supply[v.Def]++
		n.supply[death]--
	}
	return n
}

func (n *network) constrain(from, to, gap int32) {
	at := int32(len(n.links))
	n.links = append(n.links, link{to, gap, unlimited, n.first[from]}, link{from, -gap, 0, n.first[to]})
	n.first[from], n.first[to] = at, at+1
}

// solve reports whether it reached the optimum in work that is about linear in the network's size.
// If not, the times are still legal.
func (n *network) solve() bool {
	const work, workPerLink = 50_000, 12
	limit := work + workPerLink*int64(len(n.links))
	for node := int32(len(n.time)) - 1; node >= 0; node-- {
		for n.supply[node] > 0 {
			if n.work > limit {
				return false
			}
			n.augment(node)
		}
	}
	return true
}

// augment sends one unit to the nearest node that lacks one, and delays the nodes that are nearer so that
// its path is tight.
func (n *network) augment(source int32) {
	n.reached, n.heap = append(n.reached[:0], source), n.heap[:0]
	n.distance[source] = 1
	node := source
	for n.supply[node] >= 0 {
		for at := n.first[node]; at != sim.None; at = n.links[at].next {
			n.work++
			k := &n.links[at]
			distance := n.distance[node] + n.time[k.to] - n.time[node] - k.gap
			if old := n.distance[k.to]; k.room > 0 && (old == 0 || distance < old) {
				if old == 0 {
					n.reached = append(n.reached, k.to)
				}
				n.distance[k.to], n.via[k.to] = distance, at
				n.heap.Push(distance, k.to)
			}
		}
		for stale := true; stale; {
			distance, _ := n.heap.Top()
			node = n.heap.Pop()
			stale = distance != n.distance[node]
		}
	}
	length := n.distance[node]
	for _, near := range n.reached {
		n.time[near] += max(0, length-n.distance[near])
		n.distance[near] = 0
	}
	n.supply[source]--
	n.supply[node]++
	for ; node != source; node = n.links[n.via[node]^1].to {
		n.links[n.via[node]].room--
		n.links[n.via[node]^1].room++
	}
}

// leastLifetimes returns a number of register-cycles that every schedule at an interval needs of a file,
// without invariants.
func (l *Loop) leastLifetimes(ii, file int32) int64 {
	gap := func(e Edge) int32 { return e.Latency - e.Distance*ii }
	n := newNetwork(l, file, l.Depths(ii), gap, func(u Use) int32 { return u.Distance * ii })
	if n.solve() {
		return l.lifetimes(Schedule{II: ii, Issue: n.time}, file)
	}
	var sum int64
	for i := range l.Values {
		if v := &l.Values[i]; v.Def != sim.None && v.File == file {
			sum += int64(l.shortestLife(v, ii))
		}
	}
	return sum
}

// lifetimes sums those of a file's values in a schedule, without invariants.
func (l *Loop) lifetimes(s Schedule, file int32) int64 {
	var sum int64
	for i := range l.Values {
		if v := &l.Values[i]; v.Def != sim.None && v.File == file {
			sum += int64(v.Death(s.Issue, s.II) - s.Issue[v.Def])
		}
	}
	return sum
}

// shortestLife is what a value's own edges demand.
func (l *Loop) shortestLife(v *Value, ii int32) int32 {
	if len(v.Uses) == 0 {
		return 1
	}
	var life int32
	for _, use := range v.Uses {
		if use.Op == v.Def {
			life = max(life, use.Distance*ii)
		}
		for _, a := range l.Preds[use.Op] {
			if a.Op == v.Def {
				life = max(life, a.Gap(ii)+use.Distance*ii)
			}
		}
	}
	return life
}

// restage keeps each op's row, and gives it the earliest stage that the dependences allow.
func (l *Loop) restage(s Schedule) {
	for op, cycle := range s.Issue {
		s.Issue[op] = mod(cycle, s.II)
	}
	for again := true; again; {
		again = false
		for op, preds := range l.Preds {
			for _, a := range preds {
				if short := s.Issue[a.Op] + a.Gap(s.II) - s.Issue[op]; short > 0 {
					s.Issue[op] += ceilDiv(short, s.II) * s.II
					again = true
				}
			}
		}
	}
}

// shortenStages keeps each op's row, and chooses the stages that need the fewest registers on average:
// the stage scheduling of Eichenberger and Davidson (1995).
func (l *Loop) shortenStages(s Schedule) {
	stages, rows := make([]int32, l.Len()), make([]int32, l.Len())
	for op, cycle := range s.Issue {
		rows[op] = mod(cycle, s.II)
		stages[op] = (cycle - rows[op]) / s.II
	}
	gap := func(e Edge) int32 { return ceilDiv(rows[e.From]+e.Latency-rows[e.To], s.II) - e.Distance }
	n := newNetwork(l, allFiles, stages, gap, func(u Use) int32 { return u.Distance })
	n.solve()
	for op := range s.Issue {
		s.Issue[op] = n.time[op]*s.II + rows[op]
	}
}
