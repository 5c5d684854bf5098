package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"slotwise/schema"
)

// Request asks for an evaluation that is no part of any run's training.
type Request struct {
	Run       int64 // with Iteration, the model; 0 for a heuristic or a model file
	Iteration int
	Spec      schema.Spec // unless there is a run, which has its own
	Target    schema.Target

	File  schema.Hash // a model file among the Blobs, if that is what to score
	Model string      // the hash of its weights

	Corpus, Machine string                 // the names under which the results are listed
	Blobs           map[schema.Hash][]byte // the target's content, unless it is stored
}

// Evaluate queues an evaluation, unless the same one has been requested and has not failed.
// It returns the sweep that the work falls under, and the id of the evaluation.
func (s *Store) Evaluate(ctx context.Context, request Request) (sweep SweepID, id int64, err error) {
	sweep = Heuristics
	if request.Run != 0 {
		if sweep, err = s.sweepOf(ctx, request.Run); err != nil {
			return 0, 0, err
		}
	}
	err = s.change(ctx, sweep, func(tx *Tx) error {
		if err := tx.AddBlobs(ctx, sweep, request.Blobs); err != nil {
			return err
		}
		tx.exec("forget_failed_request", sweep, request.key())
		id, _, err = tx.request(ctx, sweep, request)
		return err
	})
	return sweep, id, err
}

func (r *Request) key() schema.Hash {
	return schema.HashOf(fmt.Appendf([]byte(r.File), "%d %d %q %q %q %q %s %s %d",
		r.Run, r.Iteration, r.Spec.Params.Task,
		r.Target.Split, r.Corpus+"\x00"+r.Machine, r.Target.Scheduler,
		r.Target.Corpus, r.Target.Machine, r.Target.Samples))
}

func (tx *Tx) request(ctx context.Context, sweep SweepID, request Request) (id int64, added bool, err error) {
	target := &request.Target
	_, err = one(ctx, tx, func(*struct{}) []any { return []any{&id, &added} }, "request_evaluation",
		sweep, request.key(), request.Run, request.Iteration, target.Split, request.Corpus, target.Corpus,
		request.Machine, target.Machine, target.Scheduler, target.Samples, request.Model)
	if err == nil && added {
		err = tx.queue(ctx, sweep, id, request)
	}
	return id, added, err
}

// queue makes the job of a requested evaluation.
func (tx *Tx) queue(ctx context.Context, sweep SweepID, evaluation int64, request Request) (err error) {
	work := schema.Work{Spec: request.Spec, State: request.File}
	if request.Run != 0 {
		work, err = one(ctx, tx, func(w *schema.Work) []any {
			w.Spec.Params = schema.DefaultParams()
			return []any{&w.Seed, overlay{&w.Spec}, &w.State}
		}, "evaluated_checkpoint", request.Run, request.Iteration)
		if errors.Is(err, pgx.ErrNoRows) {
			err = notAvailable(request.Run, request.Iteration)
		}
		if err != nil {
			return err
		}
		work.Spec.Tools = cmp.Or(request.Spec.Tools, work.Spec.Tools)
	}
	work.Kind, work.Iteration, work.Target = schema.Evaluate, request.Iteration, &request.Target
	tx.exec("queue_evaluation", NewJobID(), sweep, request.Run, evaluation, request.Iteration, work)
	return nil
}

// retryRequests queues the failed evaluations of some runs again, and returns the run of each.
func (tx *Tx) retryRequests(ctx context.Context, sweep SweepID, runs []int64) ([]int64, error) {
	type failure struct {
		id int64
		Request
	}
	failures, err := collect(ctx, tx, func(f *failure) []any {
		t := &f.Target
		return []any{&f.id, &f.Run, &f.Iteration, &t.Split, &t.Corpus, &t.Machine, &t.Scheduler, &t.Samples}
	}, "retry_requests", sweep, runs)
	if err != nil {
		return nil, err
	}
	for _, f := range failures {
		if err := tx.queue(ctx, sweep, f.id, f.Request); err != nil {
			return nil, err
		}
	}
	return column(failures, func(f failure) int64 { return f.Run }), nil
}

// NewJobID returns a random id, with room to count on from it.
func NewJobID() int64 { return 1 + rand.Int64N(1<<62) }

// RequestTests queues the evaluation of a complete sweep's winners on their test corpus,
// and reports whether any was new.
func (tx *Tx) RequestTests(ctx context.Context, sweep SweepID) (bool, error) {
	if complete, err := one(ctx, tx, whole[bool], "is_complete", sweep); err != nil || !complete {
		return false, err
	}
	requests, err := collect(ctx, tx, func(r *Request) []any {
		r.Target = schema.Target{Split: "test", Scheduler: "policy"}
		return []any{&r.Run, &r.Iteration, &r.Corpus, &r.Target.Corpus, &r.Machine, &r.Target.Machine}
	}, "tests_of_winners", sweep)
	if err != nil {
		return false, err
	}
	queued := false
	for _, request := range requests {
		_, added, err := tx.request(ctx, sweep, request)
		if err != nil {
			return false, err
		}
		queued = queued || added
	}
	return queued, nil
}

// AddEvaluation stores one of a run's own evaluations.
func (tx *Tx) AddEvaluation(
	run *Run, iteration int, target *schema.Target, metrics map[string]float64, scores *schema.Scores,
) {
	names, values := tx.metricArrays(run.Sweep, metrics)
	params := &run.Spec.Params
	tx.exec("add_evaluation", run.Sweep, run.ID, iteration, target.Split,
		params.Eval, target.Corpus, params.Machine, target.Machine,
		target.Scheduler, target.Samples, names, values, tx.nameList(run.Sweep, scores.Regions),
		scores.Cycles, scores.HeuristicCycles, scores.LowerBounds, scores.Baseline)
}

// CompleteEvaluation stores the results of a requested evaluation.
func (tx *Tx) CompleteEvaluation(job *Job, metrics map[string]float64, scores *schema.Scores) {
	names, values := tx.metricArrays(job.Sweep, metrics)
	tx.exec("complete_evaluation", job.Evaluation, names, values, tx.nameList(job.Sweep, scores.Regions),
		scores.Cycles, scores.HeuristicCycles, scores.LowerBounds, scores.Baseline)
}

// FailEvaluation stores why a requested evaluation has no results.
func (tx *Tx) FailEvaluation(id int64, reason string) {
	tx.exec("fail_evaluation", id, storable(reason))
}
