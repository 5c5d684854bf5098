package modulo

import (
	"context"
	"slices"
)

// Goal is what every scheduler of one loop starts from.
type Goal struct {
	*Loop
	// Limits gives the registers that a schedule may use, by file: the machine's, or what Plain needs if that is more.
	Limits      []int32
	Plain       Schedule // source order, with no overlap
	Bounds      Bounds
	Recurrences []Recurrence // by component
}

// NewGoal works out a loop's bounds.
func NewGoal(l *Loop) *Goal {
	g := &Goal{Loop: l, Limits: l.fileSizes(), Plain: l.sourceOrder(), Recurrences: l.Recurrences()}
	for file, peak := range l.Registers(g.Plain) {
		g.Limits[file] = max(g.Limits[file], peak)
	}
	g.Bounds = l.bounds(g.Limits, g.Plain, g.Recurrences)
	return g
}

// sourceOrder issues each op as early as it can, but never before the previous one,
// and starts the next iteration as soon as it can after the last.
func (l *Loop) sourceOrder() Schedule {
	s, width := newSchedule(l, 0), int32(len(l.Resources))
	var held []int32 // by cycle and resource
	take := func(op, cycle, sign int32) (fits bool) {
		fits = true
		for _, hold := range l.Ops[op].Choices[s.Choices[op]] {
			cell := int((cycle+hold.At)*width + hold.Resource)
			held = append(held, make([]int32, max(0, cell+1-len(held)))...)
			held[cell] += sign * hold.Units
			resource := &l.Resources[hold.Resource]
			fits = fits && (resource.Buffered || int(held[cell]) <= resource.Units)
		}
		return fits
	}
	var cycle int32
	for op := range l.Len() {
		for _, a := range l.Preds[op] {
			if a.Distance == 0 {
				cycle = max(cycle, s.Issue[a.Op]+a.Latency)
			}
		}
		for !take(op, cycle, 1) {
			take(op, cycle, -1)
			if s.Choices[op]++; int(s.Choices[op]) == len(l.Ops[op].Choices) {
				s.Choices[op] = 0
				cycle++
			}
		}
		s.Issue[op] = cycle
	}

	s.II = cycle + 1
	for _, e := range l.Edges {
		if e.Distance > 0 {
			s.II = max(s.II, ceilDiv(s.Issue[e.From]+e.Latency-s.Issue[e.To], e.Distance))
		}
	}
	work := make([]int64, width)
	for cell, units := range held {
		work[int32(cell)%width] += int64(units)
	}
	for r, resource := range l.Resources {
		s.II = max(s.II, int32(ceilDiv(work[r], int64(max(resource.Units, 1)))))
	}
	for slices.ContainsFunc(l.tableOf(s, nil).Free, isNegative) {
		s.II++
	}
	return s
}

// tableOf returns the table that a schedule fills. If limits is not nil, that includes its lifetimes.
func (l *Loop) tableOf(s Schedule, limits []int32) *Table {
	t := newTable(l, s.II, limits)
	for op := range l.Len() {
		t.add(t.Ways(op)[s.Choices[op]], t.Row(s.Issue[op]), 1)
	}
	if limits != nil {
		for _, values := range l.Writes {
			for _, value := range values {
				v := &l.Values[value]
				t.addLife(v.File, s.Issue[v.Def], v.Death(s.Issue, s.II))
			}
		}
	}
	return t
}

// Attempt looks for a schedule at one interval. It must meet the dependences, the resources and the goal's limits.
type Attempt func(ii int32) (Schedule, bool)

// longLoop is the size, in ops, past which a scheduler saves attempts at some cost in cycles.
const longLoop = 256

// Climb tries the intervals from the bound upward, and returns the first schedule that it gets, or else the plain one.
// Steps grow with the interval and with the failures. A long loop gets only a few attempts, whatever its size.
func (g *Goal) Climb(ctx context.Context, attempt Attempt) (Result, error) {
	if g.Len() > longLoop {
		best := g.gallop(func() bool { return ctx.Err() == nil }, attempt)
		return g.Result(best), ctx.Err()
	}
	const shareOfInterval, shareOfClimb = 64, 8
	for ii := g.Bounds.II; ii < g.Plain.II; ii += max(1, ii/shareOfInterval, (ii-g.Bounds.II)/shareOfClimb) {
		s, ok := attempt(ii)
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		if ok {
			return g.Result(s), nil
		}
	}
	return g.Result(g.Plain), nil
}

// gallop triples its stride until an attempt succeeds, and then halves the last stride twice at most.
func (g *Goal) gallop(more func() bool, attempt Attempt) Schedule {
	const shareOfBound, halvings = 32, 2
	best, failed := g.Plain, g.Bounds.II-1
	finest := max(1, g.Bounds.II/shareOfBound)
	for ii, stride := g.Bounds.II, finest; ii < best.II && more(); ii, stride = ii+stride, 3*stride {
		if s, ok := attempt(ii); ok {
			best = s
		} else {
			failed = ii
		}
	}
	for i := 0; i < halvings && best.II-failed > 2*finest-1 && more(); i++ {
		ii := (best.II + failed) / 2
		if s, ok := attempt(ii); ok {
			best = s
		} else {
			failed = ii
		}
	}
	return best
}

// Result takes a legal schedule, with as few stages as its rows and the limits allow.
func (g *Goal) Result(s Schedule) Result {
	s = s.Clone()
	s.normalise()
	if s.Stages() > 1 {
		early := s.Clone()
		g.restage(early)
		if early.Better(s) && g.excess(early, g.Limits) == 0 {
			s = early
			s.normalise()
		}
	}
	return Result{Schedule: s, Bounds: g.Bounds, Fits: g.excess(s, g.fileSizes()) == 0}
}
