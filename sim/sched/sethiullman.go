package sched

import (
	"slices"

	"slotwise/sim"
)

func init() {
	Register("sethi-ullman", func(g *sim.Graph) Strategy { return frugalOrders(g)[0].strategy() })
}

// A frugalOrder is one attempt to need few registers.
type frugalOrder struct {
	strategy func() Strategy
	schedule sim.Schedule
	ops      []int32
	demand   [3]int32 // registers over the limits, registers in all, cycles
}

func newFrugalOrder(g *sim.Graph, strategy func() Strategy, s sim.Schedule, ops []int32) frugalOrder {
	excess, total := registerDemand(g, s)
	return frugalOrder{strategy, s, ops, [3]int32{excess, total, g.Cycles(s)}}
}

func byDemand(a, b frugalOrder) int { return slices.Compare(a.demand[:], b.demand[:]) }

// frugalOrders returns the source order and each walk of Sethi and Ullman's numbers, the most frugal
// first. No one of them is best on all real blocks, and programmers often write an order that beats all three walks.
func frugalOrders(g *sim.Graph) []frugalOrder {
	numbers := sethiUllmanNumbers(g)
	strategies := []func() Strategy{
		func() Strategy { return &source{reason: "source order needs the fewest registers"} },
	}
	for _, walk := range []walk{depthFirst, leastGrowth, sinking} {
		strategies = append(strategies, func() Strategy { return &sethiUllman{walk: walk, numbers: numbers} })
	}
	orders := make([]frugalOrder, len(strategies))
	for i, strategy := range strategies {
		s, decisions := Explain(g, strategy())
		ops := make([]int32, len(decisions))
		for at, decision := range decisions {
			if decision.AtBottom {
				at = len(ops) - 1 - at
			}
			ops[at] = decision.Op
		}
		orders[i] = newFrugalOrder(g, strategy, s, ops)
	}
	slices.SortStableFunc(orders, byDemand)
	return orders
}

// registerDemand sums each file's peak, and how far that passes its limit.
func registerDemand(g *sim.Graph, s sim.Schedule) (excess, total int32) {
	profile := NewProfile(g, s)
	for file, registers := range g.Files {
		peak := profile.Peak(int32(file))
		total += peak
		if registers.Registers > 0 {
			excess += max(0, peak-int32(registers.Registers))
		}
	}
	return excess, total
}

// sethiUllmanNumbers returns the registers that each op's tree needs: with its operands sorted by
// need, the greatest need plus the results held meanwhile. A shared value is a leaf to all its
// users but the first, which in program order computes it.
func sethiUllmanNumbers(g *sim.Graph) []int32 {
	numbers := make([]int32, g.Len())
	var needs []int32
	for op := range g.Len() {
		needs = needs[:0]
		for _, value := range g.Uses(op) {
			if def := g.Values[value].Def; def != sim.None && g.Users(value)[0] == op {
				needs = append(needs, numbers[def])
			}
		}
		slices.Sort(needs)
		numbers[op] = int32(len(g.Defs(op)))
		for i, need := range needs {
			numbers[op] = max(numbers[op], need+int32(len(needs)-1-i))
		}
	}
	return numbers
}

// A walk says which op goes next when each one would make more values live.
type walk uint8

const (
	depthFirst  walk = iota // the textbook's: finish the tree in hand
	leastGrowth             // the op that adds the fewest, which gathers the users of shared values
	sinking                 // the latest in the source, which only moves definitions down to their users
)

// sethiUllman works bottom-up. It takes at once any op that makes no more values live than it ends,
// and of an op's operands it takes the least needy first, so that the neediest runs first.
type sethiUllman struct {
	walk    walk
	numbers []int32

	g        *sim.Graph
	released []int32    // since the last pick
	arrivals []int32    // ops in order of release
	rank     []int32    // by op: 1 + its index in arrivals, or 0
	growths  []int32    // by op: how many more values it would make live
	queues   []sim.Heap // by queue(op); an entry is stale once its op has moved to a lower one
	born     []int32    // the values that the last pick made live
}

const maxGrowth = 4 // greater growths rank alike

func (s *sethiUllman) Start(g *sim.Graph) Plan {
	s.g = g
	s.rank, s.growths = make([]int32, g.Len()), make([]int32, g.Len())
	s.queues = make([]sim.Heap, 2*maxGrowth+1)
	return Plan{Direction: BottomUp, ZeroCycle: true, Pressure: true}
}

func (s *sethiUllman) Released(_ *Zone, op int32) { s.released = append(s.released, op) }

func (s *sethiUllman) queue(op int32) int32 {
	growth := min(max(s.growths[op], -maxGrowth), maxGrowth)
	if s.walk != leastGrowth {
		growth = min(growth, 1)
	}
	return growth + maxGrowth
}

func (s *sethiUllman) push(op int32) {
	key := -s.rank[op]
	if s.walk == sinking {
		key = -op
	}
	s.queues[s.queue(op)].Push(key, op)
}

// catchUp queues the ops that the last pick released, and moves up those whose operands it made live.
func (s *sethiUllman) catchUp(pressure *Pressure) {
	for _, value := range s.born {
		for _, user := range s.g.Users(value) {
			if s.rank[user] > 0 {
				s.growths[user]--
				s.push(user)
			}
		}
	}
	slices.SortFunc(s.released, func(a, b int32) int {
		if s.numbers[a] != s.numbers[b] {
			return int(s.numbers[b] - s.numbers[a])
		}
		return int(a - b)
	})
	for _, op := range s.released {
		s.arrivals = append(s.arrivals, op)
		s.rank[op] = int32(len(s.arrivals))
		for file := range s.g.Files {
			s.growths[op] += pressure.Delta(op, int32(file))
		}
		s.push(op)
	}
	s.born, s.released = s.born[:0], s.released[:0]
}

var walkReasons = [...]string{
	depthFirst: "Sethi-Ullman order", leastGrowth: "makes the fewest values live", sinking: "source order",
}

func (s *sethiUllman) Pick(d *Driver) Pick {
	pressure := d.Bottom.Pressure()
	s.catchUp(pressure)
	op := int32(sim.None)
	for i := 0; op == sim.None || d.Taken(op); {
		for len(s.queues[i]) == 0 {
			i++
		}
		op = s.queues[i].Pop()
	}
	s.rank[op] = 0
	for _, value := range s.g.Uses(op) {
		if !pressure.Live(value) {
			s.born = append(s.born, value)
		}
	}
	switch {
	case s.growths[op] < 0:
		return Pick{d.Bottom, op, "frees a register"}
	case s.growths[op] == 0:
		return Pick{d.Bottom, op, "needs no new register"}
	}
	return Pick{d.Bottom, op, walkReasons[s.walk]}
}
