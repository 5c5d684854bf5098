package agent

import (
	"math"
	"slices"

	"slotwise/models"
	"slotwise/sim"
)

// FeatureVersion changes whenever a model trained before would be shown something else.
const FeatureVersion = 1

// The lengths of the rows that the functions below append.
const (
	nodeFeatures      = 12 + 3*topPools + progressFeatures
	progressFeatures  = 2 // issued and unblocked, which only Remaining fills
	candidateFeatures = 34 + 6*topPools + conflictFeatures
	globalFeatures    = 26 + 7*topPools
	edgeTypes         = 16
)

// squash maps x into (-1, 1), and scale to a half.
func squash(x, scale float32) float32 {
	const sign = 1 << 31 // a branch on it would often be mispredicted
	return x / (scale + math.Float32frombits(math.Float32bits(x)&^sign))
}

// closeness is 1 for no distance, a half at scale, and tends to 0.
func closeness(distance, scale float32) float32 {
	if distance < 0 {
		return 1
	}
	return scale / (scale + distance)
}

func count[T int | int32](n T, scale float32) float32 { return squash(float32(n), scale) }

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// describe builds the graph that the encoder sees.
func (p *Problem) describe() {
	g := p.g
	rows := make([]float32, 0, len(g.Nodes)*nodeFeatures)
	edges := make([]models.Edge, 0, g.Edges())
	length, path := float32(max(p.floor, 1)), g.CriticalPath()
	extra := p.extraColumns()
	for op := range g.Len() {
		facts, own := &p.ops[op], &p.classOf(op).cycles
		depth, height := g.Depth[op], g.Height[op]
		rows = append(rows,
			count(p.latency(op), 3), count(len(g.Preds(op)), 2), count(len(g.Succs(op)), 2),
			count(depth, 6), count(height, 6), float32(depth)/length, float32(height)/length,
			closeness(float32(path-depth-height), 3), count(p.lead[op]-height, 4), squash(float32(p.lead[op]), length),
			flag(p.Pressure)*count(len(g.Uses(op)), 2), flag(p.Pressure)*count(len(g.Defs(op)), 1))
		for i := range topPools {
			rows = append(rows, squash(own[i], 0.5), squash(facts.near[i]-own[i], 1), closeness(facts.distance[i], 3))
		}
		for _, column := range extra {
			rows = append(rows, column[op])
		}
		rows = append(rows, 0, 0)
		for _, e := range g.Succs(op) {
			kind := uint8(min(e.Latency, 3))
			if e.Latency+g.Height[e.Op] == height {
				kind += 4
			}
			if e.Latency+p.lead[e.Op] == p.lead[op] {
				kind += 8
			}
			edges = append(edges, models.Edge{From: op, To: e.Op, Type: kind})
		}
	}
	p.graph = models.Graph{Nodes: len(g.Nodes), Features: rows, Edges: edges}
}

// latency is that of an op's class. Reversal swaps it with the release cycle.
func (p *Problem) latency(op int32) int32 {
	if p.g.Reversed {
		return p.g.Nodes[op].Release
	}
	return p.g.Nodes[op].Latency
}

func (e *Episode) observe() *models.Observation {
	e.survey()
	o := &e.observation
	o.Candidates = o.Candidates[:0]
	o.Features = o.Features[:0]
	o.Stages = o.Stages[:0]
	o.Resources = max(len(e.pools), 1)
	if e.Occupancy {
		e.findRivals()
	}
	hasStages := e.Occupancy && !e.omitStages
	if hasStages {
		o.Stages = e.appendState(o.Stages)
	}
	o.Global = e.appendGlobal(o.Global[:0])

	// Candidates of one class and cycle come together, and share a table and their conflicts.
	var conflicts conflicts
	var table int32
	for i, c := range e.candidates {
		if c.op == sim.Wait {
			o.Candidates = append(o.Candidates, models.Candidate{Node: models.NoNode})
			o.Features = append(append(o.Features, 1), make([]float32, candidateFeatures-1)...)
			continue
		}
		if e.Occupancy &&
			(i == 0 || c.cycle != e.candidates[i-1].cycle || e.ops[c.op].class != e.ops[e.candidates[i-1].op].class) {
			if hasStages {
				table++
				o.Stages = e.appendTable(o.Stages, c)
			}
			e.findConflicts(&conflicts, c)
		}
		o.Candidates = append(o.Candidates, models.Candidate{Node: c.op, Table: table})
		o.Features = e.appendConflicts(e.appendCandidate(o.Features, c, i == 0), c, &conflicts)
	}
	return o
}

func (e *Episode) appendGlobal(row []float32) []float32 {
	v := &e.view
	ahead := v.ahead()
	path, lost := v.slack(v.path), v.slack(e.floor*tick)
	best := e.candidates[0]
	pressure, excess := e.registers.pressure()
	row = append(row,
		count(e.env.Left(), 8), count(e.env.Left(), 64), squash(ahead, 6), squash(ahead, 48),
		closeness(path, 2), path/ahead, closeness(v.slack(e.committed*tick), 2), closeness(v.slack(v.pending), 2),
		closeness(v.slack((best.cycle+e.g.Height[best.op])*tick), 2), flag(best.op == e.leaders[0]),
		squash(lost, 4), count(v.now, 4), float32(v.bound%tick)/tick,
		count(len(e.env.Ready()), 6), count(len(e.env.Pending()), 3), count(len(e.candidates), 6),
		flag(e.g.Reversed), count(e.g.Resources[sim.IssueSlots].Units, 3), pressure, excess,
		squash(v.slack(max(v.now+v.topLead, v.pendingLead)*tick), 2), squash(v.slack(v.listedLead*tick), 2),
		squash(v.slack(v.listedLead*tick), 12),
		count(v.pendingLead-v.listedLead, 2), count(v.now+v.topLead-v.listedLead, 2), count(e.frontier-v.now, 4))
	for _, i := range v.busiest[:topPools] {
		pl := &v.pools[i]
		slack := v.slack(pl.bound)
		row = append(row, closeness(slack, 1), closeness(slack, 8), pl.left/ahead, closeness(ahead-pl.left, 6),
			squash(pl.ready, 2), squash(pl.soon, 1), squash(pl.later, 1))
	}
	return row
}

