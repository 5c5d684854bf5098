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

// chartView is how the address asks for charts to be drawn.
type chartView struct {
	Log  bool      `json:"log"`
	Zoom []float64 `json:"zoom"` // the first and last iteration; nil for all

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
			view.Zoom, view.Reset = []float64{first, last}, r.with("zoom")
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
		first, last = int(v.Zoom[0]), int(math.Ceil(v.Zoom[1]))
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

	ID       string        `json:"-"`
	Download string        `json:"-"`
	SVG      template.HTML `json:"-"` // in a report
}

// dashes tell apart lines of one colour.
var dashes = [][]float64{{}, {8, 4}, {2, 3}, {10, 3, 2, 3}}

// newChart returns nil if no series has a point.
func newChart(r *request, name string, above caption, view chartView, metric string, all []series) *chart {
	c := &chart{chartView: view, Metric: metric, ID: "chart-" + name}
	used := map[string]int{}
	for _, s := range all {
		if len(s.Iterations) > 0 {
			s.Dash = dashes[used[s.Colour]%len(dashes)]
			used[s.Colour]++
			c.Series = append(c.Series, s)
		}
	}
	if len(c.Series) == 0 {
		return nil
	}
	if metric == "speedup" {
		c.Baseline = new(1.0)
	}
	c.Download = offerFigure(r, name, above, c.drawing)
	if r.static {
		c.SVG = template.HTML(c.drawing())
	}
	return c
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
