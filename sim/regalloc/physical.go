package regalloc

import (
	"strconv"

	"slotwise/sim"
	"slotwise/sim/sched"
)

// A history is what has happened to a location since it was last written.
type history struct {
	value   string
	writer  int // or None
	readers []int
}

// Region returns the code as a region, in which each write to a register makes a value, such as r3.17.
// Its dependences are the original's, those through spill slots, and those from reusing registers.
func (c *Code) Region(m *sim.Machine, original *sim.Region) *sim.Region {
	r := &sim.Region{
		Name: original.Name, File: original.File, Line: original.Line, Held: original.Held, Files: map[string]string{},
	}
	r.Ops = make([]sim.Op, len(c.Instructions))
	r.Deps = make([]sim.Dep, 0, len(original.Deps)+3*len(c.Instructions))
	histories, count := make([][]history, 1+len(m.Files)), 0
	at := func(l Location) *history {
		file := &histories[l.File-Memory]
		for int(l.Index) >= len(*file) {
			*file = append(*file, history{writer: sim.None})
		}
		return &(*file)[l.Index]
	}
	rename := func(l Location) string {
		h := at(l)
		h.value, count = l.Name(m)+"."+strconv.Itoa(count), count+1
		if len(m.Files) > 1 && l.File != Memory { // a reload's class does not say
			r.Files[h.value] = m.Files[l.File].Name
		}
		return h.value
	}
	for _, binding := range c.Entry {
		rename(binding.Location)
	}
	latency := func(i int) int { return m.Classes[c.Instructions[i].Class].Latency }
	position := make([]int, len(original.Ops))
	names := make([]string, 0, 3*len(c.Instructions))

	for i, instruction := range c.Instructions {
		op := &r.Ops[i]
		op.Class = m.Classes[instruction.Class].Name
		switch instruction.Kind {
		case Original:
			position[instruction.Op] = i
			op.Release = original.Ops[instruction.Op].Release
			op.Pinned = original.Ops[instruction.Op].Pinned
		case Repeat: // so that it waits for all that the op did
			r.Deps = append(r.Deps, sim.Dep{From: position[instruction.Op], To: i})
		}
		start := len(names)
		for _, location := range instruction.Reads {
			if h := at(location); location.File != Memory {
				names, h.readers = append(names, h.value), append(h.readers, i)
			} else if h.writer != sim.None {
				r.Deps = append(r.Deps, sim.Dep{From: h.writer, To: i, Latency: max(1, latency(h.writer))})
			}
		}
		op.Use, start = names[start:len(names):len(names)], len(names)
		for _, location := range instruction.Writes {
			h := at(location)
			for _, reader := range h.readers {
				if reader != i {
					r.Deps = append(r.Deps, sim.Dep{From: reader, To: i})
				}
			}
			if h.writer != sim.None { // the two results must land in order
				r.Deps = append(r.Deps, sim.Dep{From: h.writer, To: i, Latency: max(1, latency(h.writer)-latency(i)+1)})
			}
			h.writer, h.readers = i, h.readers[:0]
			if location.File != Memory {
				names = append(names, rename(location))
			}
		}
		op.Def = names[start:len(names):len(names)]
	}
	for _, dep := range original.Deps {
		r.Deps = append(r.Deps, sim.Dep{From: position[dep.From], To: position[dep.To], Latency: dep.Latency})
	}
	for _, binding := range c.Exit {
		if binding.Location.File != Memory {
			r.LiveOut = append(r.LiveOut, at(binding.Location).value)
		}
	}
	return r
}

// reschedule returns the best of three: the first pass's cycles where they still hold, its order
// with each op as early as it fits, and critical-path afresh. So a good first pass is never thrown away.
func reschedule(g *sim.Graph, code *Code, first sim.Schedule) sim.Schedule {
	planned := g.AsExpected()
	var env sim.Env
	env.Reset(planned, sim.EarliestSlot)
	for op := range g.Len() {
		env.Step(op)
	}
	candidates := []sim.Schedule{env.Schedule(), sched.CriticalPath(planned)}
	if kept, ok := keep(g, code, first); ok {
		candidates = append(candidates, kept)
	}
	cost := g.Simulate
	if g.Predictable() {
		cost = g.Cycles
	}
	best := candidates[0]
	for _, candidate := range candidates[1:] {
		if cost(candidate) <= cost(best) {
			best = candidate
		}
	}
	return best
}

// keep returns the first pass's schedule, if it meets the physical dependences.
func keep(g *sim.Graph, code *Code, first sim.Schedule) (sim.Schedule, bool) {
	s := sim.NewSchedule(g)
	for i := range g.Len() {
		op := code.Instructions[i].Op
		if code.Instructions[i].Kind != Original {
			return s, false
		}
		s.Set(i, first.Issue[op], first.Choice(op))
		for _, e := range g.Preds(i) {
			if s.Issue[i] < s.Issue[e.Op]+e.Latency {
				return s, false
			}
		}
	}
	return s, true
}
