package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxIterations is the limit of the parameter "iterations".
const MaxIterations = 1_000_000

// Selection names the runs that a command applies to.
type Selection struct {
	Sweep string
	Runs  []int64 // by run_id; none means the whole sweep
}

// A command changes some of a sweep's runs, or all for nil, and returns how many it affected.
type command func(tx *Tx, sweep Sweep, runs []int64) (int, error)

// control applies a command to a selection.
func (s *Store) control(ctx context.Context, selection Selection, apply command) (affected int, err error) {
	sweep, err := s.Sweep(ctx, selection.Sweep)
	if err != nil {
		return 0, err
	}
	runs := selection.Runs
	if len(runs) == 0 {
		runs = nil
	}
	err = s.change(ctx, sweep.ID, func(tx *Tx) error {
		foreign, err := collect(ctx, tx, whole[int64], "foreign_runs", sweep.ID, runs)
		if err != nil {
			return err
		}
		if len(foreign) > 0 {
			return fmt.Errorf("the sweep %q has no run %d", sweep.Name, foreign[0])
		}
		affected, err = apply(tx, sweep, runs)
		return err
	})
	return affected, err
}

// controlIfNeeded is control, but leaves a sweep that is at rest just as it was if no run is affected.
// So to cancel one that has finished does not make it a stopped one.
func (s *Store) controlIfNeeded(ctx context.Context, selection Selection, apply command) (int, error) {
	needless := errors.New("nothing to change")
	affected, err := s.control(ctx, selection, func(tx *Tx, sweep Sweep, runs []int64) (int, error) {
		affected, err := apply(tx, sweep, runs)
		if err == nil && affected == 0 && !sweep.Busy {
			err = needless
		}
		return affected, err
	})
	if errors.Is(err, needless) {
		err = nil
	}
	return affected, err
}

// Pause stops runs at their latest checkpoint, until Resume.
func (s *Store) Pause(ctx context.Context, selection Selection) (int, error) {
	return s.controlIfNeeded(ctx, selection, func(tx *Tx, sweep Sweep, runs []int64) (int, error) {
		return tx.hold(ctx, sweep.ID, runs, false)
	})
}

// Cancel ends runs at their latest checkpoint, and the evaluations requested of them.
// A search goes on without a cancelled run, whereas it waits for a paused one.
func (s *Store) Cancel(ctx context.Context, selection Selection) (int, error) {
	return s.controlIfNeeded(ctx, selection, func(tx *Tx, sweep Sweep, runs []int64) (int, error) {
		tx.exec("drop_requests", sweep.ID, runs)
		return tx.hold(ctx, sweep.ID, runs, true)
	})
}

func (tx *Tx) hold(ctx context.Context, sweep SweepID, runs []int64, cancel bool) (int, error) {
	if runs == nil {
		tx.exec("hold_sweep", sweep, !cancel, cancel)
	}
	return one(ctx, tx, whole[int], "hold_runs", sweep, runs, !cancel, cancel)
}

// PauseOutdated pauses the runs that have work left under other numerics, and returns how many there were.
func (tx *Tx) PauseOutdated(ctx context.Context, sweep SweepID, numerics int) (int, error) {
	runs, err := collect(ctx, tx, whole[int64], "outdated_work", sweep, numerics)
	if err != nil || len(runs) == 0 {
		return 0, err
	}
	return tx.hold(ctx, sweep, runs, false)
}

// Build describes the running program.
type Build struct {
	Version  string
	Numerics int
	Tools    string // what this machine has in place of a Spec's Tools, if anything
}

// Resume undoes Pause and Cancel. It refuses runs that began under other numerics than the
// build's, unless told to upgrade them, which each run then records. An upgrade of a whole sweep
// also moves it to the build's tools.
func (s *Store) Resume(ctx context.Context, selection Selection, build Build, upgrade bool) (int, error) {
	return s.control(ctx, selection, func(tx *Tx, sweep Sweep, runs []int64) (int, error) {
		outdated, err := one(ctx, tx, func(row *[2]int) []any { return []any{&row[0], &row[1]} },
			"outdated_runs", sweep.ID, runs, build.Numerics)
		if err != nil {
			return 0, err
		}
		if count, numerics := outdated[0], outdated[1]; count > 0 {
			if !upgrade {
				return 0, fmt.Errorf("%d runs of %q began under numerics version %d, "+
					"and this slotwise has version %d, so they would not reach the same weights; "+
					"use the slotwise that began them, or add --upgrade to go on regardless",
					count, sweep.Name, numerics, build.Numerics)
			}
			if _, err := tx.PauseOutdated(ctx, sweep.ID, build.Numerics); err != nil { // no iteration may mix the two
				return 0, err
			}
			tx.exec("upgrade_runs", sweep.ID, runs, build.Numerics, build.Version)
		}
		if runs == nil && upgrade && build.Tools != "" {
			if err := tx.retool(ctx, sweep.ID, build); err != nil {
				return 0, err
			}
		}
		if runs == nil {
			tx.exec("release_sweep", sweep.ID)
		}
		return one(ctx, tx, whole[int], "release_runs", sweep.ID, runs)
	})
}

