package store

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
)

// The first keys of the advisory locks. Every version must agree on them.
const (
	pruneLock = 0x736c7700 + iota
	leadLock
	writeLock
)

// ErrLocked says that another coordinator is in charge.
var ErrLocked = errors.New("another slotwise process is running this sweep")

// Lead is a coordinator's sole right to run a sweep, or all of them. It lasts as long as its
// connection, which needs a session of its own: a pooler in transaction mode will not do.
type Lead struct {
	conn  *pgx.Conn
	scope SweepID
	lists map[int64]bool // the name lists known to be stored
}

// Lead waits up to patience for the right to run a sweep, or AllSweeps, and then returns
// ErrLocked. The right lapses if it is not used for the lease.
func (s *Store) Lead(ctx context.Context, scope SweepID, lease, patience time.Duration) (_ *Lead, err error) {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	lead := &Lead{conn: pooled.Hijack(), scope: scope, lists: map[int64]bool{}}
	defer func() {
		if err != nil {
			lead.Close()
		}
	}()
	milliseconds := strconv.FormatInt(lease.Milliseconds(), 10)
	if _, err := lead.conn.Exec(ctx, statement("limit_session"), milliseconds); err != nil {
		return nil, err
	}
	for start := time.Now(); ; {
		switch leading, err := one(ctx, lead.conn, whole[bool], "try_lead", leadLock, scope); {
		case err != nil:
			return nil, err
		case leading:
			// A newer version may have come while this one stood by.
			if _, err := missingMigrations(ctx, lead.conn); err != nil {
				return nil, err
			}
			return lead, nil
		case time.Since(start) > patience:
			return nil, ErrLocked
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Close gives up the lead, and rolls back any transaction.
func (l *Lead) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.conn.Close(ctx) // the server ends the session either way
}

// Attention says what commands have done to a sweep that has work.
type Attention int

// The kinds of attention.
const (
	Untouched Attention = iota
	Changed             // the coordinator must read it again
	Held                // by a command under way, so the transaction must not write to it
)

// Begin starts a transaction, and returns the sweeps in scope that have work. Where that is all
// of them, it waits for no command. After any error, in this call or on the Tx, close the Lead.
func (l *Lead) Begin(ctx context.Context) (*Tx, map[SweepID]Attention, error) {
	tx := begin(l.conn, l.lists)
	tx.exec("share_all", writeLock)
	var newest string
	tx.batch.Queue(statement("newest_migration")).QueryRow(func(row pgx.Row) error { return row.Scan(&newest) })
	locked, changed := map[SweepID]bool{}, map[SweepID]bool{}
	if l.scope == AllSweeps {
		tx.queueFlags(locked, "lock_busy_sweeps", writeLock)
	} else {
		tx.exec("lock_sweep", writeLock, l.scope)
		locked[l.scope] = true
	}
	tx.queueFlags(changed, "busy_sweeps", l.scope) // a statement of its own, to see what the locks' last holders wrote
	if err := cmp.Or(tx.flush(ctx), checkKnown(newest)); err != nil {
		return nil, nil, err
	}
	busy := map[SweepID]Attention{}
	for id, isChanged := range changed {
		switch {
		case !locked[id]:
			busy[id] = Held
		case isChanged:
			busy[id] = Changed
		default:
			busy[id] = Untouched
		}
	}
	return tx, busy, nil
}

// queueFlags has the next flush read a statement's rows, each a sweep and a boolean.
func (tx *Tx) queueFlags(into map[SweepID]bool, name string, args ...any) {
	tx.batch.Queue(statement(name), args...).Query(func(rows pgx.Rows) error {
		var id SweepID
		var flag bool
		_, err := pgx.ForEachRow(rows, []any{&id, &flag}, func() error { into[id] = flag; return nil })
		return err
	})
}
