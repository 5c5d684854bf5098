// Package store holds every query that slotwise makes of Postgres.
//
// The SQL is in statements/*.sql, each statement under a line "-- name: NAME".
//
// Two kinds of advisory lock order the writers:
//
//  1. A coordinator holds a session lock, on one sweep or on all, for as long as it leads, and
//     commits only on that session. One that has lost its place therefore cannot commit.
//  2. Every transaction, a coordinator's or a command's, locks each sweep that it writes to.
//     A command marks its sweep as changed, and the coordinator looks for such marks at the start
//     of each transaction. So what the coordinator remembers is always what Postgres holds.
//     A migration and a restore lock them all.
package store

import (
	"context"
	"embed"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Store is a migrated database. It is safe for concurrent use.
type Store struct {
	pool *pgxpool.Pool
}

// Open brings a database up to date, and refuses one that a newer version has written.
// The pool stays the caller's to close.
func Open(ctx context.Context, pool *pgxpool.Pool) (*Store, error) {
	if err := migrate(ctx, pool); err != nil {
		return nil, err
	}
	return &Store{pool}, nil
}

// Pool returns the store's connections.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Reader returns a Reader on those connections.
func (s *Store) Reader() *Reader { return NewReader(s.pool) }

//go:embed statements/*.sql
var statementFiles embed.FS

var statements = func() map[string]string {
	byName := map[string]string{}
	paths, _ := fs.Glob(statementFiles, "statements/*.sql") // embedded, so neither call can fail
	for _, path := range paths {
		text, _ := statementFiles.ReadFile(path)
		for _, section := range strings.Split(string(text), "-- name: ")[1:] {
			name, body, _ := strings.Cut(section, "\n")
			byName[name] = body
		}
	}
	return byName
}()

func statement(name string) string {
	text, ok := statements[name]
	if !ok {
		panic("store: no statement named " + name)
	}
	return text
}

// querier is a pool or a Tx.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// collect runs a named statement, and scans each row into the fields that into points out.
func collect[T any](ctx context.Context, db querier, into func(*T) []any, name string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, statement(name), args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (T, error) {
		var value T
		err := row.Scan(into(&value)...)
		return value, err
	})
}

// one is collect for a statement that gives a single row. With none, the error is pgx.ErrNoRows.
func one[T any](ctx context.Context, db querier, into func(*T) []any, name string, args ...any) (value T, err error) {
	values, err := collect(ctx, db, into, name, args...)
	if err != nil {
		return value, err
	}
	if len(values) == 0 {
		return value, pgx.ErrNoRows
	}
	return values[0], nil
}

// whole scans a row of one column.
func whole[T any](value *T) []any { return []any{value} }

// column returns one field of each row, for a statement that unnests its arguments.
func column[R, F any](rows []R, field func(R) F) []F {
	values := make([]F, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}

// storable returns text that came from a worker as Postgres can hold it. One bad byte would
// otherwise fail the commit of everybody's results, every time.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
