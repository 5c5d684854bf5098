// Package worker takes jobs from NATS, computes them, and reports their results.
//
// A worker keeps nothing that matters, and knows nothing of runs or of the database. It waits
// out any outage. Only the job's own error, panic, time-out or NaN is reported as a failure.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"slotwise/queue"
	"slotwise/schema"
)

// Do computes a job's output. It should return soon after its context ends.
type Do func(context.Context, schema.Work, schema.Fetch) (schema.Output, error)

// DefaultJobTimeout is the default of Config.JobTimeout.
const DefaultJobTimeout = time.Hour

// A slot whose jobs are shorter than a round trip to NATS holds enough of them to last one, up to maxAhead.
const (
	roundTrip = 2 * time.Millisecond
	maxAhead  = 7
)

// Config describes a worker. Only NewDo and Numerics are required.
type Config struct {
	NewDo    func() Do // called for each slot, and again after a job has failed there
	Numerics int
	Tools    []string // what it has beyond the program itself: see schema.Spec.Tools

	Slots        int           // jobs computed at once; by default, the CPUs allotted
	Memory       int64         // the bytes that they may take together; by default there is no limit
	Name         string        // by default, the host's name and the process id
	JobTimeout   time.Duration // of compute, after which a job counts as hung
	HangGrace    time.Duration // for a job that was given up to return, or else ErrHung; by default a minute
	ExitWhenIdle time.Duration // Run returns after this long without a job; 0 is never
	Logger       *slog.Logger
}

// Stats counts what a worker has done.
type Stats struct {
	Slots, Held                  int // held jobs are being fetched, computed or reported
	Finished, Failed, HandedBack uint64
	ComputeSeconds               float64 // summed over the slots
}

// Worker is one member of a cluster.
type Worker struct {
	config  Config
	id      string
	conn    *nats.Conn
	queue   *queue.Queue
	slots   chan Do // the free ones; nil until a slot's first job
	welcome atomic.Pointer[schema.Welcome]
	freed   chan struct{} // signals that there may be room for another job
	hung    chan struct{} // signals that a job computes on, long after it was given up

	memory   *semaphore.Weighted
	suspects *semaphore.Weighted // held while one is under way
	suspect  atomic.Int64

	inputs, passing *cache
	downloads       singleflight.Group

	mutex      sync.Mutex
	held       map[*heldJob]bool
	unfinished int           // held jobs whose compute has not ended
	backlog    bool          // as the latest job said
	jobTime    time.Duration // a moving average
	idleSince  time.Time
	warnedAt   time.Time
	stats      Stats
}

// heldJob is a job that is being fetched, computed or reported.
type heldJob struct {
	*queue.Delivery
	cancel context.CancelCauseFunc
	cut    atomic.Bool // a span should end after the iteration under way
}

// New returns a worker that will use the connection.
func New(conn *nats.Conn, config Config) *Worker {
	host, _ := os.Hostname()
	config.Name = cmp.Or(config.Name, fmt.Sprintf("%s:%d", host, os.Getpid()))
	config.Slots = cmp.Or(config.Slots, runtime.GOMAXPROCS(0))
	config.JobTimeout = cmp.Or(config.JobTimeout, DefaultJobTimeout)
	config.HangGrace = cmp.Or(config.HangGrace, time.Minute)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	w := &Worker{
		config: config, id: rand.Text(), conn: conn,
		inputs: newCache(cacheBytes, cachedInputs), passing: newCache(cacheBytes, passingPerSlot*config.Slots),
		slots: make(chan Do, config.Slots), freed: make(chan struct{}, 1), hung: make(chan struct{}, 1),
		memory:   semaphore.NewWeighted(cmp.Or(config.Memory, math.MaxInt64)),
		suspects: semaphore.NewWeighted(1),
		held:     map[*heldJob]bool{}, idleSince: time.Now(), jobTime: roundTrip,
	}
	for range config.Slots {
		w.slots <- nil
	}
	return w
}