func (e *Episode) appendCandidate(row []float32, c candidate, mostUrgent bool) []float32 {
	v, facts, class := &e.view, &e.ops[c.op], e.classOf(c.op)
	height, lead := e.g.Height[c.op], e.lead[c.op]
	path := v.slack((c.cycle + height) * tick)
	behind := float32(e.g.Height[e.leaders[0]] - height)

	// Each pool that the op uses has a bound that the op relieves, and one that it delays.
	var tightness amounts
	relieved, delayed := int32(empty), int32(empty)
	for i := range e.pools {
		if class.ticks[i] > 0 {
			above, rest := e.backlogs[i].around(e.level(c.op, i))
			offset := v.pools[i].offset
			relieved = max(relieved, offset+rest)
			delayed = max(delayed, offset+above)
			tightness[i] = closeness(v.slack(offset+rest), 2)
		}
	}
	overtaken := c.op - e.oldest
	if e.Pressure {
		overtaken = c.place
	}
	var next successors
	e.findSuccessors(&next, c)
	change, danger := e.registers.change(c)
	row = append(row,
		0, flag(mostUrgent), flag(c.first), closeness(float32(c.place), 1),
		closeness(path, 1), closeness(path, 8), closeness(behind, 1), closeness(behind, 8),
		closeness(float32(e.g.Height[e.byHeight[e.readyByHeight.next(class.start, class.end)]]-height), 2),
		closeness(v.slack(relieved), 1), closeness(v.slack(relieved), 8), closeness(v.slack(delayed), 1),
		count(e.ready[facts.class], 3), count(c.cycle-v.now, 2),
		closeness(float32(overtaken), 12), closeness(float32(max(c.op-e.previous, e.previous-c.op)), 4),
		count(len(e.g.Succs(c.op)), 2), count(next.freed, 1), closeness(v.slack(next.freedPath), 3),
		closeness(float32(next.spare), 1), closeness(float32(next.otherBlockers), 1), flag(e.completes[c.op]),
		change, danger,
		squash(v.slack((c.cycle+lead)*tick), 2), closeness(float32(v.listedLead-c.cycle-lead), 1),
		closeness(float32(v.listedLead-c.cycle-lead), 8),
		closeness(float32(e.topLead(class)-lead), 1), count(v.pendingLead-c.cycle-lead, 2), count(lead-height, 4),
		closeness(float32(v.topLead-lead), 1), closeness(float32(v.topLead-lead), 8),
		count(c.cycle-e.env.Earliest(c.op), 2), count(e.frontier-c.cycle, 4))
	for _, i := range v.busiest[:topPools] {
		own := class.cycles[i]
		row = append(row, squash(own, 0.5), tightness[i], closeness(facts.distance[i], 3),
			squash(next.near[i], 1), squash(next.work[i], 1), squash(facts.share[i]-own, 3))
	}
	return row
}

// successors sums up what issuing an op would do for the ops that wait for it.
type successors struct {
	freed     int32   // those that wait for nothing else
	freedPath int32   // the bound that their heights give
	work      amounts // theirs
	near      amounts // of all descendants, discounted by distance and split among those they still wait for

	spare         int32 // the cycles that the op could wait without delaying any of them
	otherBlockers int32 // of the one on its longest path
}

// maxSuccessors bounds the time that one candidate takes.
const maxSuccessors = 12

func (e *Episode) findSuccessors(s *successors, c candidate) {
	s.freedPath, s.spare, s.otherBlockers = empty, far, far
	edges := e.g.Succs(c.op)
	for _, edge := range edges[:min(len(edges), maxSuccessors)] {
		blockers := e.env.Blockers(edge.Op)
		arrival := c.cycle + edge.Latency
		start := max(arrival, e.env.Earliest(edge.Op), e.g.Depth[edge.Op])
		if blockers == 2 { // the other one is known, and cannot issue before its own operands are there
			other := e.blockers[edge.Op] ^ c.op
			preds := e.g.Preds(edge.Op)
			i := slices.IndexFunc(preds[:min(len(preds), 4)], func(p sim.Edge) bool { return p.Op == other })
			if i >= 0 {
				issue := max(e.view.now+min(e.env.Blockers(other), 1), e.env.Earliest(other))
				start = max(start, issue+preds[i].Latency)
			}
		}
		s.spare = min(s.spare, start-arrival)
		if edge.Latency+e.g.Height[edge.Op] == e.g.Height[c.op] {
			s.otherBlockers = min(s.otherBlockers, blockers-1)
		}
		weight := discount(start-c.cycle) / float32(blockers)
		for i, near := range &e.ops[edge.Op].near {
			s.near[i] += float32(weight * near)
		}
		if blockers == 1 {
			s.freed++
			s.freedPath = max(s.freedPath, (start+e.g.Height[edge.Op])*tick)
			for i, work := range &e.classOf(edge.Op).cycles {
				s.work[i] += work
			}
		}
	}
}
