package agent

import "slotwise/sim"

const (
	topPools   = 4  // the busiest pools get features of their own
	maxPending = 16 // the ops about to be ready that a decision looks at
	// Under Earliest, the present is the first slot of a candidate that leads by at most frontLead less than any,
	// and reservations count toward the bound for at most maxAhead cycles from there.
	frontLead, maxAhead = 6, 32
)

// view is what a decision's features are made from. Bounds are in ticks.
type view struct {
	now       int32
	bound     int32 // an estimate of the schedule's length, and nearly a lower bound, from what the network may see
	trueBound int32 // the same, from everything
	path      int32 // the bound that latencies alone give
	pending   int32 // the same, from the ops about to be ready

	// In cycles: the greatest lead of a ready op, and the greatest sum of a cycle and a lead over
	// candidates and over pending ops.
	topLead, listedLead, pendingLead int32

	busiest [maxPools]int // the pools, by the work left for them
	pools   [maxPools]poolView
}

type poolView struct {
	offset, bound int32 // a backlog's length plus offset is a bound
	// Work in cycles: all that is left, that of ready ops, that which can start within two cycles, and that on its way.
	left, ready, soon, later float32
}

// survey fills the view.
func (e *Episode) survey() {
	v := &e.view
	*v = view{now: e.env.Cycle(), pending: empty, pendingLead: -far}
	for _, op := range e.leaders {
		class := e.classOf(op)
		v.topLead = max(v.topLead, e.topLead(class))
		for i, work := range &class.cycles {
			v.pools[i].ready += float32(work * float32(e.ready[e.ops[op].class]))
		}
	}
	if e.Actions == Earliest {
		v.now = e.front()
	}
	v.path = max(e.committed, v.now+e.g.Height[e.leaders[0]]) * tick
	for _, c := range e.candidates {
		if c.op == sim.Wait {
			continue
		}
		v.path = max(v.path, (c.cycle+e.g.Height[c.op])*tick)
		v.listedLead = max(v.listedLead, c.cycle+e.lead[c.op])
		if e.Actions == Earliest {
			e.expect(c.op, c.cycle)
		}
	}
	for k := range min(len(e.env.Pending()), maxPending) {
		cycle, op := e.env.Pending()[k:].Top()
		v.pending = max(v.pending, (cycle+e.g.Height[op])*tick)
		v.pendingLead = max(v.pendingLead, cycle+e.lead[op])
		e.expect(op, cycle)
	}
	v.bound = max(v.path, e.floor*tick)
	v.trueBound = v.bound
	e.surveyPools()
}

// topLead returns the greatest lead among a class's ready ops, of which there must be one.
func (e *Episode) topLead(c *class) int32 {
	return e.lead[e.byLead[e.readyByLead.next(c.start, c.end)]]
}

// front returns the cycle that Earliest is working on. Ops that are not needed yet may have slots long before it.
func (e *Episode) front() int32 {
	first := e.g.Horizon
	for _, c := range e.candidates {
		if e.lead[c.op] >= e.view.topLead-frontLead {
			first = min(first, c.cycle)
		}
	}
	return min(first, e.env.Cycles())
}

// expect counts the work of an op that can start in a cycle.
func (e *Episode) expect(op, cycle int32) {
	v := &e.view
	for i, work := range &e.classOf(op).cycles {
		if cycle-v.now <= 2 {
			v.pools[i].soon += work
		} else {
			v.pools[i].later += work
		}
	}
}

func (e *Episode) surveyPools() {
	v := &e.view
	for i := range v.busiest {
		v.busiest[i] = i
	}
	for i := range e.pools {
		pl := &e.pools[i]
		seen := &v.pools[i]
		whole := e.backlogs[i].whole()
		reach := pl.reach
		if e.Actions == Earliest {
			reach += min(e.frontier-v.now, maxAhead)
		}
		seen.offset = (v.now + pl.first - 1) * tick
		occupied := e.held.ticks(i, v.now+pl.first, v.now+reach)
		v.trueBound = max(v.trueBound, seen.offset+occupied+whole.length)
		if e.Occupancy {
			seen.offset += occupied
		}
		seen.bound = seen.offset + whole.length
		seen.left = float32(whole.work) / tick
		v.bound = max(v.bound, seen.bound)
		for at := i; at > 0 && v.pools[v.busiest[at]].left > v.pools[v.busiest[at-1]].left; at-- {
			v.busiest[at], v.busiest[at-1] = v.busiest[at-1], v.busiest[at]
		}
	}
}

// slack is by how many cycles a bound falls short of the greatest.
func (v *view) slack(bound int32) float32 {
	return float32(float32(v.bound-max(bound, empty)) * (1.0 / tick))
}

// ahead is the cycles from now to the bound, and at least 1.
func (v *view) ahead() float32 { return max(v.slack(v.now*tick), 1) }
