package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotwise/schema"
)

// ErrNewer says that this program is too old for the database.
var ErrNewer = errors.New("the database was written by a newer slotwise")

// migrations names those of this version, in order.
var migrations = migrationsIn(schema.Migrations)

func migrationsIn(tree fs.FS) []string {
	entries, _ := fs.ReadDir(tree, "migrations") // a tree with no such folder has none
	return column(entries, fs.DirEntry.Name)
}

// migrate applies the missing migrations, all or none. A database that has them all is only read.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	missing, err := missingMigrations(ctx, pool)
	if err != nil || len(missing) == 0 {
		return err
	}
	return alone(ctx, pool, func(tx pgx.Tx) error {
		missing, err := missingMigrations(ctx, tx) // another process may have had the lock first
		if err != nil {
			return err
		}
		return apply(ctx, tx, missing)
	})
}

// alone runs a transaction while no other writes, for as long as it takes.
func alone(ctx context.Context, pool *pgxpool.Pool, change func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, statement("lift_timeouts")); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, statement("lock_all"), writeLock); err != nil {
			return err
		}
		return change(tx)
	})
}

// apply runs the named migrations.
func apply(ctx context.Context, tx pgx.Tx, names []string) error {
	if _, err := tx.Exec(ctx, statement("prepare_migrations")); err != nil {
		return fmt.Errorf("preparing the database: %w", err)
	}
	for _, name := range names {
		text, err := schema.Migrations.ReadFile(path.Join("migrations", name))
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, string(text)); err != nil {
			return fmt.Errorf("migration %s: %w", name, err)
		}
		if _, err := tx.Exec(ctx, statement("record_migration"), name); err != nil {
			return err
		}
	}
	return nil
}

// missingMigrations returns the names of those yet to be applied, in order.
func missingMigrations(ctx context.Context, db querier) ([]string, error) {
	if exists, err := one(ctx, db, whole[bool], "has_migrations"); err != nil || !exists {
		return migrations, err
	}
	applied, err := collect(ctx, db, whole[string], "applied_migrations")
	if err != nil {
		return nil, err
	}
	return migrationsAfter(applied), checkKnown(applied...)
}

func migrationsAfter(applied []string) []string {
	return slices.DeleteFunc(slices.Clone(migrations), func(name string) bool { return slices.Contains(applied, name) })
}

func checkKnown(applied ...string) error {
	for _, name := range applied {
		if !slices.Contains(migrations, name) {
			return fmt.Errorf("%w (it has the migration %s); upgrade this one", ErrNewer, name)
		}
	}
	return nil
}
