package agent

import (
	"errors"
	"slices"

	"slotwise/sim"
)

// teacher keeps a plan: a schedule as short as the expert's that agrees with the episode so far.
// It accepts each candidate that one change to the plan can take in: moving the op to a free slot, or swapping
// it with one of its class. Where the action space cannot follow the plan, its cycles serve as priorities.
type teacher struct {
	expert sim.Schedule
	cycles int32

	plan  sim.Schedule
	table sim.Table // of the plan
}

// Teach implements learn.Teacher.
func (e *Episode) Teach() error {
	if e.Goal.Expert == nil {
		return errors.New("this episode has no expert to imitate")
	}
	expert, err := e.Goal.Expert()
	if err != nil {
		return err
	}
	if e.BottomUp {
		expert = e.g.Mirror(expert)
	}
	e.teacher = &teacher{expert: expert, cycles: e.g.Cycles(expert)}
	return nil
}

func (t *teacher) reset(g *sim.Graph) {
	t.plan = t.expert.Clone()
	t.table.Reset(g)
	for op, cycle := range t.plan.Issue {
		t.table.Reserve(g.Pattern(t.plan, int32(op)), cycle)
	}
}

// due returns the legal op that the plan has first, or sim.None if it has none before a wait.
func (t *teacher) due(e *Episode) int32 {
	first := int32(sim.None)
	for _, op := range e.env.Ready() {
		if (first == sim.None || t.plan.Issue[op] < t.plan.Issue[first]) && e.env.Legal(op) {
			first = op
		}
	}
	if first != sim.None && e.Actions == Wait && t.plan.Issue[first] > e.env.Cycle() {
		return sim.None
	}
	return first
}

// listDue makes sure that the shortlist lets the episode follow the plan.
func (t *teacher) listDue(e *Episode) {
	accepted := func(c candidate) bool { return t.accepts(e, c) }
	if op := t.due(e); op != sim.None && !slices.ContainsFunc(e.candidates, accepted) {
		e.list(op, 0)
	}
}

// Advice implements learn.Teacher.
func (e *Episode) Advice() uint64 {
	var advice uint64
	due := e.teacher.due(e)
	for i, c := range e.candidates {
		if c.op == sim.Wait && due == sim.None || c.op != sim.Wait && (c.op == due || e.teacher.accepts(e, c)) {
			advice |= 1 << i
		}
	}
	return max(advice, 1)
}

func (t *teacher) accepts(e *Episode, c candidate) bool {
	return t.plan.Issue[c.op] <= c.cycle || t.movable(e, c) || t.partner(e, c) != sim.None
}

// movable reports whether the plan has room for a candidate in its cycle.
func (t *teacher) movable(e *Episode, c candidate) bool {
	pattern := e.g.Pattern(t.plan, c.op)
	t.table.Free(pattern, t.plan.Issue[c.op])
	fits := t.table.Fits(pattern, c.cycle)
	t.table.Reserve(pattern, t.plan.Issue[c.op])
	return fits
}

// partner returns an op of the candidate's class that the plan has in its cycle,
// and that can wait for the candidate's turn.
func (t *teacher) partner(e *Episode, c candidate) int32 {
	later := t.plan.Issue[c.op]
	for _, op := range e.env.Ready() {
		delays := func(edge sim.Edge) bool { return later+edge.Latency > t.plan.Issue[edge.Op] }
		if t.plan.Issue[op] == c.cycle && e.ops[op].class == e.ops[c.op].class &&
			later+e.g.Nodes[op].Latency <= t.cycles &&
			!slices.ContainsFunc(e.g.Succs(op), delays) {
			return op
		}
	}
	return sim.None
}

// follow changes the plan to agree with a candidate that is about to be taken.
func (t *teacher) follow(e *Episode, c candidate) {
	planned, choice := t.plan.Issue[c.op], t.plan.Choice(c.op)
	if planned <= c.cycle {
		return
	}
	if t.movable(e, c) {
		t.table.Free(e.g.Pattern(t.plan, c.op), planned)
		t.table.Reserve(e.g.Pattern(t.plan, c.op), c.cycle)
		t.plan.Issue[c.op] = c.cycle
	} else if op := t.partner(e, c); op != sim.None {
		t.plan.Set(c.op, c.cycle, t.plan.Choice(op))
		t.plan.Set(op, planned, choice)
	}
}
