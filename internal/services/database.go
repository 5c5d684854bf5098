// Package services connects slotwise's processes to their services, embedded or a
// cluster's, and serves their health and metrics.
package services

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"slotwise/internal/pgserver"
)

// Database says where results are kept.
type Database struct {
	URL       string // a server's; empty means the embedded one
	ReaderURL string // a select-only login on that server; empty makes one

	Home    string // of the embedded server
	Bin     string
	Mirror  string
	Notices io.Writer
}

const (
	connectTimeout = 10 * time.Second
	// leastPoolSize leaves room for queries beside the connections that listen and hold locks.
	leastPoolSize = 8
)

// Embedded returns the options of the embedded server.
func (d Database) Embedded() pgserver.Options {
	return pgserver.Options{Dir: filepath.Join(d.Home, "postgres"), Bin: d.Bin, Mirror: d.Mirror, Notices: d.Notices}
}

// Hold returns the database's URL, and keeps the embedded server running until release is called.
func (d Database) Hold(ctx context.Context) (url string, release func(), err error) {
	if d.URL != "" {
		return d.URL, func() {}, nil
	}
	if d.Home == "" {
		return "", nil, errors.New("there is no home folder for the embedded database; set SLOTWISE_HOME")
	}
	server, err := pgserver.Start(ctx, d.Embedded())
	if err != nil {
		return "", nil, err
	}
	return server.URL("postgres"), server.Close, nil
}

// Open connects as the database's owner.
func (d Database) Open(ctx context.Context) (pool *pgxpool.Pool, release func(), err error) {
	url, stop, err := d.Hold(ctx)
	if err != nil {
		return nil, nil, err
	}
	if pool, err = connectURL(ctx, "database_url", url); err != nil {
		stop()
		return nil, nil, err
	}
	return pool, func() { pool.Close(); stop() }, nil
}

func connectURL(ctx context.Context, setting, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx quotes the URL, and cannot find the password in a malformed one.
		_, reason, _ := strings.Cut(err.Error(), "`: ")
		if reason == "" || strings.Contains(reason, "failed to parse") {
			reason = "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
				"with special characters in the password percent-encoded"
		}
		return nil, fmt.Errorf("setting %s: %s", setting, reason)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = max(config.MaxConns, leastPoolSize)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "slotwise"
	}
	return connect(ctx, config)
}

func connect(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("database: %w", err)
	}
	return pool, nil
}
