package report

import (
	"context"
	"fmt"

	"slotwise/schema"
	"slotwise/store"
)

type runsPage struct {
	sweepHead
	Table *tableView
}

func (d *Dashboard) runs(ctx context.Context, r *request) (*page, error) {
	sweep, err := d.snapshot(ctx, r, r.text("sweep"))
	if err != nil {
		return nil, err
	}
	runs, err := sweep.runs(ctx)
	table := runTable(r, sweep.SweepSummary, sweep.Definition.Varied()).of(r, runs)
	content := runsPage{d.sweepHead(sweep, "Runs"), table}
	return &page{template: "runs", subject: sweep.Name, Title: "Runs of " + sweep.Name, Content: content}, err
}

func runTable(r *request, sweep *store.SweepSummary, parameters []schema.Parameter) *dataTable[store.RunRow] {
	type run = store.RunRow
	table := &dataTable[run]{id: "runs", noun: "run", key: func(run run) string { return fmt.Sprint(run.ID) }}
	table.columns = []column[run]{
		numberColumn("run_id", "Run", func(run run) int64 { return run.ID }).
			linkedTo(func(run run) string { return runLink(run.ID) }),
		numberColumn("trial", "Trial", func(run run) int { return run.Trial }).
			linkedTo(func(run run) string { return trialLink(sweep.Name, run.Trial) }),
		numberColumn("seed", "Seed", func(run run) int64 { return run.Seed }),
		stateColumn(func(run run) string { return shownState(sweep, run.State) }),
		numberColumn("iteration", "Iteration", func(run run) int { return run.Iteration }).shownAs(func(run run) cell {
			return cell{Text: thousands(run.Iteration), Note: "/ " + thousands(run.Iterations), NoteClass: "faint"}
		}),
	}
	if !r.static { // a report lists only failures
		table.columns = append(table.columns,
			scoreColumn("metric", "Latest", func(run run) *float64 { return run.Metric }),
			scoreColumn("best_metric", "Best", func(run run) *float64 { return run.BestMetric }),
			computeColumn(func(run run) float64 { return run.Seconds }),
			textColumn("model_sha256", "", func(run run) string { return run.Model }),
		)
	}
	varied := func(run run) map[string]any { return run.Varied }
	table.columns = append(table.columns, parameterColumns(r, parameters, varied)...)
	if sweep.Failed > 0 {
		table.columns = append(table.columns, errorColumn(func(run run) string { return run.Error }))
	}
	return table
}

// errorColumn shows the start of each error. The run's page, and the CSV, have all of it.
func errorColumn[T any](of func(T) string) column[T] {
	const longest = 240
	return textColumn("error", "Error", of).shownAs(func(row T) cell {
		start := fmt.Sprintf("%.*s", longest, of(row))
		if start != of(row) {
			start += "…"
		}
		return cell{Text: start, Class: "wide error"}
	})
}
