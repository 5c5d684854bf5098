package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"slotwise/schema"
)

// Checkpoint is a stored model, with all that its run needs to go on.
type Checkpoint struct {
	Run       int64
	Iteration int
	Model     string // the hash of the weights
	Data      []byte
}

var (
	runReference = regexp.MustCompile(`^(\d{1,7})$|^(\d{1,18}):(\d{1,9})$`)
	hashPrefix   = regexp.MustCompile(`^[0-9a-fA-F]{8,64}$`)
)

// FindModel returns the checkpoint that a user means by one of these, tried in order:
//
//	SWEEP          the best of the top configuration on its first board
//	RUN            the best of that run_id, or its latest if it has no score
//	RUN:ITERATION
//	HASH           the first 8 or more digits of a model_sha256
func (s *Store) FindModel(ctx context.Context, reference string) (Checkpoint, error) {
	return findModel(ctx, s.pool, "checkpoint", reference)
}

// findModel reads the checkpoint with the named statement.
func findModel(ctx context.Context, db querier, read, reference string) (Checkpoint, error) {
	for attempt := 0; ; attempt++ {
		place, err := locate(ctx, db, reference)
		if err != nil {
			return place, err
		}
		found, err := one(ctx, db, func(c *Checkpoint) []any { return []any{&c.Run, &c.Iteration, &c.Model, &c.Data} },
			read, place.Run, place.Iteration)
		if !errors.Is(err, pgx.ErrNoRows) {
			return found, err
		}
		if attempt == 2 { // a running sweep's best can be bettered, and thinned, between the two reads
			return place, notAvailable(place.Run, place.Iteration)
		}
	}
}

// Winner is the best checkpoint of the top configuration on one board.
type Winner struct {
	Board     int
	Params    map[string]any
	Run       int64
	Iteration int
}

// Winners returns the winner of each of a sweep's boards that has one, in the boards' order. It fails if none has.
func (s *Store) Winners(ctx context.Context, sweep Sweep) ([]Winner, error) {
	return winnersOf(ctx, s.pool, sweep)
}

func winnersOf(ctx context.Context, db querier, sweep Sweep) ([]Winner, error) {
	fields := func(w *Winner) []any { return []any{&w.Board, &w.Params, &w.Run, &w.Iteration} }
	winners, err := collect(ctx, db, fields, "best_of_boards", sweep.ID)
	if err == nil && len(winners) == 0 {
		err = fmt.Errorf("the sweep %q has no model with a score", sweep.Name)
	}
	return winners, err
}

// locate returns the Run and Iteration that a reference means.
func locate(ctx context.Context, db querier, reference string) (place Checkpoint, err error) {
	fields := func(c *Checkpoint) []any { return []any{&c.Run, &c.Iteration} }
	sweep, err := one(ctx, db, sweepFields, "sweep_named", reference)
	if err == nil {
		winners, err := winnersOf(ctx, db, sweep)
		if err != nil {
			return place, err
		}
		return Checkpoint{Run: winners[0].Run, Iteration: winners[0].Iteration}, nil
	}
	if !errors.Is(err, pgx.ErrNoRows) {
		return place, err
	}

	switch numbers := runReference.FindStringSubmatch(reference); {
	case numbers != nil && numbers[1] != "":
		run, _ := strconv.ParseInt(numbers[1], 10, 64)
		if place, err = one(ctx, db, fields, "best_of_run", run); errors.Is(err, pgx.ErrNoRows) {
			err = noRun(run)
		}
		return place, err
	case numbers != nil:
		place.Run, _ = strconv.ParseInt(numbers[2], 10, 64)
		place.Iteration, _ = strconv.Atoi(numbers[3])
		return place, nil
	case !hashPrefix.MatchString(reference):
		return place, noSweep(ctx, db, reference)
	}
	switch places, err := collect(ctx, db, fields, "models_by_prefix", strings.ToLower(reference)); {
	case err != nil:
		return place, err
	case len(places) == 0:
		return place, fmt.Errorf("no model_sha256 that starts with %s is available; "+
			"the models view lists those that are", reference)
	case len(places) > 1:
		return place, fmt.Errorf("more than one model_sha256 starts with %s; give more of its digits", reference)
	default:
		return places[0], nil
	}
}

func noRun(run int64) error { return fmt.Errorf("there is no run %d", run) }

func notAvailable(run int64, iteration int) error {
	return fmt.Errorf("run %d has no checkpoint of iteration %d: it was thinned or is yet to come; "+
		"the models view lists those available", run, max(iteration, 0))
}

func (s *Store) sweepOf(ctx context.Context, run int64) (SweepID, error) {
	sweep, err := one(ctx, s.pool, whole[SweepID], "sweep_of_run", run)
	if errors.Is(err, pgx.ErrNoRows) {
		err = noRun(run)
	}
	return sweep, err
}

// Pin keeps a checkpoint from being thinned, or lets it be again. The reference is as for FindModel.
func (s *Store) Pin(ctx context.Context, reference string, pinned bool) (Checkpoint, error) {
	checkpoint, err := s.FindModel(ctx, reference)
	if err != nil {
		return checkpoint, err
	}
	sweep, err := s.sweepOf(ctx, checkpoint.Run)
	if err != nil {
		return checkpoint, err
	}
	return checkpoint, s.transact(ctx, func(tx *Tx) error {
		tx.exec("lock_sweep", writeLock, sweep)
		_, err := one(ctx, tx, whole[bool], "pin", checkpoint.Run, checkpoint.Iteration, pinned)
		if errors.Is(err, pgx.ErrNoRows) {
			return notAvailable(checkpoint.Run, checkpoint.Iteration)
		}
		tx.Thin([]int64{checkpoint.Run})
		return err
	})
}

// AddParent fixes which checkpoint a value of a sweep's parent parameter means, unless that is fixed already.
// It returns the checkpoint's data.
func (tx *Tx) AddParent(ctx context.Context, sweep SweepID, reference string) ([]byte, error) {
	if data, err := one(ctx, tx, whole[[]byte], "parent", sweep, reference); !errors.Is(err, pgx.ErrNoRows) {
		return data, err
	}
	parent, err := findModel(ctx, tx, "hold_checkpoint", reference)
	if err == nil {
		tx.exec("add_parent", sweep, reference, parent.Run, parent.Iteration)
	}
	return parent.Data, err
}

// TrainingSets returns what a sweep's parent and its ancestors were trained on. It returns none if the
// reference means no stored model. For a sweep that has that parent already, it means the model that it did then.
func (s *Store) TrainingSets(ctx context.Context, sweep, reference string) ([]schema.TrainingSet, error) {
	run, err := one(ctx, s.pool, whole[int64], "parent_run", sweep, reference)
	if errors.Is(err, pgx.ErrNoRows) {
		parent, err := locate(ctx, s.pool, reference)
		if err != nil {
			return nil, nil //nolint:nilerr // it may be a file, and if not, the submission refuses it
		}
		run = parent.Run
	} else if err != nil {
		return nil, err
	}
	fields := func(set *schema.TrainingSet) []any { return []any{&set.MaxOps, &set.Hash, &set.Data} }
	return collect(ctx, s.pool, fields, "training_sets", run)
}
