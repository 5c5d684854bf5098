package agent

import (
	"slices"

	"slotwise/models"
	"slotwise/sim"
)

// Goal says what an episode's reward is measured against. Scheduling needs none.
type Goal struct {
	Reference int32 // the reward is this many cycles, less the episode's
	Floor     int32 // a length that no episode is expected to beat, if one is known
	// Cost, if not nil, gives a finished schedule's cycles in place of its length.
	Cost func(sim.Schedule) int32
	// Expert, if not nil, returns a schedule to imitate.
	Expert func() (sim.Schedule, error)
}

// Episode schedules a problem's graph. After its first run, its steps allocate nothing.
type Episode struct {
	*Problem
	Goal Goal
	env  sim.Env

	// The ready ops, by rank. completing holds those that are all that a partly fed op still waits for.
	readyByHeight, readyByLead, readyByOrder, completing rankSet
	ready                                                []int32 // by class: how many
	blockers                                             []int32 // by op: the exclusive or of its unissued predecessors
	completes                                            []bool  // by op

	backlogs     [maxPools]backlog
	held, wanted timeline // by issued ops, and by rivals
	rivals       []rival
	frontier     int32 // the last cycle in which an op has issued
	committed    int32 // the greatest sum of an issued op's cycle and height
	oldest       int32 // the first unissued op
	previous     int32 // the last op issued
	registers    registers
	teacher      *teacher

	leaders     []int32 // the highest ready op of each class that has one, most urgent first
	candidates  []candidate
	view        view
	observation models.Observation
	omitStages  bool
	remaining   models.Graph
}

// NewEpisode returns an episode that needs a Reset.
func (p *Problem) NewEpisode() *Episode {
	n := p.g.Len()
	return &Episode{
		Problem: p, readyByHeight: newRankSet(n), readyByLead: newRankSet(n),
		readyByOrder: newRankSet(n), completing: newRankSet(n),
		ready: make([]int32, len(p.classes)), blockers: make([]int32, n), completes: make([]bool, n),
	}
}

// OmitStages implements env.StageOmitter.
func (e *Episode) OmitStages() { e.omitStages = true }

// Graph implements models.Episode.
func (e *Episode) Graph() *models.Graph { return &e.graph }

// Reset implements models.Episode.
func (e *Episode) Reset() {
	placement := sim.ThisCycle
	if e.Actions == Earliest {
		placement = sim.EarliestSlot
	}
	e.env.Reset(e.g, placement)
	e.readyByHeight.clear()
	e.readyByOrder.clear()
	e.readyByLead.clear()
	e.completing.clear()
	clear(e.ready)
	clear(e.completes)
	for op := range e.g.Len() {
		e.blockers[op] = 0
		for _, edge := range e.g.Preds(op) {
			e.blockers[op] ^= edge.Op
		}
	}
	for i := range e.pools {
		e.backlogs[i] = append(e.backlogs[i][:0], e.pools[i].backlog...)
	}
	e.held.reset()
	if holds := e.g.Entry.Holds; len(holds) > 0 {
		e.held.extend(holds[len(holds)-1].At + 1)
		e.held.add(e.claims(&e.g.Entry), 0)
	}
	e.frontier = 0
	e.committed = 0
	e.oldest = 0
	e.previous = 0
	if e.Pressure {
		e.registers.reset(e.g, e.frugal)
	}
	if e.teacher != nil {
		e.teacher.reset(e.g)
	}
	e.admit()
}

// Observe implements models.Episode.
func (e *Episode) Observe() *models.Observation {
	for !e.env.Done() {
		e.shortlist()
		if len(e.candidates) > 1 {
			return e.observe()
		}
		e.Step(0)
	}
	return nil
}

