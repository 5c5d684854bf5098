package motion

import (
	"cmp"
	"slices"

	"slotwise/sim"
)

// carry is the work that is still in the pipeline at a block's boundary, which is cycle 0. It never changes.
type carry struct {
	results []result   // by value
	holds   []sim.Hold // by cycle and resource, each pair once
}

// result is a value whose latency has not yet elapsed.
type result struct{ value, class, issue int32 }

func (c carry) equal(other carry) bool {
	return slices.Equal(c.results, other.results) && slices.Equal(c.holds, other.holds)
}

func (c carry) find(value int32) (result, bool) {
	for _, r := range c.results {
		if r.value == value {
			return r, true
		}
	}
	return result{}, false
}

// newCarry copies its lists out of the lowering's scratch space.
func (p *Program) newCarry(results []result, holds []sim.Hold) carry {
	p.lowering.results, p.lowering.holds = results, holds
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.value, b.value) })
	slices.SortFunc(holds, func(a, b sim.Hold) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Resource, b.Resource))
	})
	merged := holds[:0]
	for _, hold := range holds {
		if last := len(merged) - 1; last >= 0 && merged[last].At == hold.At && merged[last].Resource == hold.Resource {
			merged[last].Units += hold.Units
		} else {
			merged = append(merged, hold)
		}
	}
	return carry{slices.Clone(results), slices.Clone(merged)}
}

// cross returns a carry as the block at the end of an edge sees it, through its phis.
// The result lasts until the next call.
func (p *Program) cross(c carry, e *edge) carry {
	if len(c.results) == 0 || len(p.blocks[e.to].preds) == 1 && len(p.blocks[e.to].Phis) == 0 {
		return c
	}
	crossed := carry{p.lowering.crossed[:0], c.holds}
	for _, r := range c.results {
		if p.values[r.value].phi != e.to {
			crossed.results = append(crossed.results, r)
		}
	}
	for _, pair := range p.copies[e.id] {
		if r, found := c.find(pair[0]); found {
			r.value = pair[1]
			crossed.results = append(crossed.results, r)
		}
	}
	p.lowering.crossed = crossed.results
	return crossed
}

// delay returns how many cycles late a block must start, so that nothing in it meets unfinished work.
func (p *Program) delay(in carry, t *timing) (cycles int32) {
	for _, r := range in.results {
		for _, n := range t.needs {
			if n.value == r.value {
				cycles = max(cycles, p.arrival(r, n)-n.cycle)
			}
		}
	}
	resources := p.Machine.Resources
	collides := func(hold sim.Hold) bool {
		at := hold.At - cycles
		return at >= 0 &&
			int(t.early[int(at)*len(resources)+int(hold.Resource)]+hold.Units) > resources[hold.Resource].Units
	}
	for slices.ContainsFunc(in.holds, collides) {
		cycles++
	}
	return cycles
}

// arrival returns the cycle in which a result reaches the operand that needs it.
func (p *Program) arrival(r result, n need) int32 {
	if n.class == sim.None {
		return r.issue + int32(p.Machine.Classes[r.class].Latency)
	}
	return r.issue + p.Machine.Latency(r.class, n.class, int(n.operand))
}

// run returns a block's delay, and what it carries out.
func (p *Program) run(in carry, t *timing) (delay int32, out carry) {
	delay = p.delay(in, t)
	passed := delay + t.length
	results, holds := p.lowering.results[:0], p.lowering.holds[:0]
	for _, r := range in.results {
		r.issue -= passed
		if r.issue+p.life[r.class] > 0 && !slices.Contains(t.ops, p.values[r.value].op) {
			results = append(results, r)
		}
	}
	for _, hold := range in.holds {
		hold.At -= passed
		if hold.At >= 0 {
			holds = append(holds, hold)
		}
	}
	if len(results)+len(holds) == 0 {
		return delay, t.own
	}
	return delay, p.newCarry(append(results, t.own.results...), append(holds, t.own.holds...))
}

// Limits on the chain that expectedDelays follows. Real code stays far inside them.
const (
	maxStates = 64
	maxSweeps = 64
	settled   = 1e-9
)

// state is one carry that a block can end with, and how likely it is to.
type state struct {
	carry
	chance float64
}

// expectedDelays returns how late each block starts on average. The carries form a Markov chain, and
// since a carry dies out within a few blocks, a few sweeps find the chance of each at every block's end.
func (s *placement) expectedDelays() []float64 {
	delays := make([]float64, len(s.blocks))
	states := make([][]state, len(s.blocks))
	states[0] = []state{{s.code[0].own, 1}}
	for sweep, change := 0, 1.0; sweep < maxSweeps && change > settled; sweep++ {
		change = 0
		for b := 1; b < len(s.blocks); b++ {
			next, delay := s.step(int32(b), states)
			change = max(change, delay-delays[b], delays[b]-delay, distance(next, states[b]))
			states[b], delays[b] = next, delay
		}
	}
	return delays
}

// step returns a block's states and mean delay, given those of its predecessors.
func (s *placement) step(b int32, states [][]state) (next []state, meanDelay float64) {
	var total float64
	for _, e := range s.blocks[b].preds {
		for _, before := range states[e.from] {
			delay, out := s.run(s.cross(before.carry, e), s.code[b].timing)
			weight := float64(e.frequency * before.chance)
			total += weight
			meanDelay += float64(weight * float64(delay))
			if i := slices.IndexFunc(next, func(other state) bool { return other.equal(out) }); i >= 0 {
				next[i].chance += weight
			} else {
				next = append(next, state{out, weight})
			}
		}
	}
	slices.SortStableFunc(next, func(a, b state) int { return cmp.Compare(b.chance, a.chance) })
	for i := range next {
		next[i].chance /= total
	}
	return next[:min(len(next), maxStates)], meanDelay / total
}

// distance is the most by which the chance of one of a's states exceeds its chance in b.
func distance(a, b []state) (most float64) {
	for _, each := range a {
		if i := slices.IndexFunc(b, func(other state) bool { return other.equal(each.carry) }); i >= 0 {
			each.chance -= b[i].chance
		}
		most = max(most, each.chance)
	}
	return most
}