// retool has all of a sweep's evaluations from now on done with the build's tools.
func (tx *Tx) retool(ctx context.Context, sweep SweepID, build Build) error {
	runs, err := collect(ctx, tx, whole[int64], "retool_runs", sweep, build.Tools, build.Version)
	if err != nil || len(runs) == 0 {
		return err
	}
	tx.exec("retool_work", sweep, build.Tools)
	_, err = tx.hold(ctx, sweep, runs, false) // their jobs may be queued for workers with the old tools
	return err
}

// Retry lets failed runs go on from their latest checkpoint, and repeats the failed evaluations of their models.
func (s *Store) Retry(ctx context.Context, selection Selection) (int, error) {
	return s.controlIfNeeded(ctx, selection, func(tx *Tx, sweep Sweep, runs []int64) (int, error) {
		failed, err := collect(ctx, tx, whole[int64], "retry_runs", sweep.ID, runs)
		if err != nil {
			return 0, err
		}
		evaluated, err := tx.retryRequests(ctx, sweep.ID, runs)
		return len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(failed, evaluated))))), err
	})
}

// Extend moves the finish line of a sweep out to so many iterations in all, for its later trials too.
func (s *Store) Extend(ctx context.Context, name string, iterations int) (int, error) {
	return s.control(ctx, Selection{Sweep: name}, func(tx *Tx, sweep Sweep, _ []int64) (int, error) {
		if err := tx.checkExtension(ctx, sweep, nil, iterations); err != nil {
			return 0, err
		}
		sweep.Definition.Extended = max(sweep.Definition.Extended, iterations)
		tx.Redefine(sweep.ID, sweep.Definition)
		return one(ctx, tx, whole[int], "extend_sweep", sweep.ID, iterations)
	})
}

// ExtendSome trains the selected runs, and all those of some trials, to so many iterations in all,
// even if the search has stopped them.
func (s *Store) ExtendSome(ctx context.Context, selection Selection, trials []int64, iterations int) (int, error) {
	return s.control(ctx, selection, func(tx *Tx, sweep Sweep, runs []int64) (int, error) {
		type member struct{ trial, run int64 }
		fields := func(m *member) []any { return []any{&m.trial, &m.run} }
		members, err := collect(ctx, tx, fields, "runs_of_trials", sweep.ID, trials)
		if err != nil {
			return 0, err
		}
		for _, m := range members {
			if m.run == 0 {
				return 0, fmt.Errorf("the sweep %q has no trial %d", sweep.Name, m.trial)
			}
			runs = append(runs, m.run)
		}
		if err := tx.checkExtension(ctx, sweep, runs, iterations); err != nil {
			return 0, err
		}
		extended, err := one(ctx, tx, whole[int], "extend_runs", sweep.ID, runs, iterations)
		tx.exec("extend_whole_trials", sweep.ID, runs, iterations)
		return extended, err
	})
}

// checkExtension says why some runs, or all for nil, cannot be extended to so many iterations.
func (tx *Tx) checkExtension(ctx context.Context, sweep Sweep, runs []int64, iterations int) error {
	if iterations < 1 || iterations > MaxIterations {
		return fmt.Errorf("the iterations are %d, and must be from 1 to %d", iterations, MaxIterations)
	}
	if sweep.Cancelled {
		return fmt.Errorf("the sweep %q was cancelled; `slotwise resume` it first", sweep.Name)
	}
	shortest, err := one(ctx, tx, whole[int], "shortest_run", sweep.ID, runs)
	if err == nil && iterations < shortest {
		const advice = "give the total, not the number to add"
		err = fmt.Errorf("the runs of %q already go to iteration %d; %s", sweep.Name, shortest, advice)
	}
	return err
}

// Delete removes a sweep with all its results and models. It refuses while other sweeps descend from it.
func (s *Store) Delete(ctx context.Context, name string) error {
	_, err := s.control(ctx, Selection{Sweep: name}, func(tx *Tx, sweep Sweep, _ []int64) (int, error) {
		children, err := collect(ctx, tx, whole[string], "child_sweeps", sweep.ID)
		if err != nil {
			return 0, err
		}
		if len(children) > 0 {
			return 0, fmt.Errorf("other sweeps start from models of %q; delete them first: %s",
				name, strings.Join(children, ", "))
		}
		tx.exec("delete_sweep", sweep.ID)
		tx.exec("lock_all", pruneLock)
		tx.exec("delete_ended_jobs", sweep.ID)
		tx.exec("delete_unused_blobs")
		return 0, nil
	})
	return err
}
