package backend

import (
	"math/bits"
	"slices"

	"slotwise/llvm/target"
	"slotwise/models"
)

// FeatureVersion changes whenever a feature's meaning does.
const FeatureVersion = 1

// ActionSpace marks the models that can order machine instructions.
const ActionSpace = "machine-list"

const (
	nodeFeatures      = 20
	candidateFeatures = 18
	globalFeatures    = 6
	maxEdgeLatency    = 4 // an edge's type is its latency up to this, or one more if it is carried round a loop
)

// Describe gives a network the features' counts and version.
func Describe(c *models.Config) {
	c.FeatureVersion, c.ActionSpace = FeatureVersion, ActionSpace
	c.NodeFeatures, c.CandidateFeatures, c.GlobalFeatures = nodeFeatures, candidateFeatures, globalFeatures
	c.ResourceEmbedding, c.StageFeatures = false, 0
	c.EdgeTypes = maxEdgeLatency + 2
}

// squash maps a count to (-1, 1), reaching a half at some scale.
func squash[N int | int32](count N, scale float32) float32 {
	return float32(count) / (float32(max(count, -count)) + scale)
}

var instant = step{profile: &profile{}}

// timed returns a node's first step that has a timing.
func (n *node) timed() *step {
	if at := slices.IndexFunc(n.steps, func(s step) bool { return s.profile != nil }); at >= 0 {
		return &n.steps[at]
	}
	return &instant
}

// scarcity returns, by node, how busy its busiest pipes are in the region, as a share of the issue slots' time.
func (r *region) scarcity() []float32 {
	busy := map[uint32]int32{}
	for n := range r.nodes {
		for _, h := range r.nodes[n].timed().holds {
			busy[h.pipes] += h.cycles
		}
	}
	shares := make([]float32, r.len())
	for n := range r.nodes {
		for _, h := range r.nodes[n].timed().holds {
			share := float32(busy[h.pipes]*r.f.width) / float32(r.len()*int32(bits.OnesCount32(h.pipes)))
			shares[n] = max(shares[n], min(share, 3))
		}
	}
	return shares
}

func (e *episode) describeGraph() {
	g := &e.graph
	g.Nodes = len(e.nodes)
	longest, scarcity := max(slices.Max(e.heights), 1), e.scarcity()
	depths := make([]int32, e.len())
	reached := float32(1)
	for n := range e.len() {
		this := &e.nodes[n]
		for _, a := range this.preds {
			latency := e.latency(a.node, n)
			kind := uint8(maxEdgeLatency + 1)
			if a.distance == 0 {
				depths[n] = max(depths[n], depths[a.node]+latency)
				kind = uint8(min(latency, maxEdgeLatency))
			}
			if a.distance == 0 || latency > 0 {
				g.Edges = append(g.Edges, models.Edge{From: a.node, To: n, Type: kind})
			}
		}
		isPinned, isCarried := false, false
		for _, id := range this.values {
			if v := &e.values[id]; v.def == n {
				isPinned, isCarried = isPinned || e.webs[v.web].isPinned, isCarried || v.isCarried
			}
		}

		s, isOp := this.timed(), this.op != nil
		g.Features = append(g.Features,
			squash(s.latency, 3), squash(s.firstWrite, 3), squash(s.microOps-1, 1), squash(len(this.steps)-1, 1),
			bit(s.beginGroup), bit(s.endGroup), bit(s.outOfOrder), scarcity[n],
			bit(isOp && this.op.loads), bit(isOp && this.op.stores), bit(this.ends != nil), bit(isPinned), bit(isCarried),
			float32(e.heights[n])/float32(longest), squash(e.heights[n], 8), float32(depths[n])/float32(longest),
			squash(longest-e.heights[n]-depths[n], 4), squash(len(this.succs), 3),
			float32(n)/float32(e.len()), reached)
		for _, way := range this.exits {
			reached -= float32(way.probability)
		}
	}
}

