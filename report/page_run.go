package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"slotwise/schema"
	"slotwise/store"
)

// runPage shows one run, or all the runs of one trial.
type runPage struct {
	chartView
	Sweep          *store.SweepSummary
	Trial          int
	Task, Settings string
	Failed         []store.RunSummary
	Charts         []*chart
	Parameters     parameterList

	RunTable *tableView // of a trial

	Run        *store.RunSummary // nil for a trial
	State      string
	Scored     *store.ScoredRegions
	Regions    *tableView
	Provenance []store.Ingredient
}

func (d *Dashboard) trial(ctx context.Context, r *request) (*page, error) {
	sweep, err := d.snapshot(ctx, r, r.text("sweep"))
	if err != nil {
		return nil, err
	}
	back := link{Text: "The trials of " + sweep.Name, URL: sweepLink(sweep.Name)}
	number := r.count("trial")
	if r.text("trial") == "" {
		return nil, notFound("The address names no trial.", back)
	}
	if r.mistake != nil {
		r.mistake.Ways = []link{back}
	}
	runs, err := d.Reader.Runs(ctx, sweep.ID, []int{min(number, schema.MaxTrials)}, 0, schema.MaxSeeds)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		message := fmt.Sprintf("There is no trial %d: %s has %s, numbered from 0.",
			number, sweep.Name, counted(configurations(sweep.SweepSummary), "trial"))
		return nil, notFound(message, back)
	}
	title := fmt.Sprint("Trial ", number)
	content, err := d.newRunPage(ctx, r, title, sweep.SweepSummary, runs)
	if err != nil {
		return nil, err
	}
	rows := make([]store.RunRow, len(runs))
	for i := range runs {
		rows[i] = runs[i].Row()
	}
	content.RunTable = runTable(r, sweep.SweepSummary, nil).of(r, rows)
	return &page{
		template: "run",
		subject:  fmt.Sprint(sweep.Name, "-trial-", number),
		Title:    title,
		Content:  content,
	}, nil
}

// findRun returns the run that an argument names.
func (d *Dashboard) findRun(ctx context.Context, r *request, key string) (*store.RunSummary, error) {
	newest := link{Text: "The runs of the newest sweep", URL: "runs"}
	if r.text(key) == "" {
		return nil, notFound("The address names no run.", newest)
	}
	id := r.count(key)
	if r.mistake != nil {
		r.mistake.Ways = []link{newest}
	}
	run, err := d.Reader.Run(ctx, int64(id))
	if errors.Is(err, store.ErrNoResult) {
		return nil, notFound(fmt.Sprintf("There is no run %d. If there was, its sweep has been deleted.", id), newest)
	}
	return run, err
}

func (d *Dashboard) run(ctx context.Context, r *request) (*page, error) {
	run, err := d.findRun(ctx, r, "id")
	if err != nil {
		return nil, err
	}
	sweep, err := d.snapshot(ctx, r, run.Sweep)
	if err != nil {
		return nil, err
	}
	title := fmt.Sprint("Run ", run.ID)
	content, err := d.newRunPage(ctx, r, title, sweep.SweepSummary, []store.RunSummary{*run})
	if err != nil {
		return nil, err
	}
	content.Run, content.State = run, shownState(sweep.SweepSummary, run.State)
	content.Provenance = runProvenance(run)
	content.Scored, err = d.Reader.BestEvaluation(ctx, run.ID)
	if err != nil && !errors.Is(err, store.ErrNoResult) {
		return nil, err
	}
	baseline := schema.TaskNamed(taskOf(run)).Baseline
	if content.Scored != nil { // an earlier release may have had another
		baseline = content.Scored.Baseline
	}
	content.Regions = unlessEmpty(r, regionTable(run, baseline), regionRows(content.Scored))
	return &page{template: "run", subject: fmt.Sprint(sweep.Name, "-run-", run.ID), Title: title, Content: content}, nil
}

func runProvenance(run *store.RunSummary) []store.Ingredient {
	rows := []store.Ingredient{{Role: "slotwise", Name: run.Version}}
	if run.Model != "" {
		rows = append(rows, store.Ingredient{Role: "latest weights", Hash: run.Model})
	}
	for _, role := range slices.Sorted(maps.Keys(run.Inputs)) {
		rows = append(
			rows,
			store.Ingredient{Role: role, Name: setting(run.Params[role]).String(), Hash: run.Inputs[role]},
		)
	}
	return rows
}

