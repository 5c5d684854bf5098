package report

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"slotwise/schema"
	"slotwise/store"
)

const (
	boardRows = 10 // few enough that the curves show beneath them
	plotted   = 6  // the leaders that have a curve, until the user chooses others
	meanKey   = "mean"
)

// sweepHead is the top of each of a sweep's pages.
type sweepHead struct {
	*store.SweepSummary
	Static   bool
	Progress *Outlook // nil once it has ended
	Tabs     []link
}

func (h sweepHead) ShownState() string { return shownState(h.SweepSummary, h.State) }

func (h sweepHead) Configurations() int { return configurations(h.SweepSummary) }

func configurations(sweep *store.SweepSummary) int {
	return sweep.Runs / max(len(sweep.Definition.Seeds), 1)
}

func (d *Dashboard) progress(sweep *store.SweepSummary) *Outlook {
	if outlook := d.Forecaster.Outlook(sweep, time.Now()); sweep.Granted != nil {
		return &outlook
	}
	return nil
}

func (d *Dashboard) sweepHead(sweep *snapshot, tab string) sweepHead {
	head := sweepHead{SweepSummary: sweep.SweepSummary, Progress: d.progress(sweep.SweepSummary), Tabs: []link{
		{Text: "Leaderboard", URL: sweepLink(sweep.Name)},
		{Text: "Runs", URL: runsLink(sweep.Name)},
		{Text: "Parameters", URL: "parameters?sweep=" + url.QueryEscape(sweep.Name)},
	}}
	for i := range head.Tabs {
		head.Tabs[i].Current = head.Tabs[i].Text == tab
	}
	return head
}

// chooseBoard returns the board that the address asks for and, if there are several, the links to all of them.
// A board is nil only if the sweep has no trials.
func chooseBoard(ctx context.Context, r *request, sweep *snapshot, address string) (*board, []link, error) {
	current := r.count("board")
	all, err := sweep.boards(ctx)
	if err != nil || len(all) == 0 {
		return nil, nil, err
	}
	if current >= len(all) {
		r.refuse("board", "this sweep has %s, numbered from 0", counted(len(all), "board"))
		current = 0
	}
	var links []link
	for i, b := range all {
		links = append(links, link{b.Heading(), fmt.Sprint(address, "&board=", i), i == current})
	}
	if len(all) == 1 {
		links = nil
	}
	return &all[current], links, nil
}

type sweepPage struct {
	sweepHead
	Boards []link
	Board  *boardSection
}

func (d *Dashboard) sweep(ctx context.Context, r *request) (*page, error) {
	sweep, err := d.snapshot(ctx, r, r.text("name"))
	if err != nil {
		return nil, err
	}
	content := sweepPage{sweepHead: d.sweepHead(sweep, "Leaderboard")}
	var b *board
	if b, content.Boards, err = chooseBoard(ctx, r, sweep, sweepLink(sweep.Name)); b != nil {
		content.Board, err = newBoardSection(ctx, r, sweep, *b)
	}
	return &page{template: "sweep", subject: sweep.Name, Title: sweep.Name, Content: content}, err
}

// boardSection is one ranking and its figures.
type boardSection struct {
	board
	Table    *tableView
	Curves   curveSection
	Parallel *figure

	Chosen  []string // the numbers of the trials that have curves
	Leaders string   // the link that plots the leaders again; empty if they are plotted

	plottedRuns []store.RunSummary
}

// curveSection is a chart of one metric, and its controls.
type curveSection struct {
	chartView
	Metric, Meaning string
	Metrics         []link
	Chart           *chart
}

func (b board) caption(sweep, what string) caption { return caption{sweep + ": " + what, b.Heading()} }

func newBoardSection(ctx context.Context, r *request, sweep *snapshot, b board) (*boardSection, error) {
	section := &boardSection{board: b}
	var bars scale
	table := leaderboardTable(r, sweep.SweepSummary, section, &bars)
	filtered := table.choose(r, b.Trials)
	var estimates []store.Estimate
	for _, trial := range filtered.shown {
		estimates = append(estimates, trial.Eval)
	}
	bars = intervalScale(estimates)

	chosen := chooseTrials(r, b, filtered.matching)
	for _, trial := range chosen {
		section.Chosen = append(section.Chosen, strconv.Itoa(trial.Trial))
	}
	if len(r.texts("trial")) > 0 {
		section.Leaders = r.with("trial")
	}
	section.Table = table.view(r, filtered)
	latex := r.offer("ranks.tex", func() ([]byte, error) { return latexTable(sweep.Name, b, filtered.shown), nil })
	section.Table.Downloads = append(section.Table.Downloads, link{Text: "LaTeX", URL: latex})

	lines := parallel{b, filtered, chosen}
	above := b.caption(sweep.Name, "parameters against "+b.Metric)
	if section.Parallel = newFigure(r, "parallel", above, lines.drawing(!r.static)); section.Parallel != nil {
		offerFigure(r, "parallel", above, func() []byte { return lines.drawing(false) }) // a file has no handles
	}
	return section, section.plot(ctx, r, sweep, chosen)
}

// chooseTrials returns the trials that the address names, or else the best of those that match the filter.
func chooseTrials(r *request, b board, matching []store.Standing) []store.Standing {
	numbers := r.counts("trial")
	if len(numbers) == 0 {
		return matching[:min(plotted, len(matching))]
	}
	if len(numbers) > mostCurves {
		r.refuse("trial", "at most %d trials are plotted together", mostCurves)
		return nil
	}
	var chosen []store.Standing
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		i := slices.IndexFunc(b.Trials, func(t store.Standing) bool { return t.Trial == number })
		if i < 0 {
			r.refuse("trial", "trial %d is not on this leaderboard", number)
			return nil
		}
		chosen = append(chosen, b.Trials[i])
	}
	return chosen
}

