// Package servertest gives tests real servers, with no set-up.
//
// All test processes of a user share one PostgreSQL server, which stops when the last has exited.
package servertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"slotwise/internal/natsserver"
	"slotwise/internal/pgserver"
)

var postgres = sync.OnceValues(func() (*pgserver.Server, error) {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("slotwise-test-%d", os.Geteuid()))
	return pgserver.Start(context.Background(), pgserver.Options{Dir: dir, Notices: os.Stderr, Disposable: true})
})

// IgnoreServer tells goleak of the goroutine that waits for the shared server to end.
func IgnoreServer() goleak.Option {
	return goleak.IgnoreAnyFunction("slotwise/internal/pgserver.plan.startKeeper.func1")
}

// DatabaseURL returns the address of an empty database, which is dropped when the test ends.
func DatabaseURL(t testing.TB) string {
	t.Helper()
	server, err := postgres()
	if err != nil {
		t.Fatal(err)
	}
	administer := func(statement string) {
		ctx := context.Background() // the test's own has ended by clean-up
		conn, err := pgx.Connect(ctx, server.URL("postgres"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, statement); err != nil {
			t.Fatal(err)
		}
	}
	name := "test_" + strings.ToLower(rand.Text())
	administer("CREATE DATABASE " + name)
	t.Cleanup(func() { administer("DROP DATABASE " + name + " WITH (FORCE)") })
	return server.URL(name)
}

// Database returns a pool on an empty database. Both last until the test ends.
func Database(t testing.TB) *pgxpool.Pool {
	t.Helper()
	pool, err := pgxpool.New(context.Background(), DatabaseURL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

// NATSServer returns an empty in-process server with JetStream, which stops when the test ends.
func NATSServer(t testing.TB) *natsserver.Server {
	t.Helper()
	server, err := natsserver.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// NATS returns a connection to a new NATSServer.
func NATS(t testing.TB) *nats.Conn {
	t.Helper()
	conn, err := NATSServer(t).Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}
