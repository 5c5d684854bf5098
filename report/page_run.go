package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"slices"

	"slotwise/schema"
	"slotwise/store"
)

// runPage shows one run, or all the runs of one trial.
type runPage struct {
	frame
	Sweep      *store.SweepSummary
	Label      string
	RunRows    []store.RunSummary
	Run        *store.RunSummary // nil for a trial
	Figures    []metricFigure
	Parameters []parameterRow

	Scored      *store.ScoredRegions
	Regions     []regionRow
	RegionPager pager
	Orders      []link
}

type metricFigure struct {
	Metric string
	Figure template.HTML
}

type regionRow struct {
	index                               int
	Name, URL                           string
	Cycles, Heuristic, Bound, Advantage float64
}

func trial(ctx context.Context, reader *store.Reader, r request) (any, error) {
	sweep, err := reader.Sweep(ctx, r.Get("sweep"))
	if err != nil {
		return nil, err
	}
	number := min(r.number("trial"), schema.MaxTrials)
	runs, err := reader.Runs(ctx, sweep.ID, []int{number}, 0, schema.MaxSeeds)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("trial %d %w", number, store.ErrNoResult)
	}
	return newRunPage(ctx, reader, fmt.Sprint("Trial ", number), sweep, runs, plottable(runs))
}

func run(ctx context.Context, reader *store.Reader, r request) (any, error) {
	run, err := reader.Run(ctx, int64(r.number("id")))
	if err != nil {
		return nil, err
	}
	sweep, err := reader.Sweep(ctx, run.Sweep)
	if err != nil {
		return nil, err
	}
	runs := []store.RunSummary{*run}
	page, err := newRunPage(ctx, reader, fmt.Sprint("Run ", run.ID), sweep, runs, runs)
	if err != nil {
		return nil, err
	}
	page.Run = run
	if page.Scored, err = reader.BestEvaluation(ctx, run.ID); errors.Is(err, store.ErrNoResult) {
		return page, nil
	} else if err != nil {
		return nil, err
	}
	regions, losses := regionRows(run, page.Scored), r.Get("order") == "losses"
	if losses {
		slices.Reverse(regions)
	}
	page.Regions, page.RegionPager = pageOf(r, "regions", regions, pageRows)
	page.Orders = []link{
		{"gains first", fmt.Sprintf("run?id=%d#regions", run.ID), !losses},
		{"losses first", fmt.Sprintf("run?id=%d&order=losses#regions", run.ID), losses},
	}
	return page, nil
}

func newRunPage(ctx context.Context, reader *store.Reader, title string, sweep *store.SweepSummary, runs, plotted []store.RunSummary) (*runPage, error) {
	params := runs[0].Params
	page := &runPage{
		frame: frame{Title: title, Live: slices.ContainsFunc(runs, func(run store.RunSummary) bool { return run.State == "running" || run.State == "pending" })},
		Sweep: sweep, RunRows: runs,
		Label: label(sweep.Definition.Varied(), store.Standing{Trial: runs[0].Trial, Varied: params}),
		Parameters: parameterRows(&sweep.Definition, func(name string) string {
			return schema.FormatValue(cmp.Or(params[name], any("")))
		}),
	}
	points, err := reader.Curves(ctx, runIDs(plotted), "")
	for len(points) > 0 {
		metric, count := points[0].Metric, 1
		for count < len(points) && points[count].Metric == metric {
			count++
		}
		at := len(page.Figures)
		if metric == sweep.Definition.Metric.Name {
			at = 0
		}
		page.Figures = slices.Insert(page.Figures, at, metricFigure{metric, curvesFigure(metric, []series{{"", palette[0], points[:count]}}, 350, 200)})
		points = points[count:]
	}
	return page, err
}

// regionRows lists an evaluation's regions, from the policy's greatest gain to its greatest loss.
func regionRows(run *store.RunSummary, scored *store.ScoredRegions) []regionRow {
	rows := make([]regionRow, len(scored.Regions))
	for i, name := range scored.Regions {
		rows[i] = regionRow{i, name, "", scored.Cycles[i], scored.HeuristicCycles[i], scored.LowerBounds[i], scored.HeuristicCycles[i] - scored.Cycles[i]}
		if drawable(run) {
			rows[i].URL = fmt.Sprintf("schedule?run=%d&region=%d", run.ID, i)
		}
	}
	slices.SortStableFunc(rows, func(a, b regionRow) int { return cmp.Compare(b.Advantage, a.Advantage) })
	return rows
}

type schedulePage struct {
	frame
	Run *store.RunSummary
	*comparison
}

func schedule(ctx context.Context, reader *store.Reader, r request) (any, error) {
	run, err := reader.Run(ctx, int64(r.number("run")))
	if err != nil {
		return nil, err
	}
	index := r.number("region")
	scored, err := reader.BestEvaluation(ctx, run.ID)
	if errors.Is(err, store.ErrNoResult) || err == nil && (index >= len(scored.Regions) || !drawable(run)) {
		return nil, fmt.Errorf("schedule of region %d %w", index, store.ErrNoResult)
	} else if err != nil {
		return nil, err
	}
	both, err := compare(ctx, reader, run, scored, index)
	return schedulePage{frame{Title: scored.Regions[index]}, run, both}, err
}
