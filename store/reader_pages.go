package store

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"slotwise/schema"
)

// Leader is the configuration that ranks first on a sweep's first board.
type Leader struct {
	Sweep   int64
	Trial   int
	Eval    Estimate
	Machine string
	Boards  int // that have a leader
}

// Leaders returns the leaders of those of the sweeps that have one.
func (r *Reader) Leaders(ctx context.Context, sweeps []int64) ([]Leader, error) {
	return readAll[Leader](ctx, r, "leaders", sweeps)
}

// RunRow is as much of a run as a list of thousands can afford.
type RunRow struct {
	ID                    int64
	Trial                 int
	Seed                  int64
	State                 string
	Iteration, Iterations int
	Metric, BestMetric    *float64
	Seconds               float64
	Model, Error          string
	Varied                map[string]any `db:"-"` // shared by a trial's runs
}

// Row returns the run as a list has it.
func (run *RunSummary) Row() RunRow {
	return RunRow{
		ID: run.ID, Trial: run.Trial, Seed: run.Seed, State: run.State,
		Iteration: run.Iteration, Iterations: run.Iterations, Metric: run.Metric, BestMetric: run.BestMetric,
		Seconds: run.Seconds, Model: run.Model, Error: run.Error, Varied: run.Params,
	}
}

// RunList returns all of a sweep's runs, by trial and seed.
func (r *Reader) RunList(ctx context.Context, sweep *SweepSummary) ([]RunRow, error) {
	runs, settings, err := withSettings[RunRow](ctx, r, sweep, "run_list", sweep.ID)
	for i := range runs {
		runs[i].Varied = settings[runs[i].Trial]
	}
	return runs, err
}

// withSettings is readAll that also returns each trial's varied parameters, task, machine and eval, by its number.
// For a large sweep those take as long to read as the rest, so it reads both at once.
func withSettings[T any](ctx context.Context, r *Reader, sweep *SweepSummary, name string, args ...any) (
	rows []T, settings map[int]map[string]any, err error,
) {
	wanted := []string{"task", "machine", "eval"}
	for _, parameter := range sweep.Definition.Varied() {
		wanted = append(wanted, parameter.Name)
	}
	var unwanted []string
	for _, info := range schema.ParamInfos() {
		if !slices.Contains(wanted, info.Name) {
			unwanted = append(unwanted, info.Name)
		}
	}
	settings = map[int]map[string]any{}
	readSettings := func() error {
		trials, err := readAll[struct {
			Number int
			JSON   []byte
		}](ctx, r, "trial_settings", sweep.ID, unwanted, len(settings))
		for _, trial := range trials {
			var values map[string]any
			err = errors.Join(err, json.Unmarshal(trial.JSON, &values))
			settings[trial.Number] = values
		}
		return err
	}
	var both errgroup.Group
	both.Go(readSettings)
	rows, err = readAll[T](ctx, r, name, args...)
	if err = errors.Join(err, both.Wait()); err != nil {
		return nil, nil, err
	}
	return rows, settings, readSettings() // of the trials that started between the two
}

// TrialScore is a metric's mean over a trial's seeds, and the standard error of that mean: 0 for one seed.
type TrialScore struct {
	Trial               int
	Mean, StandardError float64
}

// ScoresAt returns the scores that some of a sweep's trials had at one iteration, for those that had one.
func (r *Reader) ScoresAt(ctx context.Context, sweep *SweepSummary, trials []int, iteration int) ([]TrialScore, error) {
	return readAll[TrialScore](ctx, r, "scores_at", sweep.ID, trials, sweep.Definition.Metric.Name, iteration)
}

// Ingredient is something that a sweep's results depend on: a version, or an input with its SHA-256.
type Ingredient struct{ Role, Name, Hash string }

// Provenance returns the versions that made a sweep's runs, and then their inputs.
func (r *Reader) Provenance(ctx context.Context, sweep int64) ([]Ingredient, error) {
	return readAll[Ingredient](ctx, r, "provenance", sweep)
}