func (d *Dashboard) newRunPage(
	ctx context.Context, r *request, title string, sweep *store.SweepSummary, runs []store.RunSummary,
) (*runPage, error) {
	params := runs[0].Params
	content := &runPage{
		chartView: readChartView(r),
		Sweep:     sweep,
		Trial:     runs[0].Trial,
		Task:      taskOf(&runs[0]),
		Settings:  describeSettings(sweep.Definition.Varied(), params),
	}
	content.Parameters = listParameters(r, &sweep.Definition, []string{content.Task}, func(name string) string {
		return setting(params[name]).String()
	})
	var healthy []store.RunSummary
	for _, run := range runs {
		if run.State == "failed" {
			content.Failed = append(content.Failed, run)
		} else if run.Iteration > 0 {
			healthy = append(healthy, run)
		}
	}
	// A seed that failed has a line of its own, since it would cut the mean short.
	content.Failed = content.Failed[:min(len(content.Failed), plotted)]
	byMetric := map[string][]series{}
	addLines := func(name string, runs []store.RunSummary) error {
		points, err := content.curves(ctx, d.Reader, runs, "")
		for i, point := range points {
			if i == 0 || point.Metric != points[i-1].Metric {
				line := series{Name: name, Label: name, Colour: colourOf(content.Trial)}
				byMetric[point.Metric] = append(byMetric[point.Metric], line)
			}
			lines := byMetric[point.Metric]
			lines[len(lines)-1].add(point)
		}
		return err
	}
	name := "mean of " + counted(len(healthy), "seed")
	if len(healthy) == 1 {
		name = fmt.Sprint("seed ", healthy[0].Seed)
	}
	err := addLines(name, healthy)
	for _, run := range content.Failed {
		err = errors.Join(err, addLines(fmt.Sprintf("seed %d, which failed", run.Seed), []store.RunSummary{run}))
	}
	content.addCharts(r, title, byMetric, params)
	return content, err
}

// addCharts adds one for each metric, the sweep's own first.
func (p *runPage) addCharts(r *request, title string, byMetric map[string][]series, params map[string]any) {
	metrics := slices.Sorted(maps.Keys(byMetric))
	if i := slices.Index(metrics, p.Sweep.Definition.Metric.Name); i > 0 {
		metrics = slices.Concat(metrics[i:i+1], metrics[:i], metrics[i+1:])
	}
	for _, metric := range metrics {
		above := caption{
			title:    fmt.Sprintf("%s: %s by iteration", p.Sweep.Name, metric),
			subtitle: fmt.Sprintf("%s, task %s, machine %s. %s", title, params["task"], params["machine"], p.Settings),
		}
		p.Charts = append(p.Charts, newChart(r, metric, above, p.chartView, metric, byMetric[metric]))
	}
}

type regionRow struct {
	index                   int
	name                    string
	cycles, baseline, bound float64
}

func (row regionRow) saved() float64 { return row.baseline - row.cycles }

// knownBound returns nil where the task gives none, which it stores as 0.
func (row regionRow) knownBound() *float64 {
	if row.bound == 0 {
		return nil
	}
	return &row.bound
}

// regionRows lists an evaluation's regions, from the policy's greatest gain to its greatest loss. It takes nil too.
func regionRows(scored *store.ScoredRegions) []regionRow {
	if scored == nil {
		return nil
	}
	rows := make([]regionRow, len(scored.Regions))
	for i, name := range scored.Regions {
		rows[i] = regionRow{i, name, scored.Cycles[i], scored.HeuristicCycles[i], scored.LowerBounds[i]}
	}
	slices.SortStableFunc(rows, func(a, b regionRow) int { return cmp.Compare(b.saved(), a.saved()) })
	return rows
}

func regionTable(run *store.RunSummary, baseline string) *dataTable[regionRow] {
	cycles := func(key, title string, of func(regionRow) float64) column[regionRow] {
		return numberColumn(key, title, of).shownAs(func(row regionRow) cell {
			if of(row) < 0 {
				return cell{Text: digits(of(row), 6), Class: "error"}
			}
			return cell{Text: digits(of(row), 6)}
		})
	}
	about := schema.TaskNamed(taskOf(run))
	name := textColumn("region", "Name", func(row regionRow) string { return row.name })
	if drawable(run) {
		name = name.linkedTo(
			func(row regionRow) string { return fmt.Sprintf("schedule?run=%d&region=%d", run.ID, row.index) },
		)
	}
	return &dataTable[regionRow]{
		id: "regions", noun: about.Item,
		key: func(row regionRow) string { return fmt.Sprint(row.index) },
		columns: []column[regionRow]{
			name.wide(),
			cycles("cycles", "Policy", func(row regionRow) float64 { return row.cycles }),
			cycles("heuristic_cycles", "Baseline: "+baseline, func(row regionRow) float64 { return row.baseline }),
			cycles("saved", "Cycles saved", regionRow.saved),
			scoreColumn("lower_bound", "Lower bound", regionRow.knownBound).shownAs(func(row regionRow) cell {
				if row.knownBound() == nil {
					return cell{}
				}
				return cell{Text: digits(row.bound, 6)}
			}),
		},
	}
}
