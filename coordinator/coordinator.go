// Package coordinator turns sweeps into jobs, and results into rows.
//
// One goroutine does all the deciding (session.go). It applies each result to its run (result.go,
// run.go), asks the search what follows (review.go), and at once sends the jobs that the workers
// have room for (backlog.go, pool.go). About once a second it commits those results and the jobs
// that follow them in one transaction (commit.go), and then acknowledges the results.
//
// A job is one shard of an iteration or, when runs outnumber slots, a span of many whole iterations
// (grain.go, span.go).
//
// Recovery has a single path. On any error the session is thrown away, and a new one loads the
// runs and jobs from Postgres and asks NATS which of them it still has (upkeep.go).
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"slotwise/coordinator/search"
	"slotwise/schema"
	"slotwise/store"
)

// The defaults of Config.
const (
	DefaultLease    = 15 * time.Second
	DefaultAttempts = 3
	DefaultKeepJobs = 50_000
)

// Freeze checks a configuration and fixes its inputs.
type Freeze func(schema.Params) (schema.Frozen, error)

// Config describes a coordinator. Only Numerics and Restore are required.
type Config struct {
	// Sweep limits the coordinator to one sweep, which needs a NATS of its own.
	Sweep    store.SweepID
	Numerics int
	Version  string
	// Restore returns a Freeze that reads only a Submission's sources.
	Restore func(sources map[string][]byte) Freeze
	Check   search.Check

	// Lease is how long a worker may be silent before its jobs go to others.
	// Every other interval of recovery is a fraction or a multiple of it.
	Lease     time.Duration
	Attempts  int   // at a job, before its run fails
	KeepEvery int   // pins the checkpoint of every so many iterations; 0 pins none
	KeepJobs  int   // how many ended jobs the jobs view keeps
	Grain     Grain // by default Auto
	Logger    *slog.Logger
}

// Stats describes a coordinator's work.
type Stats struct {
	Leading bool

	// As of now.
	Workers, Slots int
	ActiveRuns     int
	Jobs, Sent     int // those that await a result, and how many of them are in NATS

	// Since the start.
	Results        uint64 // committed
	Spans          uint64 // those of them that were spans
	Failures       uint64 // of attempts
	Replays        uint64 // of iterations, after NATS lost a blob
	Resent         uint64 // jobs that NATS lost
	Duplicates     uint64 // results that were ignored
	Commits        uint64
	Restarts       uint64 // of the session, after an error
	ComputeSeconds float64
	CommitSeconds  float64
}

// Coordinator runs sweeps. Any number may be started on one database: one leads, and the others stand by.
type Coordinator struct {
	config Config
	store  *store.Store
	conn   *nats.Conn

	leastSpan time.Duration // the mean length of a span when the load is light

	// Restoring one can take longer than a lease, so they outlast a session.
	freezers map[store.SweepID]*freezer

	mutex   sync.Mutex
	stats   Stats
	problem error
}

// New returns a coordinator that will use the database and the connection.
func New(st *store.Store, conn *nats.Conn, config Config) *Coordinator {
	config.Lease = cmp.Or(config.Lease, DefaultLease)
	config.Attempts = cmp.Or(config.Attempts, DefaultAttempts)
	config.KeepJobs = cmp.Or(config.KeepJobs, DefaultKeepJobs)
	config.Grain = cmp.Or(config.Grain, Auto)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	c := &Coordinator{
		config: config, store: st, conn: conn,
		freezers: map[store.SweepID]*freezer{}, problem: errors.New("starting"),
	}
	c.leastSpan = c.linger()
	return c
}

// Run coordinates until ctx ends, and waits out any outage. If it is limited to one sweep, it also
// returns once that has nothing left to do, or with store.ErrLocked if another process runs it.
func (c *Coordinator) Run(ctx context.Context) error {
	var warnedAt time.Time
	for hasLed, standing := false, false; ; {
		lead, err := c.lead(ctx)
		if err == nil {
			hasLed, standing = true, false
			err = c.coordinate(ctx, lead)
		}
		switch {
		case err == nil || ctx.Err() != nil:
			return nil
		case errors.Is(err, store.ErrNewer) || errors.Is(err, nats.ErrConnectionClosed):
			return err
		case !errors.Is(err, store.ErrLocked):
			c.report(err, func(s *Stats) { s.Restarts++ })
			if time.Since(warnedAt) > c.config.Lease {
				warnedAt = time.Now()
				c.config.Logger.Warn("interrupted; trying again", "error", err)
			}
			select {
			case <-time.After(c.tick()):
			case <-ctx.Done():
			}
		case c.config.Sweep != store.AllSweeps && !hasLed:
			return err
		case !standing:
			standing = true
			c.report(nil, func(*Stats) {})
			c.config.Logger.Info("standing by while another coordinator leads")
		}
	}
}

func (c *Coordinator) lead(ctx context.Context) (*store.Lead, error) {
	ctx, cancel := context.WithTimeout(ctx, c.silence())
	defer cancel()
	return c.store.Lead(ctx, c.config.Sweep, c.silence(), time.Second)
}

// silence is how long Postgres waits for a coordinator before it lets another lead.
func (c *Coordinator) silence() time.Duration { return max(2*c.config.Lease, 3*time.Second) }

// linger is how long results gather before they are committed. A crash loses that much work,
// and a command waits that long for its turn.
func (c *Coordinator) linger() time.Duration { return min(c.config.Lease/10, time.Second) }

// tick is the longest wait before an idle coordinator notices a command or a delayed job.
func (c *Coordinator) tick() time.Duration { return min(c.config.Lease/10, 100*time.Millisecond) }

func (c *Coordinator) report(problem error, count func(*Stats)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.problem = problem
	count(&c.stats)
}

// Stats returns the coordinator's counts.
func (c *Coordinator) Stats() Stats {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.stats
}

// Healthy returns what keeps the coordinator from leading or standing by, if anything.
func (c *Coordinator) Healthy() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.problem
}