func (s *boardSection) plot(ctx context.Context, r *request, sweep *snapshot, chosen []store.Standing) error {
	s.Curves = curveSection{chartView: readChartView(r), Metric: cmp.Or(r.text("metric"), s.Metric)}
	numbers := []int{} // nil would mean all
	for _, trial := range chosen {
		numbers = append(numbers, trial.Trial)
	}
	runs, err := sweep.reader.Runs(ctx, sweep.ID, numbers, 0, len(numbers)*schema.MaxSeeds)
	if err != nil {
		return err
	}
	s.plottedRuns = plottable(runs)
	names, err := sweep.reader.MetricNames(ctx, runIDs(s.plottedRuns))
	if err != nil {
		return err
	}
	metric := s.Curves.Metric
	s.Curves.Meaning = meaning(s.Trials[0].Task, metric)
	s.Curves.Metrics = metricLinks(r, names, metric)
	points, err := s.Curves.curves(ctx, sweep.reader, s.plottedRuns, metric)
	var lines []series
	for _, trial := range chosen {
		lines = append(lines, trialSeries(sweep.Name, s.board, trial, points))
	}
	above := s.caption(sweep.Name, metric+" by iteration")
	s.Curves.Chart = newChart(r, "curves", above, s.Curves.chartView, metric, lines)
	return err
}

// leaderboardTable puts all that explains the order ahead of the parameters, which may run off the page.
// It reads bars and the section's chosen trials only when its rows are shown.
func leaderboardTable(r *request, sweep *store.SweepSummary, s *boardSection, bars *scale) *dataTable[store.Standing] {
	type trial = store.Standing
	number := func(t trial) string { return strconv.Itoa(t.Trial) }
	table := &dataTable[trial]{id: "ranks", noun: "trial", rows: boardRows, key: number}
	table.faint = func(t trial) bool { return !t.Complete }
	if !r.static {
		table.columns = append(table.columns, column[trial]{title: "Plot", show: func(t trial) cell {
			return cell{
				Check: &checkbox{"trial", number(t), "Plot trial " + number(t), slices.Contains(s.Chosen, number(t))},
			}
		}})
	}
	mean := scoreColumn(meanKey, s.Metric, func(t trial) *float64 { return t.Eval.Mean })
	mean.hint = meaning(s.Trials[0].Task, s.Metric)
	table.columns = append(
		table.columns,
		column[trial]{
			key:     "rank",
			title:   "Rank",
			numeric: true,
			value:   func(t trial) value { return optionalNumber(t.Rank) },
		},
		numberColumn("trial", "Trial", func(t trial) int { return t.Trial }).
			linkedTo(func(t trial) string { return trialLink(sweep.Name, t.Trial) }),
		mean.shownAs(func(t trial) cell { return cell{Text: score(t.Eval.Mean), Class: "mean"} }),
		column[trial]{title: "95% interval", show: func(t trial) cell {
			return cell{
				Figure: intervalFigure(*bars, t.Eval, colourOf(t.Trial)),
				Text:   interval(t.Eval),
				Class:  "interval",
			}
		}},
		scoreColumn("ci_low", "", func(t trial) *float64 { return t.Eval.Low }),
		scoreColumn("ci_high", "", func(t trial) *float64 { return t.Eval.High }),
		scoreColumn("test_mean", "", func(t trial) *float64 { return t.Test.Mean }),
		stateColumn(func(t trial) string { return shownState(sweep, t.State) }),
		column[trial]{
			key: "iteration", title: "Iteration", numeric: true,
			hint:  "Trials that have finished rank first, and the others by how far they came.",
			value: func(t trial) value { return optionalNumber(t.Iteration) },
		},
		numberColumn("seeds", "Seeds", func(t trial) int { return t.Seeds }).shownAs(seedsCell),
		numberColumn("failed_seeds", "", func(t trial) int { return t.FailedSeeds }),
	)
	varied := func(t trial) map[string]any { return t.Varied }
	table.columns = append(table.columns, parameterColumns(r, s.Varied, varied)...)
	return table
}

func seedsCell(trial store.Standing) cell {
	seeds := cell{Text: strconv.Itoa(trial.Seeds)}
	if trial.FailedSeeds > 0 {
		seeds.Note, seeds.NoteClass = fmt.Sprintf("+ %d failed", trial.FailedSeeds), "error"
	}
	return seeds
}

// parameterColumns returns a column for each parameter. Paper cannot scroll, so a report has one for all.
func parameterColumns[T any](r *request, parameters []schema.Parameter, of func(T) map[string]any) []column[T] {
	if r.static && len(parameters) > 1 {
		all := textColumn(
			"parameters",
			"Parameters",
			func(row T) string { return describeSettings(parameters, of(row)) },
		)
		return []column[T]{all.wide()}
	}
	var columns []column[T]
	for _, parameter := range parameters {
		name, info := parameter.Name, parameter.Info()
		c := column[T]{key: name, title: name, hint: info.Doc, numeric: info.Numeric()}
		c.value = func(row T) value { return setting(of(row)[name]) }
		if r.static && !c.numeric {
			c = c.wide()
		}
		columns = append(columns, c)
	}
	return columns
}
