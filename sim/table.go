package sim

// Table records the units of each interlocked resource that are held in each cycle.
// A row packs all of a cycle's counters, so testing an op takes one addition a pipeline stage.
type Table struct {
	pipeline *Pipeline
	rows     []uint64
	dirty    int32 // the words from here on are zero
}

// Reset empties the table but for what g holds on entry. It has room for every cycle up to g.Horizon.
func (t *Table) Reset(g *Graph) {
	clear(t.rows[:t.dirty])
	t.pipeline, t.dirty = g.Pipeline, 0
	if size := int((g.Horizon + 2*g.Span) * g.words); size > len(t.rows) {
		t.rows = make([]uint64, size)
	}
	for _, s := range g.Entry.steps {
		t.rows[s.offset] += s.need
		t.dirty = s.offset + 1
	}
}

// Fit returns the first of a class's patterns that is free for an op issued in cycle, or -1.
func (t *Table) Fit(class, cycle int32) int {
	patterns := t.pipeline.Patterns[class]
	for choice := range patterns {
		if t.Fits(&patterns[choice], cycle) {
			return choice
		}
	}
	return -1
}

// FirstFit returns the first cycle, from a given one on, in which an op of a class fits, and its pattern there.
func (t *Table) FirstFit(class, from int32) (cycle int32, choice int) {
	patterns := t.pipeline.Patterns[class]
	for cycle = from; ; cycle++ {
		for choice := range patterns {
			if t.Fits(&patterns[choice], cycle) {
				return cycle, choice
			}
		}
	}
}

// Fits reports whether a pattern is free for an op issued in cycle.
func (t *Table) Fits(pattern *Pattern, cycle int32) bool {
	rows := t.rows[cycle*t.pipeline.words:]
	var clashes uint64 // which step clashes is a coin toss, so only a long pattern is worth leaving early
	for i := range pattern.steps {
		s := &pattern.steps[i]
		if clashes |= (rows[s.offset] + s.probe) & s.guard; i > 3 && clashes != 0 {
			break
		}
	}
	return clashes == 0
}

// Reserve holds a pattern that fits.
func (t *Table) Reserve(pattern *Pattern, cycle int32) {
	rows := t.rows[cycle*t.pipeline.words:]
	for i := range pattern.steps {
		rows[pattern.steps[i].offset] += pattern.steps[i].need
	}
	t.dirty = max(t.dirty, (cycle+t.pipeline.Span)*t.pipeline.words)
}

// Free undoes Reserve.
func (t *Table) Free(pattern *Pattern, cycle int32) {
	rows := t.rows[cycle*t.pipeline.words:]
	for i := range pattern.steps {
		rows[pattern.steps[i].offset] -= pattern.steps[i].need
	}
}

// Held returns how many units of a resource are held in a cycle.
func (t *Table) Held(resource, cycle int32) int32 {
	f := t.pipeline.fields[resource]
	if word := cycle*t.pipeline.words + f.word; word < t.dirty {
		return int32(t.rows[word] >> f.shift & (1<<f.bits - 1))
	}
	return 0
}

// IdleFrom reports whether nothing is held in cycle or after it.
func (t *Table) IdleFrom(cycle int32) bool {
	for word := cycle * t.pipeline.words; word < t.dirty; word++ {
		if t.rows[word] != 0 {
			return false
		}
	}
	return true
}
