package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"

	"slotwise/schema"
	"slotwise/store"
)

// mostLines bounds a parallel-coordinates figure. Half go to the best trials, and half to an even sample of the rest.
const mostLines = 400

// coordinateAxis is one upright of the figure.
type coordinateAxis struct {
	scale
	name   string
	values []any // those listed in the sweep file, which are spaced evenly; nil for a range
	step   float64
}

func newCoordinateAxis(parameter schema.Parameter, trials []store.Standing, from, to float64) coordinateAxis {
	const mostListed = 12
	a := coordinateAxis{scale: emptyScale(from, to), name: parameter.Name, values: parameter.Values, step: parameter.Info().Step}
	numeric := parameter.Info().Numeric()
	if a.values != nil && (!numeric || len(a.values) <= mostListed) {
		if numeric {
			a.values = slices.SortedFunc(slices.Values(a.values), func(a, b any) int { return int(math.Copysign(1, a.(float64)-b.(float64))) })
		}
		a.low, a.high = -0.25, float64(len(a.values))-0.75
		return a
	}
	a.values = nil
	for _, trial := range trials {
		value, _ := trial.Varied[a.name].(float64)
		a.include(value)
	}
	a.log = parameter.Distribution != nil && parameter.Distribution.Log && a.low > 0
	return a
}

func (a coordinateAxis) place(value any) float64 {
	if a.values != nil {
		return a.at(float64(slices.Index(a.values, value)))
	}
	number, _ := value.(float64)
	return a.at(number)
}

func (a coordinateAxis) draw(c *canvas, x float64, room int) {
	c.line(x, a.from, x, a.to, ".55")
	c.heading(x, a.to-16, "middle", shorten(a.name, room))
	mark := func(y float64, text string) {
		c.line(x-4, y, x, y, ".55")
		// The page gives this class an outline in its own background, which lifts the text off the lines.
		c.put(`<text class="lifted" x="%v" y="%v" text-anchor="end">%v</text>`, x-7, y+4, shorten(text, min(room, 14)))
	}
	if a.values == nil {
		for _, tick := range a.ticks(6, a.step) {
			mark(a.at(tick), tickLabel(tick))
		}
	}
	for i := 0; i < len(a.values); i += 1 + len(a.values)/16 {
		mark(a.at(float64(i)), schema.FormatValue(a.values[i]))
	}
}

// parallelFigure draws a line for each scored trial, through its parameters to its score.
func parallelFigure(metric string, b board) template.HTML {
	trials := slices.DeleteFunc(slices.Clone(b.Trials), func(t store.Standing) bool { return t.Eval.Mean == nil })
	if len(b.Varied) == 0 || len(trials) < 2 {
		return ""
	}
	const left, right, top, bottom, height = 110.0, 70.0, 40.0, 300.0, 338.0
	var axes []coordinateAxis
	for _, parameter := range b.Varied {
		axes = append(axes, newCoordinateAxis(parameter, trials, bottom, top))
	}
	result := coordinateAxis{scale: emptyScale(bottom, top), name: metric}
	for _, trial := range trials {
		result.include(*trial.Eval.Mean)
	}
	result.pad(0.03)
	width := max(figureWidth, left+right+110*float64(len(axes)))
	gap := (width - left - right) / float64(len(axes))

	var drawn []int
	for i := 0; i < len(trials); i++ {
		if drawn = append(drawn, i); i >= mostLines/2 {
			i += (len(trials) - mostLines/2 - 1) / (mostLines / 2)
		}
	}
	c := newCanvas(width, height, "parameters against "+metric)
	faint := fmt.Sprintf("%.2f", min(0.6, 0.1+8/float64(len(drawn))))
	for _, i := range slices.Backward(drawn) {
		trial := trials[i]
		var line path
		for j, axis := range axes {
			line = line.to(left+float64(j)*gap, axis.place(trial.Varied[axis.name]))
		}
		line = line.to(width-right, result.at(*trial.Eval.Mean))
		colour, opacity, thickness := colourOf(i), faint, 1.0
		if i < plotted {
			opacity, thickness = ".95", 2.2
		}
		c.put(`<path class="trial" d="%s" fill="none" stroke="%v" stroke-opacity="%v" stroke-width="%v" stroke-linejoin="round"><title>%v: %v</title></path>`,
			line, colour, opacity, thickness, label(b.Varied, trial), score(trial.Eval.Mean))
	}
	for j, axis := range append(axes, result) {
		axis.draw(c, left+float64(j)*gap, int(gap/7))
	}
	note := "Each line is a configuration. The leaders have the colours of their curves."
	if len(drawn) < len(trials) {
		note += fmt.Sprintf(" Shown: the best %d of %s, and an even sample of the rest.", mostLines/2, thousands(len(trials)))
	}
	c.text(width/2, height-8, "middle", note)
	return c.done()
}
