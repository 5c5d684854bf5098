package motion

import (
	"slices"

	"slotwise/sim"
	"slotwise/sim/alias"
)

// A lowering is scratch space, reused to lower and measure one block after another.
type lowering struct {
	sim.Builder
	values   []int32 // by value of the graph: its number in the function
	numbers  []int32 // the other way round, plus 1, or 0
	list     []int32
	boundary boundary

	accesses              []*alias.Access
	guarded               []int
	deps                  []sim.Dep
	needs                 []need
	results, crossed      []result
	holds                 []sim.Hold
	changes, peaks, moved []int32
}

// number returns the graph's numbers for some of the function's values, until the next call.
func (l *lowering) number(values []int32) []int32 {
	l.list = l.list[:0]
	for _, v := range values {
		if l.numbers[v] == 0 {
			l.values, l.numbers[v] = append(l.values, v), 1+l.Value("")
		}
		l.list = append(l.list, l.numbers[v]-1)
	}
	return l.list
}

// boundary holds the constraints that a block's predecessors and successors put on its schedule.
type boundary struct {
	releases []int32 // by position
	tails    []int32 // the same, or empty for the ops' own latencies
	holds    []sim.Hold
}

// boundaryOf has a block start with what its likeliest predecessor carries, and last only
// until its results are in time for its successors. The result lasts until the next call.
func (s *placement) boundaryOf(b int32, ops []int32) *boundary {
	around := &s.lowering.boundary
	*around = boundary{around.releases[:0], around.tails[:0], around.holds[:0]}
	var in carry
	if e := s.blocks[b].likeliest; e != nil {
		in = s.cross(s.code[e.from].out, e)
	}
	for _, op := range ops {
		around.releases = append(around.releases, s.release(op, b, in))
		if len(s.blocks[b].succs) > 0 {
			around.tails = append(around.tails, s.tail(op, b))
		}
	}
	for _, hold := range in.holds {
		if hold.Resource != sim.IssueSlots {
			around.holds = append(around.holds, hold)
		}
	}
	return around
}

// graph lowers a block. The result lasts until the next call.
func (s *placement) graph(b int32, ops []int32, around *boundary) (*sim.Graph, error) {
	l := s.lowering
	for _, v := range l.values {
		l.numbers[v] = 0
	}
	l.values, l.numbers = l.values[:0], append(l.numbers, make([]int32, max(0, len(s.values)-len(l.numbers)))...)
	l.Start(s.Machine, s.Function.Name, len(ops))
	for i, op := range ops {
		l.Add(s.Ops[op].Class, around.releases[i], l.number(s.Ops[op].defs))
	}
	l.Order(s.deps(ops))
	for _, op := range ops {
		l.Connect(l.number(s.Ops[op].uses), false)
	}
	for local, v := range l.values {
		if s.isLiveOut(v, b) {
			l.LiveOut(int32(local))
		}
	}
	for _, local := range l.number(s.blocks[b].uses) {
		l.LiveOut(local)
	}
	l.Hold(around.holds)
	for i, tail := range around.tails {
		l.Tail(int32(i), tail)
	}
	g, err := l.Finish()
	if err != nil {
		return nil, s.Function.Errorf("block %q: %v", s.blocks[b].Name, err)
	}
	return g, nil
}

// release returns the cycle by which the op's operands from earlier blocks have arrived.
func (s *placement) release(op, b int32, in carry) (cycle int32) {
	for operand, v := range s.Ops[op].uses {
		if pending, found := in.find(v); found && (s.definedIn(v) != b || s.values[v].phi == b) {
			cycle = max(cycle, s.arrival(pending, need{class: s.Ops[op].Class, operand: int32(operand)}))
		}
	}
	return cycle
}

// tail returns how long a block should last after an op issues, for its branch and its successors.
func (s *placement) tail(op, b int32) int32 {
	tail := int32(1)
	latency := int32(s.Machine.Classes[s.Ops[op].Class].Latency)
	for _, v := range s.Ops[op].defs {
		switch {
		case latency <= 1:
		case slices.Contains(s.blocks[b].uses, v):
			tail = max(tail, latency)
		case s.isLiveOut(v, b):
			tail = max(tail, 1+int32(s.urgency(v, b, latency-1, 1)+0.5))
		}
	}
	return tail
}

// urgency estimates the stall that follows a block, if a value is still so many cycles away as it ends.
func (s *placement) urgency(v, b, late int32, chance float64) (stall float64) {
	const negligible, maxLookahead = 0.05, 16
	for _, e := range s.blocks[b].succs {
		chance := chance * e.probability
		next := s.code[e.to]
		wait := int32(0)
		if chance < negligible || next.timing == nil {
			continue
		}
		for _, n := range next.needs {
			if n.value == v || s.values[n.value].phi == e.to && slices.Contains(s.copies[e.id], [2]int32{v, n.value}) {
				wait = max(wait, late-n.cycle)
			}
		}
		// A successor that has just gained a user of the value has no schedule yet to say when it is needed.
		isUnscheduled := func(user int32) bool { return s.home[user] == e.to && !slices.Contains(next.ops, user) }
		if wait == 0 && slices.ContainsFunc(s.values[v].users, isUnscheduled) {
			wait = late
		}
		stall += float64(chance * float64(wait))
		if wait == 0 && late > next.length && e.to > b {
			stall += s.urgency(v, e.to, min(late-next.length, maxLookahead), chance)
		}
	}
	return stall
}
