package cli

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"slotwise/internal/services"
	"slotwise/store"
)

// openDatabase connects to a cluster's database if one is set, and else to the embedded one.
func (s *settings) openDatabase(ctx context.Context) (pool *pgxpool.Pool, release func(), err error) {
	allowToWindDown(serviceGrace)
	return s.database.Open(ctx)
}

// openStore is openDatabase, with the tables brought up to date.
func (s *settings) openStore(ctx context.Context) (st *store.Store, release func(), err error) {
	pool, release, err := s.openDatabase(ctx)
	if err != nil {
		return nil, nil, err
	}
	if st, err = store.Open(ctx, pool); err != nil {
		release()
		return nil, nil, err
	}
	return st, release, nil
}

// readResults connects to the same database as a role that can only select.
func (s *settings) readResults(ctx context.Context) (reader *store.Reader, release func(), err error) {
	var pool *pgxpool.Pool
	if s.database.ReaderURL != "" {
		if pool, err = s.database.OpenGivenReader(ctx); err != nil {
			return nil, nil, err
		}
		return store.NewReader(pool), pool.Close, nil
	}
	owner, releaseOwner, err := s.openStore(ctx)
	if err != nil {
		return nil, nil, err
	}
	if pool, err = services.OpenReader(ctx, owner.Pool()); err != nil {
		releaseOwner()
		return nil, nil, err
	}
	return store.NewReader(pool), func() { pool.Close(); releaseOwner() }, nil
}
