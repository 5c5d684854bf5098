package motion

import (
	"slices"

	"slotwise/sim"
)

// Scheduler orders the ops of one block.
type Scheduler func(*sim.Graph) (sim.Schedule, error)

// timing is a scheduled block, as its neighbours see it. It never changes.
type timing struct {
	ops      []int32
	schedule sim.Schedule // starts in cycle 0
	slack    []int32      // by position: how long each op could wait, were resources unlimited
	length   int32        // until the next block can start
	needs    []need
	early    []int32 // by cycle and then resource: what is held while an earlier block's ops may hold anything
	own      carry   // what its ops leave unfinished
	lives    []life
}

// need is a use of a live-in value.
type need struct {
	value, cycle int32
	class        int32 // None for the branch
	operand      int32
}

// life is the live range within a block of a value that the block defines or uses, if that is not live out.
type life struct{ value, birth, death int32 }

// time schedules a block's ops.
func (s *placement) time(b int32, ops []int32, around *boundary, scheduler Scheduler) (*timing, error) {
	g, err := s.graph(b, ops, around)
	if err != nil {
		return nil, err
	}
	counts := make([]int32, len(ops)+int(g.Span)*len(g.Resources))
	t := &timing{ops: ops, slack: counts[:len(ops)], early: counts[len(ops):]}
	if len(ops) > 0 {
		if t.schedule, err = scheduler(g); err != nil {
			return nil, err
		}
		// The wait at the start depends on the edge taken, so it is no part of the schedule.
		first := slices.Min(t.schedule.Issue)
		longest := g.CriticalPath()
		for i := range ops {
			t.schedule.Issue[i] -= first
			t.slack[i] = longest - g.Depth[i] - g.Height[i]
		}
	}
	s.measureLength(t, &s.blocks[b])
	s.measureValues(t, g, &s.blocks[b])
	s.measureOverlap(t, g)
	return t, nil
}

// measureLength waits for the last issue and for the branch's operands, and before a return for every result.
// An empty block that only jumps takes no time, since its predecessors can jump past it.
func (p *Program) measureLength(t *timing, b *block) {
	if len(b.succs) != 1 || !b.returns {
		t.length = 1
	}
	for i, op := range t.ops {
		node, tail := &p.Ops[op], 1
		if len(b.succs) == 0 ||
			slices.ContainsFunc(node.defs, func(v int32) bool { return slices.Contains(b.uses, v) }) {
			tail = max(tail, p.Machine.Classes[node.Class].Latency)
		}
		t.length = max(t.length, t.schedule.Issue[i]+int32(tail))
	}
}

func (p *Program) measureValues(t *timing, g *sim.Graph, b *block) {
	t.lives = make([]life, len(g.Values))
	longest, needs := slices.Max(p.life), p.lowering.needs[:0]
	for local, v := range g.Values {
		l := life{value: p.lowering.values[local]}
		if v.Def != sim.None {
			l.birth = t.schedule.Issue[v.Def]
			l.death = l.birth + 1
		}
		for _, user := range g.Users(int32(local)) {
			cycle, node := t.schedule.Issue[user], &p.Ops[t.ops[user]]
			l.death = max(l.death, cycle)
			for operand, used := range node.uses {
				if used == l.value && v.Def == sim.None && cycle < longest {
					needs = append(needs, need{l.value, cycle, node.Class, int32(operand)})
				}
			}
		}
		if slices.Contains(b.uses, l.value) {
			l.death = t.length
			if v.Def == sim.None {
				needs = append(needs, need{value: l.value, cycle: t.length, class: sim.None})
			}
		}
		t.lives[local] = l
	}
	t.needs, p.lowering.needs = slices.Clone(needs), needs
}

func (p *Program) measureOverlap(t *timing, g *sim.Graph) {
	results, holds := p.lowering.results[:0], p.lowering.holds[:0]
	for i, op := range t.ops {
		node, issue := &p.Ops[op], t.schedule.Issue[i]
		for _, v := range node.defs {
			if issue+p.life[node.Class] > t.length {
				results = append(results, result{v, node.Class, issue - t.length})
			}
		}
		for _, hold := range g.Pattern(t.schedule, int32(i)).Holds {
			hold.At += issue
			if hold.At < g.Span {
				t.early[int(hold.At)*len(g.Resources)+int(hold.Resource)] += hold.Units
			}
			hold.At -= t.length
			if hold.At >= 0 {
				holds = append(holds, hold)
			}
		}
	}
	t.own = p.newCarry(results, holds)
}
