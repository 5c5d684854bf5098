package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"slotwise/schema"
)

// ErrTurnedAway says that the coordinator will not work with this version.
var ErrTurnedAway = errors.New("the coordinator turned this worker away")

var errUnwanted = errors.New("nobody waits for the job any more")

// beat returns the time between signs of life.
func (w *Worker) beat() time.Duration {
	if welcome := w.welcome.Load(); welcome != nil {
		return min(welcome.Lease/4, 2*time.Second)
	}
	return time.Second
}

// attend greets the coordinator at each beat, and closes joined at its first welcome.
// It returns when the worker should leave.
func (w *Worker) attend(ctx context.Context, rollCall <-chan struct{}, joined chan<- struct{}) error {
	for unanswered := 0; ; {
		welcome, err := w.queue.Greet(ctx, w.hello(w.config.Slots))
		switch {
		case err != nil:
			if unanswered++; unanswered%60 == 5 {
				w.config.Logger.Warn("no coordinator answers; waiting for one", "error", err)
			}
		case welcome.Refusal != "":
			return fmt.Errorf("%w: %s", ErrTurnedAway, welcome.Refusal)
		default:
			unanswered = 0
			w.obey(&welcome)
			w.queue.SetLease(welcome.Lease)
			if w.welcome.Swap(&welcome) == nil {
				w.config.Logger.Info("joined", "worker", w.config.Name, "slots", w.config.Slots)
				close(joined)
			}
		}
		if limit := w.config.ExitWhenIdle; limit > 0 && w.idleFor() >= limit {
			w.config.Logger.Info("leaving for lack of jobs", "idle", limit)
			return nil
		}
		select {
		case <-time.After(w.beat()):
		case <-rollCall:
		case <-w.hung:
			return ErrHung
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *Worker) hello(slots int) *schema.Hello {
	hello := &schema.Hello{
		Protocol: schema.Protocol, Numerics: w.config.Numerics,
		ID: w.id, Name: w.config.Name, Slots: slots, Tools: w.config.Tools,
		Memory: w.config.Memory, Suspect: w.suspect.Load(),
	}
	for _, delivery := range w.deliveries() {
		hello.Jobs = append(hello.Jobs, delivery.ID)
	}
	return hello
}

// A job that has been delivered so often before may be what kills its workers.
const suspicious = 3

// accuse tells the coordinator which job to blame if the worker dies before acquit is called.
// The jobs of a dead worker travel on together, so suspects take turns, or all would share the blame.
func (w *Worker) accuse(ctx context.Context, job int64) (acquit func(), err error) {
	if err := w.suspects.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	w.suspect.Store(job)
	_, _ = w.queue.Greet(ctx, w.hello(w.config.Slots)) // at worst this death is not counted
	return func() {
		w.suspect.Store(0)
		w.suspects.Release(1)
	}, nil
}

// sayGoodbye makes sure that NATS has the jobs that were handed back, and tells the coordinator.
// If either fails, a lease runs out instead.
func (w *Worker) sayGoodbye(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if w.conn.FlushWithContext(ctx) == nil {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, _ = w.queue.Greet(ctx, w.hello(0))
	}
}

// renewLeases keeps the held jobs from going to other workers, whether or not there is a coordinator.
func (w *Worker) renewLeases(ctx context.Context) {
	for {
		select {
		case <-time.After(w.beat()):
		case <-ctx.Done():
			return
		}
		for _, delivery := range w.deliveries() {
			_ = delivery.Extend() // at worst the job is done twice
		}
	}
}

func (w *Worker) deliveries() []*heldJob {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Collect(maps.Keys(w.held))
}

// obey drops and cuts short the jobs that a welcome names.
func (w *Worker) obey(welcome *schema.Welcome) {
	for _, job := range w.deliveries() {
		if slices.Contains(welcome.Drop, job.ID) {
			job.cancel(errUnwanted)
		}
		if slices.Contains(welcome.Cut, job.ID) {
			job.cut.Store(true)
		}
	}
}

func (w *Worker) idleFor() time.Duration {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.held) > 0 {
		return 0
	}
	return time.Since(w.idleSince)
}