// liveUnits returns the units that hold a value at the next place.
func (e *episode) liveUnits() target.Units {
	var live target.Units
	for id := range e.values {
		v := &e.values[id]
		if v.isLasting || v.def != onEntry && e.time[v.def] >= e.at && !v.isCarried {
			continue
		}
		if v.isCarried || v.isLiveOut || e.span(v).to >= e.at*moments {
			live = live.With(v.unit + target.Unit(e.shifts[v.web]))
		}
	}
	return live
}

// registerEffects returns the values that a node would end and begin here, and the registers left for its results.
func (e *episode) registerEffects(n int32, live target.Units) (ends, begins, free int) {
	free = maxFreeRegisters
	for _, id := range e.nodes[n].values {
		v := &e.values[id]
		if !e.available.Has(v.unit) {
			continue
		}
		if v.def != n {
			isOther := func(read use) bool { return read.node != n && e.time[read.node]+read.distance*e.len() >= e.at }
			ends += int(bit(!slices.ContainsFunc(v.uses, isOther)))
			continue
		}
		begins++
		count := int(bit(!live.Has(v.unit + target.Unit(e.shifts[v.web]))))
		for _, shift := range e.choices(&e.webs[v.web]) {
			count += int(bit(shift != e.shifts[v.web] && !live.Has(v.unit+target.Unit(shift))))
		}
		free = min(free, count)
	}
	return ends, begins, free
}

const maxFreeRegisters = 32

// releases returns how many nodes wait for no other than this one, and the greatest latency to one of them.
func (e *episode) releases(n int32) (count int, latency int32) {
	for _, succ := range e.nodes[n].succs {
		waitsForOther := func(a arc) bool { return a.distance == 0 && a.node != n && e.time[a.node] >= e.at }
		if succ.distance == 0 && !slices.ContainsFunc(e.nodes[succ.node].preds, waitsForOther) {
			count, latency = count+1, max(latency, e.latency(n, succ.node))
		}
	}
	return count, latency
}

func (e *episode) describeCandidates() {
	o := &e.observation
	o.Candidates, o.Features = o.Candidates[:0], o.Features[:0]
	state, live := &e.state, e.liveUnits()
	tallest := int32(0)
	for _, each := range e.ready {
		tallest = max(tallest, e.heights[each.node])
	}

	for rank, index := range e.candidates {
		each := e.ready[index]
		n, s := each.node, e.nodes[each.node].timed()
		operands := state.cycle
		for _, r := range s.reads {
			operands = max(operands, e.written[r.slot].cycle-int32(r.advances[e.written[r.slot].kind]))
		}
		// The ready nodes that write sooner must wait behind this one's result; those like it can follow at once.
		sooner, alike, later := 0, 0, 0
		for _, other := range e.ready {
			switch timing := e.nodes[other.node].timed(); {
			case other.node == n || timing.outOfOrder:
			case timing.firstWrite < s.firstWrite:
				sooner++
			case timing.firstWrite == s.firstWrite:
				alike++
			default:
				later++
			}
		}
		ends, begins, free := e.registerEffects(n, live)
		released, releaseLatency := e.releases(n)
		wasted := max((each.cycle-state.cycle)*e.f.width-state.used, 0)

		o.Candidates = append(o.Candidates, models.Candidate{Node: n})
		o.Features = append(o.Features,
			bit(rank == 0), squash(rank, 3), bit(e.time[n] == e.at), squash(e.time[n]-e.at, 8),
			squash(wasted, 2), squash(each.cycle-e.ready[0].cycle, 1), squash(operands-state.cycle, 2),
			squash(each.cycle+s.latency-state.writeBack, 2), squash(tallest-e.heights[n], 3),
			squash(sooner, 2), squash(alike, 2), squash(later, 2), bit(each.isSpeculative),
			squash(ends-begins, 1), squash(free, 3), bit(free == 0), squash(released, 1), squash(releaseLatency, 2))
	}

	left := e.time[e.last()] - e.at
	o.Global = append(o.Global[:0],
		float32(state.used)/float32(e.f.width), squash(state.writeBack-state.cycle, 2), squash(left, 8),
		squash(len(e.ready), 4), squash(tallest*e.f.width-left, 6), bit(e.isLoop))
}
