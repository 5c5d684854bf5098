package store

import (
	"context"
	"time"

	"slotwise/schema"
)

// Step is a job's place in its run.
type Step struct {
	Kind                    schema.Kind
	Iteration, Round, Shard int
}

// Job is a job that awaits its result.
type Job struct {
	ID    int64
	Sweep SweepID
	Run   int64 // 0 for the evaluation of a heuristic
	Step
	Failures int

	// A requested evaluation is no part of its run, and carries its own work.
	Evaluation int64
	Work       *schema.Work
}

// Ending says how a job ended.
type Ending struct {
	Job     int64
	Worker  string
	Seconds float64
	Error   string
}

// Jobs returns a sweep's jobs, the oldest first.
func (tx *Tx) Jobs(ctx context.Context, sweep SweepID) ([]Job, error) {
	return collect(ctx, tx, func(j *Job) []any {
		return []any{
			&j.ID, &j.Sweep, &j.Run, &j.Evaluation, &j.Kind, &j.Iteration, &j.Round, &j.Shard, &j.Failures, &j.Work,
		}
	}, "jobs", sweep)
}

// AddJobs stores new jobs of runs.
func (tx *Tx) AddJobs(jobs []*Job) {
	if len(jobs) == 0 {
		return
	}
	tx.exec("add_jobs",
		column(jobs, func(j *Job) int64 { return j.ID }),
		column(jobs, func(j *Job) int64 { return int64(j.Sweep) }),
		column(jobs, func(j *Job) int64 { return j.Run }),
		column(jobs, func(j *Job) string { return string(j.Kind) }),
		column(jobs, func(j *Job) int { return j.Iteration }),
		column(jobs, func(j *Job) int { return j.Round }),
		column(jobs, func(j *Job) int { return j.Shard }))
}

// CountFailure stores a job's Failures, and the reason for the latest.
func (tx *Tx) CountFailure(job *Job, reason string) {
	tx.exec("count_failure", job.ID, job.Failures, storable(reason))
}

// EndJobs moves jobs to the record of those that have ended.
func (tx *Tx) EndJobs(endings []Ending) {
	if len(endings) == 0 {
		return
	}
	tx.exec("end_jobs",
		column(endings, func(e Ending) int64 { return e.Job }),
		column(endings, func(e Ending) string { return storable(e.Worker) }),
		column(endings, func(e Ending) float64 { return e.Seconds }),
		column(endings, func(e Ending) string { return storable(e.Error) }))
}

// DropJobs deletes jobs whose results are no longer wanted.
func (tx *Tx) DropJobs(ids []int64) {
	if len(ids) > 0 {
		tx.exec("drop_jobs", ids)
	}
}

// Prune forgets all but the latest ended jobs, and the workers that have gone.
func (tx *Tx) Prune(keepJobs int) {
	tx.exec("prune_jobs", keepJobs, pruneLock)
	tx.exec("prune_workers")
}

// SaveWorker records a worker, which counts as present for the given time.
func (tx *Tx) SaveWorker(hello *schema.Hello, present time.Duration) {
	tx.exec("save_worker", storable(hello.ID), storable(hello.Name), hello.Slots,
		column(hello.Tools, storable), hello.Jobs, present)
}
