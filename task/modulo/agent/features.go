package agent

import (
	"slices"

	"slotwise/models"
	"slotwise/models/env"
	"slotwise/sim"
	"slotwise/sim/modulo"
)

// FeatureVersion changes with the meaning of any feature, or of a pass's options.
const FeatureVersion = 1

// Features names the columns, in the order that this file writes them. squash(x, s) is x / (|x| + s).
var Features = env.Features{
	Node: env.Table(`
depth          The latency path to the op, over the longest path
height         The path from it, over the same
slack          squash(the longest path less those two, 4)
place          Its place in program order, from 0 to 1
recurrence     The interval that its tightest recurrence needs, over the bound; 0 if it has none
cyclic         1 if that runs through other ops
writes         squash(the values that it defines and something uses, 1)
reads          squash(those that it uses, but for invariants, 1)
sole_reads     squash(those that no other op uses, 1)
predecessors   squash(their number, 2)
successors     squash(their number, 2)
load           How full its busiest resource must be at the bound, issue slots aside
holds          squash(its reservations, 4)
choices        1 if it has alternatives`),
	Edge: env.Repeat(`
#_0            A latency of 0
#_1            Of 1
#_short        Of 2 or 3
#_long         Of more`, "within", "carried"),
	Candidate: env.Table(`
best           1 if no candidate has a better score by the fixed rule
regret         squash(its score less the best, 8)
regret_coarse  The same, at scale 40
clash          squash(the change in units too many of resources, 2)
crowd          squash(the change in registers too many, summed over the rows, 2)
clash_weight   squash(the first, with each cell weighed by how often it has been in hand, 32)
crowd_weight   squash(the second, weighed so, 32)
relief         squash(the units that it frees in the cell in hand, 1)
finishes       1 if it leaves nothing overfull
open           squash(the cells that the op overfills and another holder could leave, 1)
closed         squash(those that none could, 1)
headroom       squash(the fewest registers free in the op's new row, 2)
life           squash(the change in the sum of lifetimes, 4)
shift          squash(the cycles that the op moves, 4)
distance       The same, with no sign
pushed         squash(the other ops that move, 2)
swaps          1 if a like op takes its row in exchange
before         squash(the cycles by which it could then move earlier alone, 2)
after          The same, later
returns        1 if it goes back to its previous cycle
rested         squash(the steps since it moved, 4)
moves          squash(how often it has been placed anew, 4)`),
	Global: env.Table(`
clash          squash(the units too many of resources, 4)
crowd          squash(the registers too many, summed over the rows, 4)
overfull       squash(both, over the ops, 0.5)
register_cell  1 if the cell in hand is a register file's
resource_load  How full the busiest resource must be
register_load  How full the busiest register file is in the first draft, on average
spent          The share of the budget
ops            squash(their number, 50)
interval       squash(it, 20)`),
	Stage: slices.Concat(env.Table(`
in_hand        1 for the column of the cell in hand
registers      1 for a register file
load           How full it is on average`),
		env.Repeat("free_#  squash(the units free so many rows from that cell, 1)", -2, -1, 0, 1, 2)),
}

// occupancyCandidate and occupancyGlobal count the first features of a row, which show what is held.
const occupancyCandidate, occupancyGlobal = 12, 4

// Describe gives a network this task's features.
func Describe(c *models.Config) {
	c.FeatureVersion, c.ActionSpace = FeatureVersion, "repair"
	c.NodeFeatures, c.EdgeTypes = len(Features.Node), len(Features.Edge)
	c.CandidateFeatures, c.GlobalFeatures = len(Features.Candidate), len(Features.Global)
	c.StageFeatures = len(Features.Stage)
}

// Problem is what the episodes of one loop share. It never changes.
type Problem struct {
	*modulo.Goal
	occupancy bool
	graph     models.Graph
}

// NewProblem describes a loop's cyclic graph. Without occupancy, no feature shows what is held.
func NewProblem(g *modulo.Goal, occupancy bool) *Problem {
	p := &Problem{Goal: g, occupancy: occupancy, graph: models.Graph{Nodes: len(g.Ops)}}
	p.describeNodes()
	for _, e := range g.Edges {
		kind := uint8(min(e.Latency, 2))
		if e.Latency > 3 {
			kind++
		}
		if e.Distance > 0 {
			kind += 4
		}
		p.graph.Edges = append(p.graph.Edges, models.Edge{From: e.From, To: e.To, Type: kind})
	}
	return p
}

// Graph has a node for each op, and an edge for each dependence, carried ones included.
func (p *Problem) Graph() *models.Graph { return &p.graph }

func squash[T int | int32](x T, scale T) float32 { return float32(x) / float32(max(x, -x)+scale) }