// Step implements models.Episode.
func (e *Episode) Step(index int) {
	chosen := e.candidates[index]
	if chosen.op == sim.Wait {
		e.env.Step(sim.Wait)
		e.admit()
		return
	}
	if e.teacher != nil {
		e.teacher.follow(e, chosen)
	}
	class := e.classOf(chosen.op)
	e.held.extend(chosen.cycle + e.g.Span)
	e.held.add(class.claims[e.env.Table().Fit(class.id, chosen.cycle)], chosen.cycle)
	e.env.Step(chosen.op)
	e.retire(chosen.op, chosen.cycle)
	e.admit()
}

// admit takes in the ops that the environment has just made ready.
func (e *Episode) admit() {
	for _, op := range e.env.Released() {
		facts := &e.ops[op]
		e.ready[facts.class]++
		e.readyByHeight.add(facts.heightRank)
		e.readyByOrder.add(facts.orderRank)
		e.readyByLead.add(facts.leadRank)
		if e.completes[op] {
			e.completing.add(facts.heightRank)
		}
	}
}

// retire accounts for an op that has just issued.
func (e *Episode) retire(op, cycle int32) {
	facts := &e.ops[op]
	e.ready[facts.class]--
	e.readyByHeight.remove(facts.heightRank)
	e.readyByOrder.remove(facts.orderRank)
	e.readyByLead.remove(facts.leadRank)
	e.completing.remove(facts.heightRank)
	for i, ticks := range e.classes[facts.class].ticks[:len(e.pools)] {
		if ticks > 0 {
			e.backlogs[i].remove(e.level(op, i), ticks, e.tail(op, i)*tick)
		}
	}
	for _, edge := range e.g.Succs(op) {
		e.blockers[edge.Op] ^= op
		if e.env.Blockers(edge.Op) == 1 {
			last := e.blockers[edge.Op]
			e.completes[last] = true
			if rank := e.ops[last].heightRank; e.readyByHeight.next(rank, rank+1) == rank {
				e.completing.add(rank)
			}
		}
	}
	e.frontier = max(e.frontier, cycle)
	e.committed = max(e.committed, cycle+e.g.Height[op])
	e.previous = op
	for e.oldest < e.g.Len() && e.env.Issue(e.oldest) != sim.None {
		e.oldest++
	}
	if e.Pressure {
		e.registers.pick(op)
	}
}

// Schedule returns the finished schedule, of the graph that the problem was made from.
func (e *Episode) Schedule() sim.Schedule {
	if e.BottomUp {
		return e.original.Mirror(e.env.Schedule())
	}
	return e.env.Schedule()
}

// Reward implements models.Episode, in cycles.
func (e *Episode) Reward() float64 {
	switch {
	case e.Goal.Cost != nil:
		return float64(e.Goal.Reference - e.Goal.Cost(e.Schedule()))
	case e.BottomUp:
		return float64(e.Goal.Reference - e.original.Cycles(e.Schedule()))
	}
	return float64(e.Goal.Reference - e.env.Cycles())
}

// Potential implements learn.Shaped: the reward if no cycle is lost that the bound does not show yet.
func (e *Episode) Potential() float64 {
	bound := max(e.view.trueBound, e.Goal.Floor*tick)
	return float64(e.Goal.Reference*tick-bound-e.registers.overflow*spillTicks) / tick
}

// Remaining implements learn.Shrinking: issued ops are marked, and lose their edges.
func (e *Episode) Remaining() *models.Graph {
	r := &e.remaining
	r.Nodes = e.graph.Nodes
	r.Features = append(r.Features[:0], e.graph.Features...)
	width := int32(len(r.Features) / max(r.Nodes, 1))
	for op := range e.g.Len() {
		row := r.Features[(op+1)*width-progressFeatures:]
		issued := e.env.Issue(op) != sim.None
		row[0], row[1] = flag(issued), flag(!issued && e.env.Blockers(op) == 0)
	}
	r.Edges = slices.DeleteFunc(append(r.Edges[:0], e.graph.Edges...), func(edge models.Edge) bool {
		return e.env.Issue(edge.From) != sim.None
	})
	return r
}
