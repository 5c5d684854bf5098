// Package pgserver runs the embedded database: a real PostgreSQL server that
// listens only on a socket in a private folder, for as long as any process uses it.
//
// Two file locks, which the kernel drops however their holders die, govern its life:
//
//   - Every user shares users.lock. A keeper process waits to hold it alone,
//     which means that the last user has gone, and then stops the server.
//   - The keeper and every process of the server hold server.lock. Whoever can
//     take it knows that no server runs on this host, and starts one.
//
// Some shared disks keep locks per host, so a claim file also names the host.
package pgserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"slotwise/internal/filelock"
)

// Options say where the server keeps its state and where its programs come from.
type Options struct {
	Dir        string    // made private to the user
	Bin        string    // the folder of postgres and initdb; empty searches the usual places
	Mirror     string    // where to download PostgreSQL if none is installed; empty is the publisher's site
	Notices    io.Writer // told of a download or a takeover; may be nil
	Disposable bool      // never syncs to disk, for tests
}

// Server is one user's hold on the running server.
type Server struct {
	dir    folder
	socket string
	hold   *os.File
	keeper <-chan struct{} // closed when the keeper has ended; nil unless this process started it
}

const (
	superuser     = "slotwise"
	port          = "5432" // only part of the socket's name
	startPatience = 2 * time.Minute
	stopPatience  = 30 * time.Second
	startingUp    = "57P03" // SQLSTATE cannot_connect_now
)

var errStarting = errors.New("the server is starting")

// pause is how long to wait before looking again. Starting and stopping usually take milliseconds.
func pause(began time.Time) time.Duration {
	return min(time.Millisecond+time.Since(began)/50, 100*time.Millisecond)
}

// Start joins the server in opts.Dir, first creating and starting it if need be.
func Start(ctx context.Context, opts Options) (*Server, error) {
	dir, err := openFolder(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("embedded database: %w", err)
	}
	hold, err := filelock.Wait(dir.usersLock(), filelock.Shared)
	if err != nil {
		return nil, fmt.Errorf("embedded database: %w", err)
	}
	s := &Server{dir: dir, hold: hold}
	if err := s.awaitReady(ctx, opts); err != nil {
		s.Close()
		return nil, fmt.Errorf("embedded database: %w", cmp.Or(ctx.Err(), err)) // Ctrl-C makes initdb fail too
	}
	return s, nil
}

// URL returns the address of a database on the server, for pgx or psql.
// The one that always exists is "postgres".
func (s *Server) URL(database string) string {
	host := strings.ReplaceAll(url.QueryEscape(s.socket), "+", "%20") // libpq does not read + as a space
	host = strings.ReplaceAll(host, "%2F", "/")
	// The rest overrides PG variables that are meant for another server, or that `slotwise connect` has set.
	return "postgres://" + superuser + "@/" + database + "?host=" + host + "&port=" + port +
		"&sslmode=disable&channel_binding=disable&target_session_attrs=any&options="
}

// Close gives up the hold. If it was the last, the server has stopped when Close returns.
func (s *Server) Close() {
	filelock.Release(s.hold)
	for began := time.Now(); filelock.Blocks(s.dir.serverLock(), filelock.Shared); time.Sleep(pause(began)) {
		if filelock.Blocks(s.dir.usersLock(), filelock.Exclusive) &&
			!filelock.Blocks(s.dir.usersLock(), filelock.Shared) {
			return // held, and not by the keeper: others still use the server
		}
		if time.Since(began) > stopPatience {
			return
		}
	}
	if s.keeper != nil {
		<-s.keeper
	}
}

func (s *Server) awaitReady(ctx context.Context, opts Options) error {
	for began := time.Now(); ; {
		if s.keeper == nil {
			if err := s.launchIfAbsent(ctx, opts); err != nil {
				return err
			} else if s.keeper != nil {
				began = time.Now() // a download or a takeover may have come first
			}
		}
		err := s.ping(ctx)
		var refusal *pgconn.PgError
		var elsewhere *claimedError
		switch {
		case err == nil:
			return nil
		case errors.As(err, &elsewhere):
			return err
		case errors.Is(err, errStarting), errors.As(err, &refusal) && refusal.Code == startingUp:
			// Recovery after a crash takes as long as it takes.
		case errors.As(err, &refusal), time.Since(began) > startPatience:
			return fmt.Errorf("%w; its log is %s", err, s.dir.log())
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.keeper:
			return fmt.Errorf("PostgreSQL did not start; %s ends:\n%s", s.dir.log(), lastLines(s.dir.log()))
		case <-time.After(pause(began)):
		}
	}
}

func (s *Server) launchIfAbsent(ctx context.Context, opts Options) error {
	lock, err := filelock.Try(s.dir.serverLock(), filelock.Exclusive)
	if lock == nil {
		return err
	}
	defer lock.Close()
	s.keeper, err = launch(ctx, s.dir, lock, opts)
	return err
}

func (s *Server) ping(ctx context.Context) error {
	c, err := readClaim(s.dir)
	if err != nil {
		return err
	}
	// A stale claim may name a temporary folder that someone else has since made.
	if !sameOwner(c.Socket, s.dir.server()) {
		return fmt.Errorf("the socket folder %s is gone", c.Socket)
	}
	s.socket = c.Socket
	if s.keeper != nil { // as pg_ctl does: each early connection would cost the starting server a process
		status, err := os.ReadFile(s.dir.pidFile())
		if err == nil && !bytes.Contains(status, []byte("\nready ")) {
			err = errStarting
		}
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	conn, err := pgconn.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

func lastLines(path string) string {
	text, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
