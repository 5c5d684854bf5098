package view

import (
	"cmp"
	"fmt"
	"slices"

	"slotwise/sim"
	"slotwise/sim/sched"
	"slotwise/sim/view/svg"
)

// Heights of a lane of bars, in pixels.
const (
	opLane    = 16
	rangeLane = 6
)

const (
	entryColour = "#b6bcc8"
	liveColour  = "#7d8aa3"
	longestHint = 200
)

// A bar spans cycles from start until end, in the lane that pack gives it.
type bar struct {
	start, end int32
	op         int32 // sim.None if it stands for no op
	text, hint string
	fill       string
	critical   bool
	lane       int
}

// A row is the bars that share a label.
type row struct {
	section    string // the heading above it, if it is the first of its kind
	label      string
	bars       []bar
	laneHeight float64
	limit      int  // the lanes that the machine has room for, or 0
	binds      bool // its resource sets the lower bound
}

func (p Picture) colour(op int32) string { return svg.Pastel(int(p.Graph.Nodes[op].Class)) }

func (p Picture) bar(op, start, end int32) bar {
	hint := fmt.Sprintf("%s (issues in cycle %d)", shorten(p.label(op), longestHint), p.Schedule.Issue[op])
	return bar{start: start, end: end, op: op, text: p.number(op), hint: hint, fill: p.colour(op)}
}

func (p Picture) opRow() row {
	_, critical := p.criticalPath()
	bars := make([]bar, p.Graph.Len())
	for op := range p.Graph.Len() {
		cycle := p.Schedule.Issue[op]
		bars[op] = p.bar(op, cycle, cycle+max(1, p.Graph.Nodes[op].Latency))
		bars[op].critical = critical[op]
	}
	return row{section: "Ops", label: "issue to result", bars: bars, laneHeight: opLane}
}

// reservationRows returns a row for each resource in use. binding holds those that set the lower bound.
func (p Picture) reservationRows(binding []int32) []row {
	byResource := make([][]bar, len(p.Machine.Resources))
	add := func(resource int, b bar, units int) {
		if units > 1 {
			b.text += fmt.Sprint("×", units)
		}
		byResource[resource] = append(byResource[resource], b)
	}
	for _, hold := range slices.Concat(p.Graph.Entry.Holds, p.Graph.Entry.Buffered) {
		held := bar{start: hold.At, end: hold.At + 1, op: sim.None, hint: "held on entry", fill: entryColour}
		add(int(hold.Resource), held, int(hold.Units))
	}
	for op := range p.Graph.Len() {
		for _, use := range p.Machine.Classes[p.Graph.Nodes[op].Class].Choices[p.Schedule.Choice(op)] {
			start := p.Schedule.Issue[op] + int32(use.At)
			add(use.Resource, p.bar(op, start, start+int32(use.Cycles)), use.Units)
		}
	}
	return resourceRows(p.Machine, byResource, binding)
}

func resourceRows(m *sim.Machine, byResource [][]bar, binding []int32) []row {
	var rows []row
	for i, resource := range m.Resources {
		if len(byResource[i]) == 0 {
			continue
		}
		label := fmt.Sprintf("%s ×%d", resource.Name, resource.Units)
		if resource.Buffered {
			label += ", queued"
		}
		binds := slices.Contains(binding, int32(i))
		rows = append(rows, row{label: label, bars: byResource[i], laneHeight: opLane, binds: binds})
	}
	return headed("Reservations", rows)
}

func (p Picture) liveRangeRows() []row {
	end := p.Graph.Cycles(p.Schedule)
	byFile := make([][]bar, len(p.Graph.Files))
	for id, value := range p.Graph.Values {
		birth, death := sched.LiveRange(p.Graph, p.Schedule, int32(id), end)
		hint := fmt.Sprintf("%s: cycles %d to %d", shorten(value.Name, longestHint), birth, death-1)
		b := bar{start: birth, end: death, op: sim.None, hint: hint, fill: liveColour}
		if value.Def != sim.None {
			b.fill = p.colour(value.Def)
		}
		if death > birth {
			byFile[value.File] = append(byFile[value.File], b)
		}
	}
	return fileRows(p.Graph.Files, byFile)
}

func fileRows(files []sim.RegisterFile, byFile [][]bar) []row {
	var rows []row
	for i, file := range files {
		label := fmt.Sprintf("%s: %d", file.Name, pack(byFile[i]))
		if file.Registers > 0 {
			label += fmt.Sprint(" of ", file.Registers)
		}
		rows = append(rows, row{label: label, bars: byFile[i], laneHeight: rangeLane, limit: file.Registers})
	}
	return headed("Live ranges", rows)
}

func headed(section string, rows []row) []row {
	if len(rows) > 0 {
		rows[0].section = section
	}
	return rows
}

// pack gives each bar the lowest lane that is free at its start, and returns the number of lanes.
func pack(bars []bar) (lanes int) {
	order := make([]*bar, len(bars))
	for i := range bars {
		order[i] = &bars[i]
	}
	slices.SortStableFunc(
		order,
		func(a, b *bar) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) },
	)
	var busy, free sim.Heap
	for _, b := range order {
		for len(busy) > 0 {
			if until, _ := busy.Top(); until > b.start {
				break
			}
			free.Push(0, busy.Pop())
		}
		if len(free) == 0 {
			free.Push(0, int32(lanes))
			lanes++
		}
		b.lane = int(free.Pop())
		busy.Push(b.end, int32(b.lane))
	}
	return lanes
}
