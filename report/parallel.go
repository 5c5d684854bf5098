package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"slotwise/schema"
	"slotwise/sim/view/svg"
	"slotwise/store"
)

const (
	// mostLines bounds the lines of a parallel-coordinates figure, among the trials that match and among the rest.
	mostLines = 200
	// mostLabels bounds the labels on an axis of listed values.
	mostLabels = 16
	labelRoom  = 124.0 // in pixels, to the left of an axis
)

// upright is one axis of a parallel-coordinates figure.
type upright struct {
	scale
	key, title string
	x          float64
	of         func(store.Standing) value
	listed     []value // the values of the sweep file, which are spaced evenly; nil for a range
	step       float64
}

func parameterUpright(parameter schema.Parameter, trials []store.Standing) *upright {
	const mostListedNumbers = 12
	info := parameter.Info()
	a := &upright{scale: emptyScale(0, 0), key: parameter.Name, title: parameter.Name, step: info.Step}
	a.of = func(trial store.Standing) value { return setting(trial.Varied[parameter.Name]) }
	if parameter.Values != nil && (!info.Numeric() || len(parameter.Values) <= mostListedNumbers) {
		for _, listed := range parameter.Values {
			a.listed = append(a.listed, setting(listed))
		}
		if info.Numeric() {
			slices.SortFunc(a.listed, value.compare)
		}
		a.low, a.high = -0.5, float64(len(a.listed))-0.5
		return a
	}
	for _, trial := range trials {
		a.include(a.of(trial).number)
	}
	a.log = parameter.Distribution != nil && parameter.Distribution.Log && a.low > 0
	a.pad(0.03)
	return a
}

func (a *upright) place(v value) float64 {
	if a.listed != nil {
		return a.at(float64(slices.Index(a.listed, v)))
	}
	return a.at(v.number)
}

// marks returns the axis's labels, and where they stand on its scale.
func (a *upright) marks() (at []float64, labels []string) {
	if a.listed == nil {
		at = a.ticks(6, a.step)
		return at, tickLabels(at)
	}
	for i := 0; i < len(a.listed); i += 1 + (len(a.listed)-1)/mostLabels {
		at, labels = append(at, float64(i)), append(labels, a.listed[i].String())
	}
	return at, labels
}

// leastLength returns how long the axis must be, or its labels would meet.
func (a *upright) leastLength() float64 {
	at, labels := a.marks()
	lines := 1
	for _, label := range labels {
		lines = max(lines, len(tickText.Wrap(label, labelRoom)))
	}
	return float64((len(at)+1)*lines) * tickText.LineHeight()
}

func (a *upright) draw(c *svg.Canvas) {
	c.Line(a.x, a.from, a.x, a.to, 0.55)
	style := svg.Style{Anchor: "end", Lifted: true}
	at, labels := a.marks()
	for i, label := range labels {
		y := a.at(at[i])
		c.Line(a.x-4, y, a.x, y, 0.55)
		height := float64(len(style.Wrap(label, labelRoom))) * style.LineHeight()
		c.Paragraph(a.x-10, y-height/2, labelRoom, style, label)
	}
}

// brushTarget tells web/brush.js how to turn a stretch of an axis into a filter.
type brushTarget struct {
	Key    string   `json:"key"`
	Low    float64  `json:"low"`
	High   float64  `json:"high"`
	Log    bool     `json:"log"`
	Values []string `json:"values"` // as a filter names them; nil for a range
	Others string   `json:"others"` // the filter without this axis's terms
}

// drawBrush shades what the filter admits of the axis. If it is live, it adds the handle by which users change that.
func (a *upright) drawBrush(c *svg.Canvas, terms []term, live bool) {
	var own []term
	var others []string
	for _, t := range terms {
		if t.column == a.key {
			own = append(own, t)
		} else {
			others = append(others, t.source)
		}
	}
	c.Put(`<g id="axis-%s">`, a.key)
	for _, stretch := range a.admitted(own) {
		top, bottom := a.at(stretch[1]), a.at(stretch[0])
		c.Put(`<rect class="brush" x="%s" y="%s" width="14" height="%s" rx="2" `+
			`fill="%[4]s" fill-opacity=".25" stroke="%[4]s"/>`,
			a.x-7, top, max(bottom-top, 1), svg.Accent)
	}
	if live {
		target := brushTarget{Key: a.key, Low: a.low, High: a.high, Log: a.log, Others: strings.Join(others, " ")}
		for _, listed := range a.listed {
			target.Values = append(target.Values, quoteItem(listed.String()))
		}
		encoded, _ := json.Marshal(target) // its numbers are finite
		c.Put(`<rect id="handle-%s" class="handle" x="%s" y="%s" width="32" height="%s" fill="transparent" `+
			`tabindex="0" role="application" `+
			`aria-label="Filter by %s: arrows move, with Shift they resize, Escape clears" data-axis="%s"/>`,
			a.key, a.x-16, a.to, a.from-a.to, a.title, string(encoded))
	}
	c.Put("</g>")
}

