package view

import (
	"fmt"
	"slices"

	"slotwise/sim"
	"slotwise/sim/view/svg"
)

// KernelSVG draws kernels one below another, with the cycles of the interval running to the right: the ops of each
// stage, the modulo reservation table, and the live ranges of all iterations in flight. It names the bound that binds.
// The drawing is as wide as it takes for the ops' numbers to be read, or, for a page, as wide as that.
func KernelSVG(forPage bool, kernels ...Kernel) ([]byte, error) {
	t := &timeline{cycles: 1}
	var ops, cycles, ranges int
	for _, k := range kernels {
		ops += len(k.Region.Ops)
		cycles += int(k.II)
		t.cycles = max(t.cycles, k.II)
		for _, peak := range k.Loop.Registers(k.Schedule) {
			ranges += int(peak)
		}
	}
	if max(ops, ranges) > MaxDrawnOps || cycles > maxDrawnCycles {
		return nil, fmt.Errorf("%d ops and %d registers in %d cycles are too many to draw: "+
			"the limits are %d each and %d",
			ops, ranges, cycles, MaxDrawnOps, maxDrawnCycles)
	}
	t.cycleWidth = min((svg.PageWidth-gutter-rightMargin)/float64(t.cycles), 2*widestCycle)
	if !forPage {
		t.cycleWidth = max(t.cycleWidth, readableCycle)
	}
	for _, k := range kernels {
		t.kernelHeading(k)
		t.chart(k.II, slices.Concat(k.stageRows(), k.reservationRows(), k.liveRangeRows()))
	}
	return t.figure(), nil
}

func (t *timeline) kernelHeading(k Kernel) {
	const room = svg.PageWidth - 2*svg.Margin
	c := &t.labels
	t.y = c.Paragraph(svg.Margin, t.y+svg.Margin, room, svg.Style{Size: 14, Bold: true}, k.Title)
	t.y = c.Paragraph(svg.Margin, t.y, room, svg.Style{}, k.Bound())

	var keys []svg.Key
	listed := map[int]bool{}
	for op := range k.Loop.Len() {
		if class := k.class(op); !listed[class] {
			listed[class] = true
			keys = append(keys, c.Swatch(k.Machine.Classes[class].Name, svg.Pastel(class), "none"))
		}
	}
	if slices.Contains(k.critical(), true) {
		keys = append(keys, c.Swatch("the recurrence that binds", "none", svg.Alarm))
	}
	t.y = c.Legend(svg.Margin, t.y+2, room, keys) + rowGap
}

func (k Kernel) class(op int32) int {
	class, _ := k.Machine.ClassNamed(k.Region.Ops[op].Class)
	return class
}

func (k Kernel) bar(op, start, end int32) bar {
	cycle := k.Issue[op]
	hint := fmt.Sprintf("%s (issues in cycle %d, stage %d)", shorten(k.label(op), longestHint), cycle, cycle/k.II)
	return bar{start: start, end: end, op: op, text: fmt.Sprint(op), hint: hint, fill: svg.Pastel(k.class(op))}
}

// wrap appends a bar in as many pieces as it takes to wind it around the kernel.
func (k Kernel) wrap(bars []bar, b bar) []bar {
	for start, end := b.start, b.end; start < end; start += b.end - b.start {
		b.start = start % k.II
		b.end = min(b.start+end-start, k.II)
		bars = append(bars, b)
	}
	return bars
}

// stageRows returns a row for each stage in which an op issues.
func (k Kernel) stageRows() []row {
	byStage, critical := make([][]bar, k.Stages()), k.critical()
	for op, cycle := range k.Issue {
		b := k.bar(int32(op), cycle, cycle+1)
		b.critical = critical[op]
		byStage[cycle/k.II] = k.wrap(byStage[cycle/k.II], b)
	}
	var rows []row
	for stage, bars := range byStage {
		if len(bars) > 0 {
			rows = append(rows, row{label: fmt.Sprint("stage ", stage), bars: bars, laneHeight: opLane})
		}
	}
	return headed("Kernel", rows)
}

func (k Kernel) reservationRows() []row {
	byResource := make([][]bar, len(k.Machine.Resources))
	for op := range k.Loop.Len() {
		for _, use := range k.Machine.Classes[k.class(op)].Choices[k.Choices[op]] {
			start := k.Issue[op] + int32(use.At)
			b := k.bar(op, start, start+int32(use.Cycles))
			if use.Units > 1 {
				b.text += fmt.Sprint("×", use.Units)
			}
			byResource[use.Resource] = k.wrap(byResource[use.Resource], b)
		}
	}
	return resourceRows(k.Machine, byResource, k.Bounds.Pool)
}

func (k Kernel) liveRangeRows() []row {
	byFile := make([][]bar, len(k.Loop.Files))
	for i := range k.Loop.Values {
		v := &k.Loop.Values[i]
		b := bar{end: k.II, op: sim.None, hint: shorten(v.Name, longestHint) + ": invariant", fill: liveColour}
		if v.Def != sim.None {
			b.start, b.end, b.fill = k.Issue[v.Def], v.Death(k.Issue, k.II), svg.Pastel(k.class(v.Def))
			b.hint = fmt.Sprintf("%s: cycles %d to %d", shorten(v.Name, longestHint), b.start, b.end-1)
		}
		byFile[v.File] = k.wrap(byFile[v.File], b)
	}
	return fileRows(k.Loop.Files, byFile)
}
