package fission

import (
	"cmp"
	"slices"
)

// Model prices the plans of one loop on one target. It serves one goroutine.
type Model struct {
	*Graph
	Target Target

	busy      *Model // in the model of one path, the one that it was made from
	path      []bool // in the model of one path, the ops that run
	streams   []stream
	timings   []timing // by op
	latencies []Cost   // by component: of its slowest recurrence, for each trip
	work      map[Set]Work
	togo      map[[2]Set]Cost
}

// Work describes a trip of a part, apart from its cache misses.
type Work struct {
	Lanes      int  // 1 if it is not vectorised
	Throughput Cost // of its instructions
	Latency    Cost // of its slowest recurrence
	Entry      Cost // of entering and leaving the part, for all its trips
}

// NewModel returns a loop's cost model.
func NewModel(g *Graph, target Target) *Model {
	return (&Model{Graph: g, Target: target}).prepare()
}

func (m *Model) prepare() *Model {
	m.streams, m.work = findStreams(m.Graph), map[Set]Work{}
	for i := range m.Ops {
		m.timings = append(m.timings, timings[m.Ops[i].Kind])
	}
	for c := range m.Components {
		m.latencies = append(m.latencies, m.recurrence(c))
	}
	return m
}

// Cost returns the time of one trip of the loop under a plan.
func (m *Model) Cost(plan Plan) (total Cost) {
	var before Set
	for _, part := range plan {
		total, before = total+m.PartCost(part, before), before|part
	}
	return total
}

// PartCost returns the time of one trip of a part that runs after some components.
func (m *Model) PartCost(part, before Set) Cost {
	if part == 0 {
		return 0
	}
	w, misses := m.Work(part), m.Misses(part, before)
	// The core overlaps the three, but not perfectly.
	longest := max(w.Throughput, w.Latency, misses)
	return longest + (w.Throughput+w.Latency+misses-longest)/8 + w.Entry/m.run(part)
}

// run returns the trips that a part makes each time it is entered.
func (m *Model) run(part Set) int64 {
	trips := cmp.Or(m.Trips, typicalTrips)
	if part != m.All() {
		return min(trips, int64(m.Strip))
	}
	return trips
}

// BreakEven returns the trips that repay entering a plan's parts and some checks, if the plan gains at all.
func (m *Model) BreakEven(plan Plan, checks int) int64 {
	entry, gain := Cost(checks)*Cycle, m.Cost(None(m))-m.Cost(plan)
	for _, part := range plan {
		entry, gain = entry+m.Work(part).Entry, gain+m.Work(part).Entry/m.run(part)
	}
	return entry/max(gain, 1) + 1
}

// Work returns what a trip of a part asks of the core.
func (m *Model) Work(part Set) Work {
	if m.busy != nil && m.busy.Work(part).Lanes > 1 {
		return m.busy.Work(part)
	}
	w, known := m.work[part]
	if known {
		return w
	}
	w = Work{Lanes: 1, Throughput: m.throughput(part, 1)}
	for c := range part.All() {
		w.Latency = max(w.Latency, m.latencies[c])
	}
	entry := partCost
	if lanes := m.lanes(part); lanes > 1 && m.busy == nil {
		if vector := m.throughput(part, lanes); vector < w.Throughput {
			entry += w.Throughput * Cost(min(lanes, 8)) / 2 // the trips left over
			w.Lanes, w.Throughput = lanes, vector
			if m.safeLanes(part) == anyLanes { // its recurrences are reductions, with a sum in each lane
				w.Latency /= Cost(lanes)
			}
		}
	}
	w.Entry = entry
	m.work[part] = w
	return w
}