func flag(set bool) float32 {
	if set {
		return 1
	}
	return 0
}

func (p *Problem) describeNodes() {
	ii := p.Bounds.II
	depths, heights := p.Depths(ii), p.Heights(ii)
	longest := slices.Max(depths)
	loads := make([]float32, len(p.Resources))
	for resource := 1; resource < len(loads); resource++ {
		loads[resource] = p.Load(int32(resource), ii)
	}
	for op := range p.Len() {
		recurrence, holds := p.Recurrences[p.Component[op]], p.Ops[op].Choices[0]
		var load float32
		for _, hold := range holds {
			load = max(load, loads[hold.Resource])
		}
		sole := 0
		for _, read := range p.Reads[op] {
			if len(p.Values[read.Value].Uses) == 1 {
				sole++
			}
		}
		p.graph.Features = append(p.graph.Features,
			float32(depths[op])/float32(longest+1),
			float32(heights[op])/float32(longest+1),
			squash(longest-depths[op]-heights[op], 4),
			float32(op)/float32(p.Len()),
			float32(recurrence.II())/float32(ii),
			flag(len(recurrence.Ops) > 1),
			squash(len(p.Writes[op]), 1),
			squash(len(p.Reads[op]), 1),
			squash(sole, 1),
			squash(len(p.Preds[op]), 2),
			squash(len(p.Succs[op]), 2),
			load,
			squash(len(holds), 4),
			flag(len(p.Ops[op].Choices) > 1),
		)
	}
}

func (e *Episode) describeDecision() {
	o, pass := &e.observation, e.pass
	o.Candidates, o.Features = o.Candidates[:0], o.Features[:0]
	for _, option := range e.options {
		o.Candidates = append(o.Candidates, models.Candidate{Node: option.Op})
		o.Features = e.appendOption(o.Features, option)
	}

	table, resources := pass.Table(), len(e.Resources)
	inHand := pass.Cell / table.II
	o.Global = append(o.Global[:0],
		squash(pass.Clash, 4),
		squash(pass.Crowd, 4),
		squash(2*(pass.Clash+pass.Crowd), e.Len()),
		flag(int(inHand) >= resources),
		greatest(e.loads[:resources]),
		greatest(e.loads[resources:]),
		float32(pass.Steps)/float32(pass.Budget),
		squash(e.Len(), 50),
		squash(table.II, 20),
	)
	if !e.occupancy {
		clear(o.Global[:occupancyGlobal])
		return
	}

	o.Resources, o.Stages = len(e.loads), o.Stages[:0]
	for column, load := range e.loads {
		o.Stages = append(o.Stages, flag(int32(column) == inHand), flag(column >= resources), load)
		free := table.Column(int32(column))
		for away := int32(-2); away <= 2; away++ {
			row := table.Row(pass.Cell + away)
			if table.Buffered(int32(column)) {
				row = 0
			}
			o.Stages = append(o.Stages, squash(free[row], 1))
		}
	}
}

func greatest(loads []float32) float32 {
	if len(loads) == 0 {
		return 0
	}
	return slices.Max(loads)
}

func (e *Episode) appendOption(row []float32, o modulo.Option) []float32 {
	pass := e.pass
	if e.occupancy {
		row = e.appendOccupancy(row, o)
	} else {
		row = append(row, make([]float32, occupancyCandidate)...)
	}
	return append(row,
		squash(o.Life, 4),
		squash(o.Shift, 4),
		squash(max(o.Shift, -o.Shift), 4),
		squash(o.Pushed, 2),
		flag(o.Twin != sim.None),
		squash(o.Before, 2),
		squash(o.After, 2),
		flag(o.Returns),
		squash(pass.Steps-pass.LastMove[o.Op], 4),
		squash(pass.Moves[o.Op], 4),
	)
}

func (e *Episode) appendOccupancy(row []float32, o modulo.Option) []float32 {
	pass, table := e.pass, e.pass.Table()
	regret := o.Score - e.options[0].Score
	open, closed := pass.Outlets(o)
	headroom, target := int32(64), table.Row(pass.Schedule().Issue[o.Op]+o.Shift)
	for file := range e.Files {
		headroom = min(headroom, table.Registers(int32(file))[target])
	}
	return append(row,
		flag(regret == 0),
		squash(regret, 8),
		squash(regret, 40),
		squash(o.Clash, 2),
		squash(o.Crowd, 2),
		squash(o.ClashWeight, 32),
		squash(o.CrowdWeight, 32),
		squash(o.Relief, 1),
		flag(pass.Clash+o.Clash+pass.Crowd+o.Crowd == 0),
		squash(open, 1),
		squash(closed, 1),
		squash(headroom, 2),
	)
}
