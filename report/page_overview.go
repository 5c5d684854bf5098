package report

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"

	"slotwise/store"
)

// latestFailures is how many failures the overview lists. Each sweep's page of runs has all of its own.
const latestFailures = 100

type overviewPage struct {
	Sweeps, Failures, Workers *tableView // nil if there are none
	Chosen                    []string   // the sweeps to compare
	Compare                   string
	Slots, Jobs               int
}

// sweepRow is a sweep and its best configuration.
type sweepRow struct {
	*store.SweepSummary
	leader store.Leader // the zero value if it has none
}

func (d *Dashboard) overview(ctx context.Context, r *request) (*page, error) {
	content := overviewPage{Chosen: r.texts("sweep")}
	if len(content.Chosen) > 1 {
		content.Compare = "compare?" + url.Values{"sweep": content.Chosen}.Encode()
	}
	sweeps, err := d.leaders.sweeps(ctx, d.Reader)
	if err != nil {
		return nil, err
	}
	failures, err := d.Reader.Failures(ctx, nil, latestFailures)
	if err != nil {
		return nil, err
	}
	workers, err := d.Reader.Workers(ctx)
	if err != nil {
		return nil, err
	}
	for _, worker := range workers {
		content.Slots += worker.Slots
		content.Jobs += min(worker.Jobs, worker.Slots)
	}
	content.Sweeps = unlessEmpty(r, d.sweepTable(content.Chosen), sweeps)
	content.Failures = unlessEmpty(r, failureTable, failures)
	content.Workers = unlessEmpty(r, workerTable, workers)
	return &page{template: "overview", subject: "slotwise", Title: "Sweeps", Content: content}, nil
}

// unlessEmpty returns nil for a table with no rows, whose arguments the address may still hold.
func unlessEmpty[T any](r *request, table *dataTable[T], rows []T) *tableView {
	if view := table.of(r, rows); len(rows) > 0 {
		return view
	}
	return nil
}

// leaderCache keeps each sweep's leader while the sweep stays as it is, since finding one reads all of its runs.
type leaderCache struct {
	mutex sync.Mutex
	rows  map[int64]sweepRow
}

func (c *leaderCache) sweeps(ctx context.Context, reader *store.Reader) ([]sweepRow, error) {
	summaries, err := reader.Sweeps(ctx)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	rows, changed := map[int64]sweepRow{}, map[int64]*store.SweepSummary{}
	for i, summary := range summaries {
		if kept := c.rows[summary.ID]; reflect.DeepEqual(kept.SweepSummary, &summary) {
			rows[summary.ID] = kept
		} else {
			rows[summary.ID], changed[summary.ID] = sweepRow{SweepSummary: &summaries[i]}, &summaries[i]
		}
	}
	leaders, err := reader.Leaders(ctx, slices.Collect(maps.Keys(changed)))
	if err != nil {
		return nil, err
	}
	for _, leader := range leaders {
		rows[leader.Sweep] = sweepRow{changed[leader.Sweep], leader}
	}
	c.rows = rows
	ordered := make([]sweepRow, len(summaries))
	for i, summary := range summaries {
		ordered[i] = rows[summary.ID]
	}
	return ordered, nil
}