// admitted returns the stretches of the scale that the axis's terms admit, and none if it has no terms.
func (a *upright) admitted(terms []term) [][2]float64 {
	if len(terms) == 0 {
		return nil
	}
	var stretches [][2]float64
	for i, listed := range a.listed {
		if !slices.ContainsFunc(terms, func(t term) bool { return !t.admits(listed) }) {
			stretches = append(stretches, [2]float64{float64(i) - 0.4, float64(i) + 0.4})
		}
	}
	if a.listed != nil || slices.ContainsFunc(terms, func(t term) bool { return !t.ranged || t.negated }) {
		return stretches
	}
	low, high := a.low, a.high
	for _, t := range terms {
		low, high = max(low, t.low), min(high, t.high)
	}
	if low > high {
		return nil
	}
	return [][2]float64{{low, high}}
}

// sample returns at most mostLines of some trials: the first half of that, and the others evenly from the rest.
func sample(trials []store.Standing) []store.Standing {
	if len(trials) <= mostLines {
		return trials
	}
	const half = mostLines / 2
	chosen := slices.Clone(trials[:half])
	for i := range half {
		chosen = append(chosen, trials[half+i*(len(trials)-half)/half])
	}
	return chosen
}

// scored returns the trials that have a score. The caller must not change the list.
func scored(trials []store.Standing) []store.Standing {
	unscored := func(t store.Standing) bool { return t.Eval.Mean == nil }
	if !slices.ContainsFunc(trials, unscored) {
		return trials
	}
	return slices.DeleteFunc(slices.Clone(trials), unscored)
}

// parallel is a figure with a line for each scored trial, through its parameters to its score.
type parallel struct {
	board    board
	filtered selection[store.Standing]
	plotted  []store.Standing // those that have curves, and so their own colours
}

// drawing returns nil if there is nothing to compare.
func (p parallel) drawing(live bool) []byte {
	all := scored(p.board.Trials)
	if len(p.board.Varied) == 0 || len(all) < 2 {
		return nil
	}
	var c svg.Canvas
	axes, width := p.layOut(&c, all)
	trace := func(path svg.Path, trial store.Standing) svg.Path {
		path = path.From(axes[0].x, axes[0].place(axes[0].of(trial)))
		for _, a := range axes[1:] {
			path = path.To(a.x, a.place(a.of(trial)))
		}
		return path
	}

	matching := scored(p.filtered.matching)
	if len(matching) < len(all) {
		var background svg.Path
		for _, trial := range sample(all) {
			background = trace(background, trial)
		}
		c.Put(`<path d="%s" fill="none" stroke="currentColor" stroke-opacity=".05"/>`, background)
	}
	drawn := sample(matching)
	others := series{Colour: "#7d8aa3"}
	c.Put(`<g class="bulk" fill="none" stroke="%s" stroke-opacity="%s">`,
		others.Colour, fmt.Sprintf("%.2f", min(0.6, 0.14+8/float64(len(drawn)+1))))
	for _, trial := range slices.Backward(drawn) {
		c.Put(`<path class="trial" d="%s"><title>trial %d: %s</title></path>`,
			trace(nil, trial), trial.Trial, score(trial.Eval.Mean))
	}
	c.Put("</g>")

	var keys []svg.Key
	key := func(name string, line series) {
		keys = append(keys, svg.Key{Text: name, Draw: func(x, y float64) { line.sample(&c, x, y) }})
	}
	used := dasher{}
	for _, trial := range scored(p.plotted) {
		line := series{Colour: colourOf(trial.Trial), Dash: used.next(colourOf(trial.Trial))}
		c.Put("<g><title>%s: %s</title>", label(p.board.Varied, trial), score(trial.Eval.Mean))
		line.stroke(&c, trace(nil, trial))
		c.Put("</g>")
		key(fmt.Sprint("trial ", trial.Trial), line)
	}
	for _, a := range axes {
		a.draw(&c)
		a.drawBrush(&c, p.filtered.terms, live)
	}
	if len(drawn) < len(matching) {
		key(
			fmt.Sprintf("the best %d of %s, and an even sample of the rest", mostLines/2, thousands(len(matching))),
			others,
		)
	} else if len(drawn) > len(p.plotted) {
		key("other trials", others)
	}
	end := c.Legend(svg.Margin, axes[0].from+20, width-2*svg.Margin, keys)
	return c.Figure(width, end+svg.Margin, "parameters against "+p.board.Metric)
}

// layOut places the axes, and draws their titles.
func (p parallel) layOut(c *svg.Canvas, trials []store.Standing) (axes []*upright, width float64) {
	for _, parameter := range p.board.Varied {
		axes = append(axes, parameterUpright(parameter, trials))
	}
	result := &upright{scale: emptyScale(0, 0), key: meanKey, title: p.board.Metric}
	result.of = func(trial store.Standing) value { return number(*trial.Eval.Mean) }
	for _, trial := range trials {
		result.include(*trial.Eval.Mean)
	}
	result.pad(0.03)
	axes = append(axes, result)

	const left, right, leastGap = labelRoom + 10 + svg.Margin, 80.0, labelRoom + 18
	width = max(svg.PageWidth, left+right+leastGap*float64(len(axes)-1))
	gap := (width - left - right) / float64(len(axes)-1)
	top, length := 0.0, 260.0
	for i, a := range axes {
		a.x = left + float64(i)*gap
		room := min(gap-8, 2*(min(a.x, width-a.x)-svg.Margin))
		top = max(top, c.Paragraph(a.x, svg.Margin, room, axisTitle, a.title)+12)
		length = max(length, a.leastLength())
	}
	for _, a := range axes {
		a.from, a.to = top+length, top
	}
	return axes, width
}
