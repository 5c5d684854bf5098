package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/jackc/pgx/v5"

	"slotwise/internal/files"
	"slotwise/schema"
)

// SweepID numbers a sweep.
type SweepID int64

const (
	// AllSweeps is the scope of a cluster's coordinator.
	AllSweeps SweepID = 0
	// Heuristics is the nameless sweep that holds the evaluations that need no model.
	Heuristics SweepID = 1
)

// ErrNoSweep says that no sweep has the name.
var ErrNoSweep = errors.New("no sweep")

// Sweep is a sweep as stored.
type Sweep struct {
	ID                SweepID
	Name              string
	Definition        *schema.Sweep
	Paused, Cancelled bool
	Busy              bool // a coordinator has work to do for it
}

func sweepFields(s *Sweep) []any {
	s.Definition = &schema.Sweep{Defaults: schema.DefaultParams()} // for parameters added since it was stored
	return []any{&s.ID, &s.Name, overlay{s.Definition}, &s.Paused, &s.Cancelled, &s.Busy}
}

// Sweep returns the sweep of that name.
func (s *Store) Sweep(ctx context.Context, name string) (Sweep, error) {
	sweep, err := one(ctx, s.pool, sweepFields, "sweep_named", name)
	if errors.Is(err, pgx.ErrNoRows) {
		err = noSweep(ctx, s.pool, name)
	}
	return sweep, err
}

func noSweep(ctx context.Context, db querier, name string) error {
	names, err := collect(ctx, db, whole[string], "sweep_names")
	switch {
	case err != nil:
		return err
	case len(names) == 0 && name == "":
		return fmt.Errorf("there is %w yet; `slotwise init sweep.yaml` writes one", ErrNoSweep)
	case len(names) == 0:
		return fmt.Errorf("%w is named %q: the database has none yet; `slotwise doctor` says which database this is",
			ErrNoSweep, name)
	case path.Ext(name) == ".yaml" || path.Ext(name) == ".yml":
		return fmt.Errorf("%w is named %q; give the sweep's name, not its file%s",
			ErrNoSweep, name, files.Suggest(strings.TrimSuffix(path.Base(name), path.Ext(name)), names))
	}
	return fmt.Errorf("%w is named %q%s", ErrNoSweep, name, files.Suggest(name, names))
}

// Sweep returns a sweep.
func (tx *Tx) Sweep(ctx context.Context, id SweepID) (Sweep, error) {
	return one(ctx, tx, sweepFields, "sweep_numbered", id)
}

// Submit stores a sweep if its name is new, and passes the sweep of that name to fill.
// Nothing is stored unless fill succeeds.
func (s *Store) Submit(ctx context.Context, definition *schema.Sweep, fill func(*Tx, Sweep) error) error {
	return s.transact(ctx, func(tx *Tx) error {
		tx.exec("create_sweep", definition.Name, definition, definition.Metric.Name,
			definition.Metric.Goal == "maximize")
		sweep, err := one(ctx, tx, sweepFields, "sweep_named", definition.Name)
		if err != nil {
			return err
		}
		tx.exec("lock_sweep", writeLock, sweep.ID)
		if sweep, err = tx.Sweep(ctx, sweep.ID); err != nil { // as the lock's last holder left it
			return err
		}
		return fill(tx, sweep)
	})
}

// Redefine replaces a sweep's definition.
func (tx *Tx) Redefine(id SweepID, definition *schema.Sweep) {
	tx.exec("redefine_sweep", id, definition, definition.MetricParameters())
}

// MarkChanged has the coordinator look at a sweep again.
func (tx *Tx) MarkChanged(id SweepID) { tx.exec("mark_changed", id) }

// MarkRead records that the coordinator has taken in a sweep's changes.
func (tx *Tx) MarkRead(id SweepID) { tx.exec("mark_read", id) }

// MarkIdle records that a sweep has nothing left to do.
func (tx *Tx) MarkIdle(id SweepID) { tx.exec("mark_idle", id) }