// lanes returns how many trips of a part the target can run at once.
func (m *Model) lanes(part Set) int {
	widest := 1
	for i := range m.Ops {
		op := &m.Ops[i]
		runs := m.holders[i]&part != 0
		if runs && op.Kind == Store && len(op.When) > 0 && !m.Target.Masked {
			return 1
		}
		if runs && (op.Accesses() || op.Kind == Phi) || m.imports(part, i) || m.exports(part, i) {
			widest = max(widest, op.Bytes)
		}
	}
	return min(m.safeLanes(part), m.Target.Bytes/widest)
}

// throughput returns the time of a trip on the core's busiest resource.
func (m *Model) throughput(part Set, lanes int) Cost {
	slots, store := 2*slotCost, storeCost // the counter and its branch
	if lanes > 1 {
		store = vectorStoreCost
	}
	var loads, stores, floats, divider, serial Cost
	for i := range m.Ops {
		if m.imports(part, i) {
			slots, loads = slots+slotCost, loads+loadCost
		}
		if m.holders[i]&part == 0 || m.skips(i, lanes) {
			continue
		}
		if m.exports(part, i) {
			slots, stores = slots+slotCost, stores+store
		}
		op, t := &m.Ops[i], m.timings[i]
		slots += Cost(t.slots) * slotCost
		busy := Cost(t.divider) * Cycle * Cost(max(op.Bytes, 4)+4) / 8
		if lanes == 1 && t.float && divider > 0 {
			busy /= 2 // LLVM often packs two divisions of one trip into a vector
		}
		divider += busy
		switch {
		case op.Kind == Load:
			loads += loadCost
		case op.Kind == Store:
			stores += store
		case op.Kind == Branch && lanes == 1 && m.busy == nil:
			serial += branchCost
		case t.float, lanes > 1 && t.slots > 0:
			floats += floatCost
		}
		if lanes > 1 {
			serial += m.laneWork(op, t) * Cost(lanes)
		}
	}
	return (max(slots, loads, stores, floats, divider) + serial) / Cost(lanes)
}

// laneWork returns what an op costs for each lane, where it has no plain vector form.
func (m *Model) laneWork(op *Op, t timing) Cost {
	if op.Kind == IntDiv {
		return Cost(t.divider) * Cycle
	}
	if !op.Accesses() {
		return 0
	}
	array := &m.Arrays[op.Array]
	switch gap := abs(array.Stride) / int64(op.Bytes); {
	case array.Irregular, gap > 4, gap > 1 && op.Writes(), len(op.When) > 0 && !m.Target.Masked:
		return laneCost
	case gap > 1: // whole vectors, shuffled
		return laneCost / 8
	}
	return 0
}

// recurrence returns the rate at which a component's chains of dependences grow, by running some trips.
func (m *Model) recurrence(c int) Cost {
	const trips = 32
	flows := slices.DeleteFunc(slices.Clone(m.deps), func(d dep) bool {
		return d.assumed || m.Ops[d.to].Kind != Load || !m.within(Only(c), d)
	})
	var finish [trips]Cost
	done := make([]Cost, trips*len(m.Ops))
	at := func(trip, op int) Cost {
		if trip < 0 {
			return 0
		}
		return done[trip*len(m.Ops)+op]
	}
	for trip := range trips {
		for i := range m.Ops {
			if !m.holders[i].Has(c) {
				continue
			}
			from, start := trip, Cost(0)
			if m.Ops[i].Kind == Phi {
				from--
			}
			for _, arg := range m.Ops[i].Args {
				start = max(start, at(from, arg))
			}
			latency := Cost(m.timings[i].latency) * Cycle
			if m.skips(i, 1) {
				latency = 0
			}
			for _, d := range flows {
				if d.to == i && d.distance == 1 { // the compiler keeps it in a register
					start = max(start, at(trip-1, d.from)-latency)
				} else if d.to == i {
					start = max(start, at(trip-int(d.distance), d.from)+forwardCost)
				}
			}
			done[trip*len(m.Ops)+i] = start + latency
			finish[trip] = max(finish[trip], start+latency)
		}
	}
	return max(finish[trips-1]-finish[trips/2-1], 0) / (trips / 2)
}
