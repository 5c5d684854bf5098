package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Progress says how far a sweep has come.
type Progress struct {
	Sweep string `json:"sweep"`
	State string `json:"state"` // running, paused, failed, stopped or finished

	Runs     int `json:"runs"`
	Pending  int `json:"pending"`
	Running  int `json:"running"`
	Paused   int `json:"paused"`
	Finished int `json:"finished"`
	Stopped  int `json:"stopped"`
	Failed   int `json:"failed"`

	IterationsDone int     `json:"iterations_done"`
	Iterations     int     `json:"iterations"` // in all, if no more runs start or stop early
	Seconds        float64 `json:"seconds"`    // of compute
}

func progressFields(p *Progress) []any {
	return []any{&p.Sweep, &p.State, &p.Runs, &p.Pending, &p.Running, &p.Paused, &p.Finished, &p.Stopped, &p.Failed,
		&p.IterationsDone, &p.Iterations, &p.Seconds}
}

// Progress returns a sweep's progress.
func (s *Store) Progress(ctx context.Context, name string) (Progress, error) {
	progress, err := one(ctx, s.pool, progressFields, "progress", name)
	if errors.Is(err, pgx.ErrNoRows) {
		err = noSweep(ctx, s.pool, name)
	}
	return progress, err
}

// AllProgress returns every sweep's progress, the oldest first.
func (s *Store) AllProgress(ctx context.Context) ([]Progress, error) {
	return collect(ctx, s.pool, progressFields, "all_progress")
}

// Failure says why a run failed, or its evaluation on the test corpus.
type Failure struct {
	Run   int64  `json:"run_id"`
	Seed  int64  `json:"seed"`
	Error string `json:"error"`
}

// Failures returns a sweep's failures.
func (s *Store) Failures(ctx context.Context, name string) ([]Failure, error) {
	sweep, err := s.Sweep(ctx, name)
	if err != nil {
		return nil, err
	}
	return collect(ctx, s.pool, func(f *Failure) []any { return []any{&f.Run, &f.Seed, &f.Error} },
		"failures", sweep.ID)
}

// NeededTools returns the tools that jobs wait for and no worker has.
func (s *Store) NeededTools(ctx context.Context) ([]string, error) {
	return collect(ctx, s.pool, whole[string], "needed_tools")
}

// RunStatus says how far a run has come.
type RunStatus struct {
	Run        int64    `json:"run_id"`
	Trial      int      `json:"trial"`
	Seed       int64    `json:"seed"`
	State      string   `json:"state"`
	Iteration  int      `json:"iteration"`
	Iterations int      `json:"iterations"`
	Metric     *float64 `json:"metric"`
	Model      string   `json:"model_sha256,omitempty"`
	Error      string   `json:"error,omitempty"`
}

// RunStatuses returns up to limit of a sweep's runs, or all for 0.
// Those that failed come first, and those that ended well last.
func (s *Store) RunStatuses(ctx context.Context, name string, limit int) ([]RunStatus, error) {
	return collect(ctx, s.pool, func(r *RunStatus) []any {
		return []any{&r.Run, &r.Trial, &r.Seed, &r.State, &r.Iteration, &r.Iterations, &r.Metric, &r.Model, &r.Error}
	}, "run_statuses", name, limit)
}