// Run works until ctx ends or the worker has been idle for long enough, and then hands back the
// jobs it holds. It also does so with ErrTurnedAway or ErrHung. Call it once.
func (w *Worker) Run(ctx context.Context) (err error) {
	if w.queue, err = queue.New(w.conn); err != nil {
		return err
	}
	rollCall, joined := make(chan struct{}, 1), make(chan struct{})
	stopListening, err := w.queue.OnRollCall(func() { signal(rollCall) })
	if err != nil {
		return err
	}
	defer stopListening()

	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	// Jobs end only once the intake is closed, or one that is handed back could come straight back.
	working, stopWorking := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWorking()
	var tasks sync.WaitGroup
	intake, err := w.queue.Intake(func(delivery *queue.Delivery) {
		ctx, job := w.hold(working, delivery)
		tasks.Go(func() { w.handle(ctx, job) })
	})
	if err != nil {
		return err
	}
	tasks.Go(func() { leave(w.attend(ctx, rollCall, joined)) })
	select {
	case <-joined:
		tasks.Go(func() { w.renewLeases(ctx) })
		w.takeJobs(ctx, intake)
	case <-ctx.Done():
	}
	intake.Close()
	stopWorking()
	tasks.Wait()
	w.sayGoodbye(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, ErrTurnedAway) || errors.Is(cause, ErrHung) {
		return cause
	}
	return nil
}

// takeJobs asks for jobs whenever there is room, and never for more.
func (w *Worker) takeJobs(ctx context.Context, intake *queue.Intake) {
	for ctx.Err() == nil {
		room := w.room()
		if room <= 0 {
			select {
			case <-w.freed:
			case <-ctx.Done():
			}
			continue
		}
		if err := intake.Pull(ctx, w.welcome.Load().Pool, room, w.beat()); err != nil {
			w.waitOut(ctx, "cannot take jobs", err)
		}
	}
}

// room returns how many more jobs the worker should hold. While there is a backlog it holds a few
// more than it has slots, so that their inputs arrive during the others' compute.
func (w *Worker) room() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	want := w.config.Slots
	if w.backlog {
		want += max((w.config.Slots+3)/4, w.config.Slots*min(int(roundTrip/(w.jobTime+1)), maxAhead))
	}
	return min(want-w.unfinished, 4*want-len(w.held)) // the latter bounds outputs that wait to be sent
}

// hold records a job, and returns the context in which to do it.
func (w *Worker) hold(ctx context.Context, delivery *queue.Delivery) (context.Context, *heldJob) {
	ctx, cancel := context.WithCancelCause(ctx)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	job := &heldJob{Delivery: delivery, cancel: cancel}
	w.held[job] = true
	w.unfinished++
	w.backlog = delivery.Backlog
	return ctx, job
}

// update changes the worker's counts, which may make room for a job.
func (w *Worker) update(change func()) {
	w.mutex.Lock()
	change()
	w.mutex.Unlock()
	signal(w.freed)
}

// Stats returns the worker's counts.
func (w *Worker) Stats() Stats {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	stats := w.stats
	stats.Slots, stats.Held = w.config.Slots, len(w.held)
	return stats
}

// Healthy returns what keeps the worker from taking jobs, if anything.
func (w *Worker) Healthy() error {
	switch {
	case !w.conn.IsConnected():
		return errors.New("not connected to NATS")
	case w.welcome.Load() == nil:
		return errors.New("no coordinator has answered yet")
	}
	return nil
}

// waitOut pauses after something outside the worker has failed, and now and then says so.
func (w *Worker) waitOut(ctx context.Context, what string, err error) {
	if ctx.Err() != nil {
		return
	}
	w.mutex.Lock()
	warn := time.Since(w.warnedAt) > 10*time.Second
	if warn {
		w.warnedAt = time.Now()
	}
	w.mutex.Unlock()
	if warn {
		w.config.Logger.Warn(what+"; trying again", "error", err)
	}
	select {
	case <-time.After(w.beat() / 4):
	case <-ctx.Done():
	}
}

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
