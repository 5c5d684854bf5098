package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Tx is a transaction that locks the sweeps that it writes to. Its writes wait, and travel together with the
// next read or the commit, which is where their errors appear.
type Tx struct {
	conn  *pgx.Conn
	batch *pgx.Batch
	cuts  []*pgx.Batch // to be sent before it
	lists map[int64]bool
}

func begin(conn *pgx.Conn, lists map[int64]bool) *Tx {
	tx := &Tx{conn: conn, batch: &pgx.Batch{}, lists: lists}
	tx.batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED") // so that reads see what the lock's last holder wrote
	return tx
}

func (tx *Tx) exec(name string, args ...any) { tx.batch.Queue(statement(name), args...) }

// cut has the writes so far travel by themselves. pgx encodes all that travels together in memory.
func (tx *Tx) cut() {
	if tx.batch.Len() > 0 {
		tx.cuts, tx.batch = append(tx.cuts, tx.batch), &pgx.Batch{}
	}
}

func (tx *Tx) flush(ctx context.Context) error {
	tx.cut()
	batches := tx.cuts
	tx.cuts = nil
	for _, batch := range batches {
		if err := tx.conn.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
	}
	return nil
}

// Query sends the waiting writes, and then reads.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if err := tx.flush(ctx); err != nil {
		return nil, err
	}
	return tx.conn.Query(ctx, sql, args...)
}

// Commit sends the waiting writes, and makes the transaction durable.
func (tx *Tx) Commit(ctx context.Context) error {
	tx.batch.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
		if tag.String() == "ROLLBACK" { // which is how Postgres answers, with no error, after a statement has failed
			return pgx.ErrTxCommitRollback
		}
		return nil
	})
	return tx.flush(ctx)
}

// transact runs a command's transaction, in which change must lock the sweep that it writes to.
func (s *Store) transact(ctx context.Context, change func(*Tx) error) error {
	return s.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		tx := begin(conn.Conn(), map[int64]bool{})
		tx.exec("limit_command")
		tx.exec("share_all", writeLock)
		if err := change(tx); err != nil {
			_, _ = conn.Exec(ctx, "ROLLBACK") // failing that, the pool closes the connection
			return err
		}
		return tx.Commit(ctx)
	})
}

// change runs a command's transaction on a sweep, and has the coordinator look at the sweep again.
func (s *Store) change(ctx context.Context, sweep SweepID, change func(*Tx) error) error {
	return s.transact(ctx, func(tx *Tx) error {
		tx.exec("lock_sweep", writeLock, sweep)
		tx.MarkChanged(sweep)
		return change(tx)
	})
}
