package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"

	"slotwise/schema"
)

// Run is the state of one seed of one trial.
type Run struct {
	ID                 int64
	Sweep              SweepID
	Trial              int
	Seed               int64
	Spec               schema.Spec
	Parent             schema.Hash // the checkpoint that it starts from, if any
	Iterations, Budget int         // as in its Trial

	Iteration  int // of the latest checkpoint; -1 before there is one
	Checkpoint schema.Hash
	Model      string
	Round      *Round              // nil unless the next iteration is under way
	Due        map[int]schema.Hash // the checkpoints that await evaluation, by iteration

	Latest, Best Score
	Lasting      Score // the best of the scores that a longer run would have too
	Seconds      float64
	Error        string
	Parked       bool // it has lost its jobs, and is to be stored as ready
}

// Round says how far an iteration has come.
type Round struct {
	Index   int           `json:"index"`
	State   schema.Hash   `json:"state"`
	Left    int           `json:"left"`              // shards yet to report
	Parts   []schema.Hash `json:"parts,omitempty"`   // by shard
	Carries []schema.Hash `json:"carries,omitempty"` // by shard, from the latest rollout
}

// Score is a value of the sweep's metric. Iteration is 0 if there has been none.
type Score struct {
	Value     float64
	Iteration int
}

// Active reports whether the run has jobs.
func (r *Run) Active() bool { return r.Error == "" && !r.Parked && (r.Round != nil || len(r.Due) > 0) }

// ReadyRuns returns up to n of a sweep's runs that could have jobs and have none, the oldest first.
func (tx *Tx) ReadyRuns(ctx context.Context, sweep SweepID, n int) ([]Run, error) {
	return tx.runs(ctx, "ready_runs", sweep, n)
}

// CountReady returns how many of a sweep's runs are ready, up to a limit.
func (tx *Tx) CountReady(ctx context.Context, sweep SweepID, limit int) (int, error) {
	return one(ctx, tx, whole[int], "count_ready", sweep, limit)
}

// ActiveRuns returns a sweep's runs that have jobs.
func (tx *Tx) ActiveRuns(ctx context.Context, sweep SweepID) ([]Run, error) {
	return tx.runs(ctx, "active_runs", sweep)
}

func (tx *Tx) runs(ctx context.Context, which string, args ...any) ([]Run, error) {
	ids, err := collect(ctx, tx, whole[int64], which, args...)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	defaults := schema.DefaultParams()
	return collect(ctx, tx, func(r *Run) []any {
		r.Spec.Params = defaults
		// The run's numerics come after its spec, and replace those that it was frozen with.
		return []any{&r.ID, &r.Sweep, &r.Trial, &r.Seed, overlay{&r.Spec}, &r.Spec.Numerics, &r.Parent,
			&r.Iterations, &r.Budget, &r.Iteration, &r.Checkpoint, &r.Model, &r.Round, &r.Due,
			&r.Latest.Value, &r.Latest.Iteration, &r.Best.Value, &r.Best.Iteration,
			&r.Lasting.Value, &r.Lasting.Iteration, &r.Seconds}
	}, "runs", ids)
}

// SaveRuns stores what results have changed in runs. The runs must stay as they are until the
// transaction's next read or its commit.
func (tx *Tx) SaveRuns(runs []*Run) {
	if len(runs) == 0 {
		return
	}
	tx.exec("save_runs",
		column(runs, func(r *Run) int64 { return r.ID }),
		column(runs, (*Run).Active),
		column(runs, func(r *Run) string { return storable(r.Error) }),
		column(runs, func(r *Run) int { return r.Iteration }),
		column(runs, func(r *Run) string { return string(r.Checkpoint) }),
		column(runs, func(r *Run) string { return storable(r.Model) }),
		column(runs, func(r *Run) *Round { return r.Round }),
		column(runs, func(r *Run) map[int]schema.Hash { return r.Due }),
		column(runs, func(r *Run) float64 { return r.Latest.Value }),
		column(runs, func(r *Run) int { return r.Latest.Iteration }),
		column(runs, func(r *Run) float64 { return r.Best.Value }),
		column(runs, func(r *Run) int { return r.Best.Iteration }),
		column(runs, func(r *Run) float64 { return r.Lasting.Value }),
		column(runs, func(r *Run) int { return r.Lasting.Iteration }),
		column(runs, func(r *Run) float64 { return r.Seconds }))
}

// Iteration is the model's hash and the training metrics at one iteration of a run.
type Iteration struct {
	Sweep   SweepID
	Run     int64
	Number  int
	Model   string
	Metrics map[string]float64
}

// AddIterations stores those of the iterations that are not stored yet.
func (tx *Tx) AddIterations(iterations []Iteration) {
	if len(iterations) == 0 {
		return
	}
	// Postgres has no array of arrays of different lengths, so each row names a slice of one.
	lists, ends := make([]int64, len(iterations)), make([]int, len(iterations))
	values := []float64{}
	for i, iteration := range iterations {
		list, own := tx.metricArrays(iteration.Sweep, iteration.Metrics)
		values = append(values, own...)
		lists[i], ends[i] = list, len(values)
	}
	tx.exec("add_iterations",
		column(iterations, func(i Iteration) int64 { return i.Run }),
		column(iterations, func(i Iteration) int { return i.Number }),
		column(iterations, func(i Iteration) string { return storable(i.Model) }),
		column(iterations, func(i Iteration) int { return len(i.Metrics) }),
		lists, ends, values)
}

// AddCheckpoint stores a checkpoint, under the hash of its data.
func (tx *Tx) AddCheckpoint(checkpoint Checkpoint, hash schema.Hash, pinned bool) {
	tx.exec("add_checkpoint", checkpoint.Run, checkpoint.Iteration, storable(checkpoint.Model),
		hash, checkpoint.Data, pinned)
	tx.cut()
}

// Thin deletes the checkpoints of runs, as saved, that are of no more use. It keeps the latest,
// the best and the lasting best, those that are pinned, those that await an evaluation or its retry,
// and the parents of other runs.
func (tx *Tx) Thin(runs []int64) {
	if len(runs) > 0 {
		tx.exec("thin_checkpoints", runs)
	}
}

func (tx *Tx) metricArrays(sweep SweepID, metrics map[string]float64) (nameList int64, values []float64) {
	names := slices.Sorted(maps.Keys(metrics))
	return tx.nameList(sweep, names), column(names, func(name string) float64 { return metrics[name] })
}

// nameList stores a list of names unless it is known, and returns its id.
// Sweeps share no list, so that each can be deleted with its own.
func (tx *Tx) nameList(sweep SweepID, names []string) int64 {
	names = column(names, storable)
	sum := sha256.Sum256([]byte(strings.Join(append(names, strconv.FormatInt(int64(sweep), 10)), "\x00")))
	id := int64(binary.BigEndian.Uint64(sum[:]))
	if !tx.lists[id] {
		tx.lists[id] = true
		tx.exec("add_name_list", id, names)
	}
	return id
}
