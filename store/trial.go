package store

import (
	"context"
	"encoding/json"

	"slotwise/schema"
)

// Trial is one configuration of a sweep. The search package says what its fields mean.
type Trial struct {
	Number             int
	Params             schema.Params
	Iterations, Budget int
	Stopped, Failed    bool
	Scores             map[int]float64
}

// Trials returns all of a sweep's trials or, if numbers is not nil, those trials without their
// Params. Their scores are those at the rungs and at each trial's budget.
func (tx *Tx) Trials(ctx context.Context, sweep Sweep, numbers, rungs []int) ([]Trial, error) {
	defaults := schema.DefaultParams()
	trials, err := collect(ctx, tx, func(t *Trial) []any {
		t.Params = defaults
		return []any{&t.Number, overlay{&t.Params}, &t.Iterations, &t.Budget, &t.Stopped, &t.Failed}
	}, "trials", sweep.ID, numbers)
	if err != nil {
		return nil, err
	}
	type score struct {
		trial, iteration int
		bySeed           []float64
	}
	scores, err := collect(ctx, tx, func(s *score) []any { return []any{&s.trial, &s.iteration, &s.bySeed} },
		"trial_scores", sweep.ID, numbers, rungs, sweep.Definition.Metric.Name)
	byTrial := map[int]map[int]float64{}
	for i := range trials {
		trials[i].Scores = map[int]float64{}
		byTrial[trials[i].Number] = trials[i].Scores
	}
	for _, s := range scores {
		sum := 0.0 // here and in the order of the seeds, where Postgres would promise no order
		for _, value := range s.bySeed {
			sum += value
		}
		byTrial[s.trial][s.iteration] = sum / float64(len(s.bySeed))
	}
	return trials, err
}

// overlay scans JSON over a value that is already filled in, where pgx would first clear it.
// So a parameter that is newer than what is stored takes its default.
type overlay struct{ value any }

// ScanBytes implements pgtype.BytesScanner.
func (o overlay) ScanBytes(text []byte) error {
	if text == nil {
		return nil
	}
	return json.Unmarshal(text, o.value)
}

// AddTrials stores trials, each with its spec. They have no runs until AddRuns.
func (tx *Tx) AddTrials(sweep SweepID, trials []Trial, specs []schema.Spec) {
	const most = 1000 // whose specs, at their largest, still fit in Postgres's 1 GB for a message
	for first := 0; first < len(trials); first += most {
		if first > 0 {
			tx.cut()
		}
		some := trials[first:min(first+most, len(trials))]
		tx.exec("add_trials", sweep,
			column(some, func(t Trial) int { return t.Number }),
			column(some, func(t Trial) schema.Params { return t.Params }),
			specs[first:first+len(some)],
			column(some, func(t Trial) int { return t.Iterations }),
			column(some, func(t Trial) int { return t.Budget }))
	}
}

// AddRuns gives each trial from the first on a run for every seed that it lacks, and returns how many that made.
func (tx *Tx) AddRuns(ctx context.Context, sweep Sweep, first int, version string) (int, error) {
	return one(ctx, tx, whole[int], "add_runs", sweep.ID, first, sweep.Definition.Seeds, version)
}

// FailTrial fails the runs of a trial that cannot start.
func (tx *Tx) FailTrial(sweep SweepID, number int, reason string) {
	tx.exec("fail_trial", sweep, number, storable(reason))
}

// ChangeTrials stores the Iterations, Budget and Stopped of trials, and passes them on to their runs.
func (tx *Tx) ChangeTrials(sweep SweepID, trials []Trial) {
	tx.exec("change_trials", sweep,
		column(trials, func(t Trial) int { return t.Number }),
		column(trials, func(t Trial) int { return t.Iterations }),
		column(trials, func(t Trial) int { return t.Budget }),
		column(trials, func(t Trial) bool { return t.Stopped }))
}
