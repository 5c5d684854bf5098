package store

import "context"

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
	runs, err := readAll[RunRow](ctx, r, "run_list", sweep.ID)
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, parameter := range sweep.Definition.Varied() {
		names = append(names, parameter.Name)
	}
	trials, err := readAll[struct {
		Number int
		Varied map[string]any
	}](ctx, r, "trial_settings", sweep.ID, names)
	varied := make(map[int]map[string]any, len(trials))
	for _, trial := range trials {
		varied[trial.Number] = trial.Varied
	}
	for i := range runs {
		runs[i].Varied = varied[runs[i].Trial]
	}
	return runs, err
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
type Ingredient struct {
	Place            int
	Role, Name, Hash string
}

// Provenance returns the versions that made a sweep's runs, and then their inputs.
func (r *Reader) Provenance(ctx context.Context, sweep int64) ([]Ingredient, error) {
	return readAll[Ingredient](ctx, r, "provenance", sweep)
}
