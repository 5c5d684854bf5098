package report

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"slotwise/sim/view/svg"
	"slotwise/store"
)

var (
	tickText  = svg.Style{Anchor: "end", Faint: true}
	axisTitle = svg.Style{Anchor: "middle", Bold: true}
)

func widest(style svg.Style, texts []string) float64 {
	width := 0.0
	for _, text := range texts {
		width = max(width, style.TextWidth(text))
	}
	return width
}

// drawing returns the chart as SVG, with its axes' titles and a legend.
func (ch *chart) drawing() []byte {
	const width, top, bottom = 900.0, 14.0, 330.0
	x := scale{high: 1}
	y := scale{low: ch.Range[0], high: ch.Range[1], from: bottom, to: top, log: ch.Log}
	lines := ch.visible()
	for _, s := range lines {
		x.include(float64(slices.Max(s.Iterations)))
	}
	if ch.Zoom != nil {
		x.low, x.high = float64(ch.Zoom[0]), float64(ch.Zoom[1])
	}

	var c svg.Canvas
	title := ch.Metric
	if ch.Log {
		title += " (log scale)"
	}
	c.Put(`<g transform="rotate(-90)">`)
	titleEnd := c.Paragraph(-(top+bottom)/2, svg.Margin, bottom-top, axisTitle, title)
	c.Put("</g>")
	x.from = titleEnd + widest(tickText, ch.Labels) + 14
	x.to = width - svg.Margin - tickText.TextWidth(digits(x.high, 7))/2
	for i, tick := range ch.Ticks {
		c.Line(x.from, y.at(tick), x.to, y.at(tick), 0.1)
		c.Text(x.from-8, y.at(tick), tickText, ch.Labels[i])
	}
	end := drawBottomAxis(&c, x, bottom, 1, "iteration")

	var keys []svg.Key
	for _, s := range lines {
		keys = append(keys, svg.Key{Text: s.Label, Draw: func(x, y float64) { s.sample(&c, x, y) }})
	}
	if ch.Baseline != nil && y.low < *ch.Baseline && *ch.Baseline < y.high {
		baseline := series{Colour: "currentColor", Dash: []float64{2, 4}}
		baseline.stroke(&c, svg.Path{}.To(x.from, y.at(*ch.Baseline)).To(x.to, y.at(*ch.Baseline)))
		keys = append(keys, svg.Key{Text: "baseline", Draw: func(x, y float64) { baseline.sample(&c, x, y) }})
	}
	for _, s := range slices.Backward(lines) { // the best ends on top
		s.draw(&c, x, y)
	}
	const room = width - 2*svg.Margin
	end = c.Legend(svg.Margin, end+6, room, keys)
	if slices.ContainsFunc(lines, series.hasBand) {
		const note = "A line is the mean over seeds, in a band from the lowest to the highest."
		end = c.Paragraph(svg.Margin, end+4, room, svg.Style{Faint: true}, note)
	}
	return c.Figure(width, end+svg.Margin, ch.Metric+" by iteration")
}

// drawBottomAxis draws a level axis with its ticks, which are at least a step apart, and returns where its title ends.
func drawBottomAxis(c *svg.Canvas, x scale, y, step float64, title string) (end float64) {
	c.Line(x.from, y, x.to, y, 0.4)
	ticks := x.ticks(int((x.to-x.from)/90), step)
	for i, label := range tickLabels(ticks) {
		c.Line(x.at(ticks[i]), y, x.at(ticks[i]), y+4, 0.4)
		c.Text(x.at(ticks[i]), y+15, svg.Style{Anchor: "middle", Faint: true}, label)
	}
	return c.Paragraph((x.from+x.to)/2, y+26, x.to-x.from, axisTitle, title)
}

func (s series) hasBand() bool { return !slices.Equal(s.Least, s.Most) }

func (s series) stroke(c *svg.Canvas, line svg.Path) {
	c.Put(`<path d="%s" fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round"`, line, s.Colour)
	if len(s.Dash) > 0 {
		c.Put(` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(s.Dash), "[]"))
	}
	c.Put("/>")
}

func (s series) sample(c *svg.Canvas, x, y float64) {
	s.stroke(c, svg.Path{}.To(x, y).To(x+svg.KeyWidth, y))
}

// Sample returns a stretch of the line, for a page's legend.
func (s series) Sample() template.HTML {
	var c svg.Canvas
	s.sample(&c, 0, 5)
	return template.HTML(c.Figure(svg.KeyWidth, 10, "the line of "+s.Name))
}

func (s series) draw(c *svg.Canvas, x, y scale) {
	var line, band svg.Path
	for i, iteration := range s.Iterations {
		line = line.To(x.at(float64(iteration)), y.at(s.Mean[i]))
		band = band.To(x.at(float64(iteration)), y.at(s.Most[i]))
	}
	for i, iteration := range slices.Backward(s.Iterations) {
		band = band.To(x.at(float64(iteration)), y.at(s.Least[i]))
	}
	c.Put(`<g class="series"><title>%s</title>`, s.Label)
	if s.hasBand() {
		c.Put(`<path class="band" d="%sZ" fill="%s" fill-opacity=".13"/>`, band, s.Colour)
	}
	s.stroke(c, line)
	last := len(s.Iterations) - 1
	c.Put(
		`<circle cx="%s" cy="%s" r="3" fill="%s"/></g>`,
		x.at(float64(s.Iterations[last])),
		y.at(s.Mean[last]),
		s.Colour,
	)
}

const intervalWidth, intervalHeight = 110.0, 14.0

// intervalScale returns a scale that holds all of some estimates, for intervalFigure.
func intervalScale(estimates []store.Estimate) scale {
	x := emptyScale(4, intervalWidth-4)
	for _, estimate := range estimates {
		for _, value := range []*float64{estimate.Mean, estimate.Low, estimate.High} {
			if value != nil {
				x.include(*value)
			}
		}
	}
	return x
}

// intervalFigure draws a mean and its interval, small enough for a table's row.
func intervalFigure(x scale, estimate store.Estimate, colour string) template.HTML {
	if estimate.Mean == nil {
		return ""
	}
	const middle = intervalHeight / 2
	var c svg.Canvas
	c.Line(0, middle, intervalWidth, middle, 0.1)
	if estimate.Low != nil {
		c.Put(`<line x1="%[1]s" x2="%[2]s" y1="%[3]s" y2="%[3]s" `+
			`stroke="%[4]s" stroke-opacity=".45" stroke-width="6"/>`,
			x.at(*estimate.Low), x.at(*estimate.High), middle, colour)
	}
	c.Put(`<circle cx="%s" cy="%s" r="3.5" fill="%s"/>`, x.at(*estimate.Mean), middle, colour)
	return template.HTML(c.Figure(intervalWidth, intervalHeight, "mean and interval"))
}
