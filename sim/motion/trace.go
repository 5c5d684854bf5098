package motion

import (
	"cmp"
	"slices"

	"slotwise/sim"
)

// Trace is a run of blocks, each the likeliest to follow the one before and the likeliest to precede the one after.
// Its figures are those of the source.
type Trace struct {
	Blocks    []string `json:"blocks"`
	Frequency float64  `json:"frequency"` // of its hottest block
	Latency   int32    `json:"latency"`   // the cycles of its longest dataflow path
	Resources int32    `json:"resources"` // the cycles that its busiest resource needs
	Registers int32    `json:"registers"` // the most values live in one cycle
}

// pickTraces grows each trace both ways from the hottest block that is left, never over a back edge (Fisher, 1981).
func (p *Program) pickTraces() error {
	seeds := make([]int32, len(p.blocks))
	for b := range seeds {
		seeds[b], p.blocks[b].trace = int32(b), sim.None
	}
	slices.SortStableFunc(seeds, func(a, b int32) int {
		return cmp.Compare(p.blocks[b].frequency, p.blocks[a].frequency)
	})
	joins := func(e *edge) bool {
		return e != nil && e.from < e.to && hottest(p.blocks[e.from].succs) == e && p.blocks[e.to].likeliest == e
	}
	for _, seed := range seeds {
		if p.blocks[seed].trace != sim.None {
			continue
		}
		first := seed
		for e := p.blocks[first].likeliest; joins(e); e = p.blocks[first].likeliest {
			first = e.from
		}
		run := []int32{first}
		for e := hottest(p.blocks[first].succs); joins(e); e = hottest(p.blocks[e.to].succs) {
			run = append(run, e.to)
		}
		if err := p.addTrace(run, p.blocks[seed].frequency); err != nil {
			return err
		}
	}
	return nil
}

// addTrace measures a run of blocks as if it were one region.
func (p *Program) addTrace(run []int32, frequency float64) error {
	trace := Trace{Frequency: frequency}
	region := sim.Region{Name: p.Function.Name, File: p.Function.File, Line: p.Function.Line}
	var ops []int32
	same := map[int32]int32{} // the value that a phi takes along the trace
	resolve := func(v int32) int32 {
		if source, ok := same[v]; ok {
			return source
		}
		return v
	}
	for i, b := range run {
		block := &p.blocks[b]
		block.trace, ops = len(p.Traces), append(ops, block.ops...)
		if !block.onEdge {
			trace.Blocks = append(trace.Blocks, block.Name)
		}
		if i > 0 {
			for _, pair := range p.copies[block.likeliest.id] {
				same[pair[1]] = resolve(pair[0])
			}
		}
		for _, op := range block.ops {
			uses := make([]string, len(p.Ops[op].uses))
			for k, v := range p.Ops[op].uses {
				uses[k] = p.values[resolve(v)].name
			}
			region.Ops = append(region.Ops, sim.Op{Class: p.Ops[op].Op.Class, Use: uses, Def: p.Ops[op].Def})
		}
	}
	g, err := sim.Lower(p.Machine, &region)
	if err != nil {
		return err
	}
	for i, op := range ops {
		p.Ops[op].Depth, p.Ops[op].Height = g.Depth[i], g.Height[i]
	}
	trace.Latency = g.CriticalPath()
	for resource, held := range p.demand(ops) {
		units := int32(max(p.Machine.Resources[resource].Units, 1))
		trace.Resources = max(trace.Resources, (held+units-1)/units)
	}
	p.Traces = append(p.Traces, trace)
	return nil
}

// demand returns how much of each interlocked resource some ops hold, in units times cycles, each by its first pattern.
func (p *Program) demand(ops []int32) []int32 {
	held := make([]int32, len(p.Machine.Resources))
	for _, op := range ops {
		for _, hold := range p.Machine.Pipeline().Patterns[p.Ops[op].Class][0].Holds {
			held[hold.Resource] += hold.Units
		}
	}
	return held
}

// Slack returns how many cycles an op could wait without lengthening its trace.
func (p *Program) Slack(op int32) int32 {
	node := &p.Ops[op]
	trace := p.TraceOf(node.Block)
	return max(trace.Latency, trace.Resources) - node.Depth - node.Height
}
