package store

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/flate"

	"slotwise/schema"
)

// A backup is a zip archive. migrations/ holds those that made the tables, and tables/ each table's
// rows in the binary format of COPY, which every version of PostgreSQL reads and writes alike.

var (
	// ErrNoBackup says that a file is something else.
	ErrNoBackup = errors.New("`slotwise backup` did not write this file")
	// ErrOccupied says that a database has something to lose.
	ErrOccupied = errors.New("the database already holds results, or has a coordinator")
)

func tableEntry(table string) string { return "tables/" + table + ".copy" }

func tableName(table string) string { return pgx.Identifier{"store", table}.Sanitize() }

// Backup writes one instant of the database. Runs go on meanwhile.
func (s *Store) Backup(ctx context.Context, to io.Writer) error {
	archive := zip.NewWriter(to)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	if err := archive.AddFS(schema.Migrations); err != nil {
		return err
	}
	options := pgx.TxOptions{BeginQuery: statement("begin_backup") + statement("lift_timeouts")}
	if err := pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) error {
		if _, err := missingMigrations(ctx, tx); err != nil {
			return err
		}
		tables, err := collect(ctx, tx, whole[string], "tables")
		if err != nil {
			return err
		}
		for _, table := range tables {
			header := &zip.FileHeader{Name: tableEntry(table), Method: zip.Deflate, Modified: time.Now()}
			if table == "checkpoint" { // most of a backup, and weights hardly shrink
				header.Method = zip.Store
			}
			entry, err := archive.CreateHeader(header)
			if err != nil {
				return err
			}
			dump := "COPY " + tableName(table) + " TO STDOUT (FORMAT binary)"
			if _, err := tx.Conn().PgConn().CopyTo(ctx, entry, dump); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return archive.Close()
}

// Restore loads a backup, all or nothing, into a database that holds no results, and brings it up to date.
// It makes the tables with this program's own migrations, so no SQL in the backup is run.
func Restore(ctx context.Context, pool *pgxpool.Pool, backup fs.FS) (*Store, error) {
	applied := migrationsIn(backup)
	if len(applied) == 0 {
		return nil, ErrNoBackup
	}
	if err := checkKnown(applied...); err != nil {
		return nil, err
	}
	if err := alone(ctx, pool, func(tx pgx.Tx) error {
		if err := vacate(ctx, tx); err != nil {
			return err
		}
		if err := apply(ctx, tx, applied); err != nil {
			return err
		}
		if err := load(ctx, tx, backup); err != nil {
			return err
		}
		return apply(ctx, tx, migrationsAfter(applied))
	}); err != nil {
		return nil, err
	}
	return &Store{pool}, nil
}

// vacate drops the empty tables that any command leaves in a new database.
func vacate(ctx context.Context, tx pgx.Tx) error {
	if missing, err := missingMigrations(ctx, tx); err != nil || len(missing) == len(migrations) {
		return err
	}
	switch vacant, err := one(ctx, tx, whole[bool], "is_vacant", leadLock); {
	case err != nil:
		return err
	case !vacant:
		return ErrOccupied
	}
	_, err := tx.Exec(ctx, statement("drop_everything"))
	return err
}

// load fills every table. The foreign keys are checked at the end, in bulk, so the order is free.
func load(ctx context.Context, tx pgx.Tx, backup fs.FS) error {
	var dropKeys, addKeys string
	if err := tx.QueryRow(ctx, statement("foreign_keys")).Scan(&dropKeys, &addKeys); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, dropKeys); err != nil {
		return err
	}
	tables, err := collect(ctx, tx, whole[string], "tables")
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := loadTable(ctx, tx, backup, table); err != nil {
			return fmt.Errorf("the table %s: %w", table, err)
		}
	}
	_, err = tx.Exec(ctx, addKeys+";"+statement("advance_identities"))
	return err
}

func loadTable(ctx context.Context, tx pgx.Tx, backup fs.FS, table string) error {
	rows, err := backup.Open(tableEntry(table))
	if err != nil {
		return err
	}
	defer rows.Close()
	name := tableName(table)
	if _, err := tx.Exec(ctx, "TRUNCATE "+name); err != nil {
		return err
	}
	fill := "COPY " + name + " FROM STDIN (FORMAT binary, FREEZE)"
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, rows, fill); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "ANALYZE "+name)
	return err
}
