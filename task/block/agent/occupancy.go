package agent

import "slotwise/sim"

// This file holds the features that read the reservations. Without Options.Occupancy none is computed.

const (
	lookahead = 4 // the cycles, this one included, in which an op that is not a candidate can be a rival

	stageFeatures    = 3*window + 6
	conflictFeatures = 4*victimKinds + 4
	victimKinds      = 4 // by their cycle: before the candidate's, the same, the next, and later
)

// rival is an op that fits in a cycle for now.
type rival struct {
	class               *class
	cycle, height, lead int32
}

// findRivals lists the candidates and, cycle by cycle, the ops that will want the coming cycles.
// It marks what they want.
func (e *Episode) findRivals() {
	for _, r := range e.rivals {
		e.wanted.erase(r.class.claims[0], r.cycle)
	}
	e.rivals = e.rivals[:0]
	for _, c := range e.candidates {
		if c.op != sim.Wait {
			e.addRival(c.op, c.cycle, e.lead[c.op])
		}
	}
	if e.Actions != Earliest {
		now := e.view.now
		for _, op := range e.leaders[:min(len(e.leaders), maxClasses)] {
			e.addComingRival(op, now+1, e.topLead(e.classOf(op)))
		}
		for k := range min(len(e.env.Pending()), maxPending) {
			cycle, op := e.env.Pending()[k:].Top()
			e.addComingRival(op, cycle, e.lead[op])
		}
	}
}

// addComingRival adds an op in the first cycle, from the given one, in which it fits.
func (e *Episode) addComingRival(op, cycle, lead int32) {
	for ; cycle < e.view.now+min(lookahead, e.g.Span); cycle++ {
		if e.env.Table().Fit(e.classOf(op).id, cycle) >= 0 {
			e.addRival(op, cycle, lead)
			return
		}
	}
}

// addRival keeps one rival for each class and cycle.
func (e *Episode) addRival(op, cycle, lead int32) {
	class, height := e.classOf(op), e.g.Height[op]
	for i := range e.rivals {
		if r := &e.rivals[i]; r.class == class && r.cycle == cycle {
			r.height, r.lead = max(r.height, height), max(r.lead, lead)
			return
		}
	}
	e.rivals = append(e.rivals, rival{class, cycle, height, lead})
	e.wanted.extend(cycle + e.g.Span)
	e.wanted.add(class.claims[0], cycle)
}

// appendState appends table 0, with a row for each pool: room for what a candidate would hold in
// each cycle of the window, what is held there, what rivals want there, and how busy the pool is.
func (e *Episode) appendState(rows []float32) []float32 {
	v := &e.view
	rows = append(rows, make([]float32, e.observation.Resources*stageFeatures)...)
	for i := range e.pools {
		seen := &v.pools[i]
		slack := v.slack(seen.bound)
		*(*[6]float32)(rows[i*stageFeatures+3*window:]) = [...]float32{
			1 / float32(e.pools[i].units), closeness(slack, 1), closeness(slack, 8),
			seen.left / v.ahead(), squash(seen.ready, 2), squash(seen.soon, 1),
		}
	}
	e.fillWindows(rows, v.now)
	return rows
}

// appendTable appends the table of a candidate's class and cycle.
func (e *Episode) appendTable(rows []float32, c candidate) []float32 {
	start := len(rows)
	rows = append(rows, rows[:e.observation.Resources*stageFeatures]...)
	for i := range e.pools {
		*(*[window]float32)(rows[start+i*stageFeatures:]) = e.classOf(c.op).stages[i]
	}
	if c.cycle != e.view.now {
		e.fillWindows(rows[start:], c.cycle)
	}
	return rows
}

func (e *Episode) fillWindows(table []float32, cycle int32) {
	from := cycle + e.windowStart()
	e.held.extend(from + window)
	e.wanted.extend(from + window)
	for i := range e.pools {
		row := table[i*stageFeatures:]
		*(*[window]float32)(row[window:]) = *e.held.window(i, from)
		*(*[window]float32)(row[2*window:]) = *e.wanted.window(i, from)
	}
}

// conflicts says which rivals would no longer fit if an op of some class took some cycle, and which still would.
type conflicts struct {
	victims [victimKinds]struct {
		found      bool
		path, lead int32   // the greatest sum of a victim's cycle and height, and its greatest lead
		work       float32 // the most that one has for the busiest pool
	}
	// The classes that could still share the cycle, and the most that one has for each of the three busiest pools.
	companions int32
	offered    [3]float32
}

func (e *Episode) findConflicts(found *conflicts, c candidate) {
	*found = conflicts{}
	v, table, own := &e.view, e.env.Table(), e.classOf(c.op)
	pattern := &e.g.Patterns[own.id][table.Fit(own.id, c.cycle)]
	table.Reserve(pattern, c.cycle)
	for _, r := range e.rivals {
		itself := r.class == own && r.cycle == c.cycle // ops of its own class are compared as candidates
		switch fits := table.Fit(r.class.id, r.cycle) >= 0; {
		case !fits && !itself:
			victim := &found.victims[min(max(r.cycle-c.cycle, -1), 2)+1]
			victim.found = true
			victim.path = max(victim.path, r.cycle+r.height)
			victim.lead = max(victim.lead, r.lead)
			victim.work = max(victim.work, r.class.cycles[v.busiest[0]])
		case fits && r.cycle == c.cycle && (!itself || e.ready[e.ops[c.op].class] > 1):
			found.companions++
			for k := range found.offered {
				found.offered[k] = max(found.offered[k], r.class.cycles[v.busiest[k]])
			}
		}
	}
	table.Free(pattern, c.cycle)
}

func (e *Episode) appendConflicts(row []float32, c candidate, found *conflicts) []float32 {
	for _, victim := range &found.victims {
		if !victim.found {
			row = append(row, 0, 0, 0, 0)
			continue
		}
		row = append(row, closeness(e.view.slack(victim.path*tick), 2),
			1+count(victim.path-c.cycle-e.g.Height[c.op], 2),
			1+count(victim.lead-e.lead[c.op], 2), squash(victim.work, 0.5))
	}
	return append(row, count(found.companions, 1), squash(found.offered[0], 0.5),
		squash(found.offered[1], 0.5), squash(found.offered[2], 0.5))
}