func (d *Dashboard) sweepTable(chosen []string) *dataTable[sweepRow] {
	name := func(s sweepRow) string { return s.Name }
	return &dataTable[sweepRow]{id: "sweeps", noun: "sweep", key: name, columns: []column[sweepRow]{
		{title: "Compare", show: func(s sweepRow) cell {
			return cell{Check: &checkbox{"sweep", s.Name, "Compare " + s.Name, slices.Contains(chosen, s.Name)}}
		}},
		textColumn("sweep", "Sweep", name).linkedTo(func(s sweepRow) string { return sweepLink(s.Name) }).wide(),
		stateColumn(func(s sweepRow) string { return shownState(s.SweepSummary, s.State) }),
		{title: "Progress", show: d.progressCell},
		scoreColumn(
			"best",
			"Best",
			func(s sweepRow) *float64 { return s.leader.Eval.Mean },
		).shownAs(
			func(s sweepRow) cell {
				return cell{Text: score(s.leader.Eval.Mean), Link: trialLink(s.Name, s.leader.Trial), Class: "mean"}
			},
		),
		textColumn("metric", "Metric", func(s sweepRow) string { return s.Definition.Metric.Name }),
		textColumn("machine", "Machine", func(s sweepRow) string { return s.leader.Machine }).shownAs(machineCell),
		textColumn("method", "Search", func(s sweepRow) string { return s.Definition.Method }),
		numberColumn("runs", "Runs", func(s sweepRow) int { return s.Runs }).shownAs(func(s sweepRow) cell {
			return cell{Text: thousands(s.Runs), Link: runsLink(s.Name)}
		}),
		numberColumn("finished", "", func(s sweepRow) int { return s.Finished }),
		numberColumn("stopped", "", func(s sweepRow) int { return s.Stopped }),
		numberColumn("failed", "Failed", func(s sweepRow) int { return s.Failed }).shownAs(func(s sweepRow) cell {
			if s.Failed == 0 {
				return cell{Text: "0", Class: "faint"}
			}
			return cell{Text: thousands(s.Failed), Link: failuresLink(s.Name), Class: "error"}
		}),
		computeColumn(func(s sweepRow) float64 { return s.Seconds }),
		textColumn("submitted", "Submitted", func(s sweepRow) string { return moment(s.CreatedAt) }),
	}}
}

func (d *Dashboard) progressCell(s sweepRow) cell {
	progress := d.progress(s.SweepSummary)
	if progress == nil {
		return cell{}
	}
	shown := cell{Text: fmt.Sprint(progress.Percent(), "%"), Note: progress.TimeLeft(), NoteClass: "faint left"}
	if s.IdleSince != nil {
		shown.Note, shown.NoteClass = "nothing has trained since "+moment(*s.IdleSince), "faint"
	}
	return shown
}

func machineCell(s sweepRow) cell {
	shown := cell{Text: s.leader.Machine}
	if s.leader.Boards > 1 {
		shown.Note, shown.NoteClass = fmt.Sprintf("first of %d boards", s.leader.Boards), "faint"
	}
	return shown
}

var failureTable = &dataTable[store.RunSummary]{
	id: "failures", noun: "failure", rows: 5,
	key: func(run store.RunSummary) string { return fmt.Sprint(run.ID) },
	columns: []column[store.RunSummary]{
		numberColumn("run_id", "Run", func(run store.RunSummary) int64 { return run.ID }).
			linkedTo(func(run store.RunSummary) string { return runLink(run.ID) }),
		textColumn("sweep", "Sweep", func(run store.RunSummary) string { return run.Sweep }).
			linkedTo(func(run store.RunSummary) string { return failuresLink(run.Sweep) }),
		numberColumn("trial", "Trial", func(run store.RunSummary) int { return run.Trial }),
		numberColumn("seed", "Seed", func(run store.RunSummary) int64 { return run.Seed }),
		numberColumn("iteration", "Iteration", func(run store.RunSummary) int { return run.Iteration }),
		errorColumn(func(run store.RunSummary) string { return run.Error }),
	},
}

var workerTable = &dataTable[store.Worker]{
	id: "workers", noun: "worker",
	key: func(w store.Worker) string { return w.Name },
	columns: []column[store.Worker]{
		textColumn("worker", "Worker", func(w store.Worker) string { return w.Name }).wide(),
		numberColumn("slots", "Slots", func(w store.Worker) int { return w.Slots }),
		numberColumn("jobs", "Jobs", func(w store.Worker) int { return w.Jobs }),
		textColumn("tools", "Tools", func(w store.Worker) string { return strings.Join(w.Tools, ", ") }),
		numberColumn("seconds_ago", "Last seen", func(w store.Worker) float64 { return w.SecondsAgo }).
			shownAs(func(w store.Worker) cell { return cell{Text: duration(w.SecondsAgo) + " ago"} }),
	},
}
