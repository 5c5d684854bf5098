package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"slotwise/schema"
	"slotwise/store"
)

// mostCompared bounds the sweeps side by side, so that each has a colour of its own.
const mostCompared = 12

// contender is the leader of one of a sweep's boards.
type contender struct {
	sweep  *snapshot
	board  board
	leader store.Standing
	runs   []store.RunSummary
	colour string
}

type comparePage struct {
	Table   *tableView
	Warning string // if the scores do not mean the same
	Curves  curveSection
}

func (d *Dashboard) compare(ctx context.Context, r *request) (*page, error) {
	names := r.texts("sweep")
	if len(names) == 0 || len(names) > mostCompared {
		return nil, notFound(
			fmt.Sprintf("Choose up to %d sweeps to compare, with the boxes on the overview.", mostCompared),
		)
	}
	var all []contender
	for i, name := range names {
		if slices.Index(names, name) < i {
			continue
		}
		found, err := d.contenders(ctx, r, name, palette[i])
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		return nil, notFound("These sweeps have no trials yet.")
	}
	content := comparePage{Table: contenderTable(r, all).of(r, all), Warning: unlikeness(all)}
	var err error
	content.Curves, err = d.contenderCurves(ctx, r, all)
	return &page{template: "compare", subject: "comparison", Title: "Sweeps side by side", Content: content}, err
}

func (d *Dashboard) contenders(ctx context.Context, r *request, name, colour string) ([]contender, error) {
	sweep, err := d.snapshot(ctx, r, name)
	if err != nil {
		return nil, err
	}
	boards, err := sweep.boards(ctx)
	if err != nil {
		return nil, err
	}
	var all []contender
	for _, b := range boards {
		runs, err := d.Reader.Runs(ctx, sweep.ID, []int{b.Trials[0].Trial}, 0, schema.MaxSeeds)
		if err != nil {
			return nil, err
		}
		if len(runs) > 0 { // unless the sweep has just been deleted
			all = append(all, contender{sweep, b, b.Trials[0], runs, colour})
		}
	}
	return all, nil
}

// unlikeness says in what the contenders' scores differ in meaning, going by the content of their inputs.
func unlikeness(all []contender) string {
	var differences []string
	for _, aspect := range []struct {
		name string
		of   func(contender) string
	}{
		{"metric", func(c contender) string { return c.board.Metric }},
		{"task", func(c contender) string { return c.leader.Task }},
		{"machine", func(c contender) string { return c.runs[0].Inputs["machine"] }},
		{"regions", func(c contender) string { return c.runs[0].Inputs["eval"] }},
	} {
		if slices.ContainsFunc(all, func(c contender) bool { return aspect.of(c) != aspect.of(all[0]) }) {
			differences = append(differences, aspect.name)
		}
	}
	if len(differences) == 0 {
		return ""
	}
	return "These scores are not like for like: they differ in " + strings.Join(differences, " and in ") + "."
}

// contenderTable has a column for each parameter in which the leaders differ.
func contenderTable(r *request, all []contender) *dataTable[contender] {
	var estimates []store.Estimate
	for _, c := range all {
		estimates = append(estimates, c.leader.Eval)
	}
	bars := intervalScale(estimates)
	table := &dataTable[contender]{id: "leaders", noun: "leader"}
	table.key = func(c contender) string { return fmt.Sprint(c.sweep.ID, "-", c.leader.Board) }
	table.columns = []column[contender]{
		textColumn("sweep", "Sweep", func(c contender) string { return c.sweep.Name }).
			linkedTo(func(c contender) string { return sweepLink(c.sweep.Name) }),
		stateColumn(func(c contender) string { return shownState(c.sweep.SweepSummary, c.sweep.State) }),
		numberColumn("trial", "Best trial", func(c contender) int { return c.leader.Trial }).
			linkedTo(func(c contender) string { return trialLink(c.sweep.Name, c.leader.Trial) }),
		textColumn("metric", "Metric", func(c contender) string { return c.board.Metric }),
		scoreColumn(meanKey, "Mean", func(c contender) *float64 { return c.leader.Eval.Mean }),
		{title: "95% interval", show: func(c contender) cell {
			return cell{
				Figure: intervalFigure(bars, c.leader.Eval, c.colour),
				Text:   interval(c.leader.Eval),
				Class:  "interval",
			}
		}},
		scoreColumn("ci_low", "", func(c contender) *float64 { return c.leader.Eval.Low }),
		scoreColumn("ci_high", "", func(c contender) *float64 { return c.leader.Eval.High }),
		scoreColumn("test_mean", "Test", func(c contender) *float64 { return c.leader.Test.Mean }),
		numberColumn("seeds", "Seeds", func(c contender) int { return c.leader.Seeds }),
		numberColumn("trials", "Trials", func(c contender) int { return len(c.board.Trials) }),
		computeColumn(func(c contender) float64 { return c.sweep.Seconds }),
	}
	params := func(c contender) map[string]any { return c.runs[0].Params }
	var differing []schema.Parameter
	for _, info := range schema.ParamInfos() {
		if slices.ContainsFunc(
			all,
			func(c contender) bool { return params(c)[info.Name] != params(all[0])[info.Name] },
		) {
			differing = append(differing, schema.Parameter{Name: info.Name})
		}
	}
	table.columns = append(table.columns, parameterColumns(r, differing, params)...)
	return table
}

func (d *Dashboard) contenderCurves(ctx context.Context, r *request, all []contender) (curveSection, error) {
	section := curveSection{chartView: readChartView(r), Metric: cmp.Or(r.text("metric"), all[0].board.Metric)}
	var lines []series
	var runs []store.RunSummary
	var sweeps []string
	for _, c := range all[:min(len(all), mostCurves)] {
		own := plottable(c.runs)
		points, err := section.curves(ctx, d.Reader, own, section.Metric)
		if err != nil {
			return section, err
		}
		line := trialSeries(c.sweep.Name, c.board, c.leader, points)
		line.Label = fmt.Sprintf("%s, %s (%s)", c.sweep.Name, line.Name, c.board.Heading())
		line.Name, line.Colour = c.sweep.Name+", "+line.Name, c.colour
		lines, runs, sweeps = append(lines, line), append(runs, own...), append(sweeps, c.sweep.Name)
	}
	names, err := d.Reader.MetricNames(ctx, runIDs(runs))
	section.Meaning = meaning(all[0].leader.Task, section.Metric)
	section.Metrics = metricLinks(r, names, section.Metric)
	above := caption{section.Metric + " by iteration", "The leaders of " + strings.Join(slices.Compact(sweeps), ", ")}
	section.Chart = newChart(r, "curves", above, section.chartView, section.Metric, lines)
	return section, err
}
