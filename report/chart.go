package report

import (
	"context"
	"fmt"
	"html/template"
	"math"
	"slices"

	"slotwise/store"
)

// mostCurves bounds the trials in one chart.
const mostCurves = 48

// series is one line of a chart, with a band where its seeds differ. web/chart.js reads it as JSON.
type series struct {
	Name   string    `json:"name"` // short, for beside a value
	Label  string    `json:"-"`
	Link   string    `json:"-"`
	Colour string    `json:"colour"`
	Dash   []float64 `json:"dash"`

	Iterations []int     `json:"iterations"`
	Mean       []float64 `json:"mean"`
	Least      []float64 `json:"least"`
	Most       []float64 `json:"most"`
}

func (s *series) add(point store.CurvePoint) {
	s.Iterations = append(s.Iterations, point.Iteration)
	s.Mean = append(s.Mean, point.Mean)
	s.Least = append(s.Least, point.Least)
	s.Most = append(s.Most, point.Most)
}

// at returns the line's point at an iteration between its first and its last.
func (s *series) at(iteration int) store.CurvePoint {
	next, exact := slices.BinarySearch(s.Iterations, iteration)
	between := func(values []float64) float64 {
		if exact {
			return values[next]
		}
		share := float64(iteration-s.Iterations[next-1]) / float64(s.Iterations[next]-s.Iterations[next-1])
		return values[next-1] + share*(values[next]-values[next-1])
	}
	return store.CurvePoint{Iteration: iteration, Mean: between(s.Mean), Least: between(s.Least), Most: between(s.Most)}
}

// chartView is how the address asks for charts to be drawn.
type chartView struct {
	Log  bool  `json:"log"`
	Zoom []int `json:"zoom"` // the first and last iteration; nil for all

	Scales []link `json:"-"`
	Reset  string `json:"-"` // the link that undoes the zoom
}

func readChartView(r *request) chartView {
	var view chartView
	switch r.text("scale") {
	case "log":
		view.Log = true
	case "", "linear":
	default:
		r.refuse("scale", "a scale is linear or log")
	}
	if zoom := r.text("zoom"); zoom != "" {
		first, last, ok := parseRange(zoom)
		if !ok || first < 0 || last-first < 1 || last > math.MaxInt32/2 {
			r.refuse("zoom", "a zoom is a range of iterations, such as 10..50")
		} else {
			view.Zoom, view.Reset = []int{int(first), int(math.Ceil(last))}, r.with("zoom")
		}
	}
	view.Scales = []link{{"linear", r.with("scale"), !view.Log}, {"log", r.with("scale", "log"), view.Log}}
	return view
}

// curves reads the points that the view needs of some runs.
func (v chartView) curves(ctx context.Context, reader *store.Reader, runs []store.RunSummary, metric string) (
	[]store.CurvePoint, error,
) {
	first, last := 0, math.MaxInt32/2
	if v.Zoom != nil {
		first, last = v.Zoom[0], v.Zoom[1]
	}
	points, err := reader.Curves(ctx, runIDs(runs), metric, first, last)
	if v.Log {
		points = slices.DeleteFunc(points, func(point store.CurvePoint) bool { return point.Least <= 0 })
	}
	return points, err
}

// chart is a metric against iterations. A page's script draws it, and drawing gives it for a report or a file.
type chart struct {
	chartView
	Metric   string   `json:"metric"`
	Baseline *float64 `json:"baseline"`
	Series   []series `json:"series"`

	// The upright axis.
	Range  [2]float64 `json:"range"`
	Ticks  []float64  `json:"ticks"`
	Labels []string   `json:"labels"`

	ID       string        `json:"-"`
	Download string        `json:"-"`
	SVG      template.HTML `json:"-"` // in a report
}

// dashes tell apart lines of one colour.
var dashes = [][]float64{{}, {8, 4}, {2, 3}, {10, 3, 2, 3}}

// dasher gives each line a dash that no earlier one of its colour has, while those last.
type dasher map[string]int

func (used dasher) next(colour string) []float64 {
	used[colour]++
	return dashes[(used[colour]-1)%len(dashes)]
}

// newChart returns nil if no series has a point.
func newChart(r *request, name string, above caption, view chartView, metric string, all []series) *chart {
	c := &chart{chartView: view, Metric: metric, ID: "chart-" + name}
	used := dasher{}
	for _, s := range all {
		if len(s.Iterations) > 0 {
			s.Dash = used.next(s.Colour)
			c.Series = append(c.Series, s)
		}
	}
	if len(c.Series) == 0 {
		return nil
	}
	c.chooseAxis()
	if metric == "speedup" {
		c.Baseline = new(1.0)
	}
	c.Download = offerFigure(r, name, above, c.drawing)
	if r.static {
		c.SVG = template.HTML(c.drawing())
	}
	return c
}

func (c *chart) chooseAxis() {
	y := emptyScale(0, 0)
	y.log = c.Log
	for _, s := range c.visible() {
		y.include(slices.Min(s.Least))
		y.include(slices.Max(s.Most))
	}
	if y.low > y.high { // the zoom holds no point
		y.include(1)
	}
	y.pad(0.06)
	c.Range, c.Ticks = [2]float64{y.low, y.high}, y.ticks(8, 0)
	c.Labels = tickLabels(c.Ticks)
}

// visible returns the parts of the lines that lie within the zoom.
func (c *chart) visible() []series {
	if c.Zoom == nil {
		return c.Series
	}
	var lines []series
	for _, whole := range c.Series {
		first := max(c.Zoom[0], whole.Iterations[0])
		last := min(c.Zoom[1], slices.Max(whole.Iterations))
		if first > last {
			continue
		}
		part := series{Label: whole.Label, Colour: whole.Colour, Dash: whole.Dash}
		part.add(whole.at(first))
		for _, iteration := range whole.Iterations {
			if first < iteration && iteration < last {
				part.add(whole.at(iteration))
			}
		}
		part.add(whole.at(last))
		lines = append(lines, part)
	}
	return lines
}

// trialSeries returns a trial's line, out of the points of several.
func trialSeries(sweep string, b board, trial store.Standing, points []store.CurvePoint) series {
	s := series{
		Name:   fmt.Sprint("trial ", trial.Trial),
		Label:  label(b.Varied, trial),
		Link:   trialLink(sweep, trial.Trial),
		Colour: colourOf(trial.Trial),
	}
	for _, point := range points {
		if point.Trial == trial.Trial {
			s.add(point)
		}
	}
	return s
}

// plottable leaves out the runs that would cut their trial's curve short: those that have not begun, and those that
// failed, unless their trial has no others.
func plottable(runs []store.RunSummary) []store.RunSummary {
	healthy := map[int]bool{}
	for _, run := range runs {
		healthy[run.Trial] = healthy[run.Trial] || run.State != "failed" && run.Iteration > 0
	}
	return slices.DeleteFunc(slices.Clone(runs), func(run store.RunSummary) bool {
		return run.Iteration == 0 || run.State == "failed" && healthy[run.Trial]
	})
}

func runIDs(runs []store.RunSummary) []int64 {
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	return ids
}

// metricLinks returns a link to this view for each metric.
func metricLinks(r *request, names []string, current string) []link {
	links := make([]link, len(names))
	for i, name := range names {
		links[i] = link{name, r.with("metric", name), name == current}
	}
	return links
}
