package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotwise/schema"
)

// ErrNoResult means that what was asked of a Reader is not in the database.
var ErrNoResult = errors.New("not found")

// Reader serves people's questions about results. It needs only the right to select.
type Reader struct {
	pool *pgxpool.Pool
}

// NewReader reads a database that Open has migrated.
func NewReader(pool *pgxpool.Pool) *Reader { return &Reader{pool: pool} }

// Pool returns the reader's connections.
func (r *Reader) Pool() *pgxpool.Pool { return r.pool }

func (r *Reader) begin(ctx context.Context) (pgx.Tx, error) {
	// The planner takes every unnested array for long, and then compiling costs more than the query.
	return r.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: "BEGIN READ ONLY; SET LOCAL jit = off"})
}

// readAll runs one of the statements in reader.sql, whose columns are T's fields in order.
func readAll[T any](ctx context.Context, r *Reader, name string, args ...any) ([]T, error) {
	tx, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(context.WithoutCancel(ctx)) //nolint:errcheck // there is nothing to undo
	// Each call is planned for its own arguments, since sweeps differ in size by thousands of times.
	rows, _ := tx.Query(ctx, statement("read_"+name), append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

func readOne[T any](ctx context.Context, r *Reader, name string, args ...any) (*T, error) {
	all, err := readAll[T](ctx, r, name, args...)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, ErrNoResult
	}
	return &all[0], nil
}

// SweepSummary is a sweep and how far it has come.
type SweepSummary struct {
	ID         int64
	Name       string
	Definition schema.Sweep
	State      string

	Runs, Running, Finished, Stopped, Failed int
	IterationsDone, Iterations               int

	Seconds   float64
	CreatedAt time.Time
	EndedAt   *time.Time
	// Granted is the iterations that its runs have done, or that its search has allowed them so far.
	// It is nil unless the sweep is running or paused.
	Granted *int
	// IdleSince is when its runs last changed, if its state is running and yet no process is at work on it.
	IdleSince *time.Time
}

// Sweeps returns the sweeps: those at work, and then the newest.
func (r *Reader) Sweeps(ctx context.Context) ([]SweepSummary, error) {
	return readAll[SweepSummary](ctx, r, "sweeps", nil, leadLock)
}

// Sweep returns the sweep of that name, or the newest if the name is empty.
func (r *Reader) Sweep(ctx context.Context, name string) (*SweepSummary, error) {
	sweep, err := readOne[SweepSummary](ctx, r, "sweeps", name, leadLock)
	if errors.Is(err, ErrNoResult) {
		err = noSweep(ctx, r.pool, name)
	}
	return sweep, err
}

// Estimate is a mean over seeds with its interval, as far as they are known.
type Estimate struct{ Mean, Low, High *float64 }

// Standing is a row of the leaderboard view.
type Standing struct {
	Board, Trial       int
	Rank, Iteration    *int
	State              string
	Complete           bool
	Seeds, FailedSeeds int
	Eval, Test         Estimate

	Varied                map[string]any `db:"-"` // and perhaps other parameters
	Task, Machine, Corpus string         `db:"-"`

	// By seed, and only for the first two of a board.
	EvalScores, TestScores []SeedScores `db:"-"`
}

// Leaderboard returns all of a sweep's configurations, by board and then best first.
func (r *Reader) Leaderboard(ctx context.Context, sweep *SweepSummary) ([]Standing, error) {
	standings, settings, err := withSettings[Standing](ctx, r, sweep, "leaderboard", sweep.Name)
	if err != nil {
		return nil, err
	}
	for i := range standings {
		s := &standings[i]
		s.Varied = settings[s.Trial]
		s.Task, _ = s.Varied["task"].(string)
		s.Machine, _ = s.Varied["machine"].(string)
		s.Corpus, _ = s.Varied["eval"].(string)
	}
	return standings, r.addScores(ctx, sweep.Name, standings)
}

// LeaderboardJSON returns the first rows of each of a sweep's boards, with all the view's columns.
func (r *Reader) LeaderboardJSON(ctx context.Context, sweep string, top int) ([]json.RawMessage, error) {
	return collect(ctx, r.pool, whole[json.RawMessage], "read_leaderboard_json", sweep, top)
}

// RunSummary is a row of the runs view.
type RunSummary struct {
	ID                    int64
	Sweep                 string
	Trial                 int
	Seed                  int64
	Params                map[string]any
	State                 string
	Iteration, Iterations int
	Metric, BestMetric    *float64
	BestIteration         *int
	Model, Error          string
	Seconds               float64
	Version               string
	Inputs                map[string]string
}

// Run returns one run.
func (r *Reader) Run(ctx context.Context, id int64) (*RunSummary, error) {
	run, err := readOne[RunSummary](ctx, r, "runs", id, nil, nil, false, 0, 1)
	if errors.Is(err, ErrNoResult) {
		err = fmt.Errorf("run %d %w", id, err)
	}
	return run, err
}

// Runs returns some of a sweep's runs, by trial and seed. With trials given, it keeps to those.
func (r *Reader) Runs(ctx context.Context, sweep int64, trials []int, offset, limit int) ([]RunSummary, error) {
	return readAll[RunSummary](ctx, r, "runs", nil, sweep, trials, false, offset, limit)
}

// Failures returns the newest failed runs of one sweep, or of all for nil.
func (r *Reader) Failures(ctx context.Context, sweep *int64, limit int) ([]RunSummary, error) {
	return readAll[RunSummary](ctx, r, "runs", nil, sweep, nil, true, 0, limit)
}

// Worker is a row of the workers view.
type Worker struct {
	Name        string
	Slots, Jobs int
	Tools       []string
	SecondsAgo  float64
}

// Workers returns the live workers, by name.
func (r *Reader) Workers(ctx context.Context) ([]Worker, error) {
	return readAll[Worker](ctx, r, "workers")
}

// CurvePoint is one metric of one trial at one iteration, over its seeds.
type CurvePoint struct {
	Metric            string
	Trial, Iteration  int
	Mean, Least, Most float64
}

// Curves returns the finite metrics of some runs, by name, trial and iteration, at a few hundred
// iterations at most. It keeps to one metric unless that is empty. A trial has a point only
// where all of its runs have one, so that a mean never jumps because a seed is behind.
// The points are spent on the iterations from first to last, with one to either side.
func (r *Reader) Curves(ctx context.Context, runs []int64, metric string, first, last int) ([]CurvePoint, error) {
	const points = 200
	return readAll[CurvePoint](ctx, r, "curves", runs, metric, points, first, last)
}

// MetricNames returns the metrics that some runs have logged lately.
func (r *Reader) MetricNames(ctx context.Context, runs []int64) ([]string, error) {
	names, err := readOne[struct{ All []string }](ctx, r, "metric_names", runs)
	if err != nil {
		return nil, err
	}
	return names.All, nil
}

// ScoredRegions is one evaluation of a run's model.
type ScoredRegions struct {
	Evaluation                           int64
	Iteration                            int
	Corpus, Machine                      string
	Regions                              []string
	Cycles, HeuristicCycles, LowerBounds []float64
	Baseline                             string // what HeuristicCycles are of
}

// BestEvaluation returns a run's own evaluation of its best checkpoint, or else of the latest that is kept.
func (r *Reader) BestEvaluation(ctx context.Context, run int64) (*ScoredRegions, error) {
	return readOne[ScoredRegions](ctx, r, "best_evaluation", run)
}

// EvaluationInputs returns what an evaluation of a model read.
func (r *Reader) EvaluationInputs(
	ctx context.Context, evaluation int64,
) (checkpoint, machine, corpus []byte, err error) {
	inputs, err := readOne[struct{ Checkpoint, Machine, Corpus []byte }](ctx, r, "evaluation_inputs", evaluation)
	if err != nil {
		return nil, nil, nil, err
	}
	return inputs.Checkpoint, inputs.Machine, inputs.Corpus, nil
}

// Outcome is what has become of a requested evaluation.
type Outcome struct {
	Ended    bool
	Error    string
	Regions  int
	Metrics  map[string]float64
	Baseline string
}

// Outcome returns the state of an evaluation that Store.Evaluate queued.
func (r *Reader) Outcome(ctx context.Context, evaluation int64) (*Outcome, error) {
	return readOne[Outcome](ctx, r, "outcome", evaluation)
}

// Origin is how a run was set up to be evaluated.
type Origin struct {
	Params          []byte // JSON
	Corpus, Machine []byte
	Busy            bool // its sweep has work left
}

// Origin returns a run's parameters, and its eval corpus and machine as they were submitted.
func (r *Reader) Origin(ctx context.Context, run int64) (*Origin, error) {
	return readOne[Origin](ctx, r, "origin", run)
}
