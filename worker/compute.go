package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"slotwise/schema"
)

// ErrHung says that a job cannot be stopped. Go cannot kill it, so only a new process frees its CPU and memory.
var ErrHung = errors.New("a job that was given up is still computing")

// timeoutTicks is the number of steps in which a job's time is counted. A ticker drops the
// ticks that a frozen process misses, so being suspended uses up one step and not the time-out.
const timeoutTicks = 20

// compute calls do, and turns a panic or a hang into an error. It does not wait for a do that
// ignores its context.
func (w *Worker) compute(
	ctx context.Context, do Do, work schema.Work, inputs map[schema.Hash][]byte,
) (schema.Output, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var fetching atomic.Int32
	fetch := func(ctx context.Context, hash schema.Hash) ([]byte, error) {
		if blob, ok := inputs[hash]; ok {
			return blob, nil
		}
		fetching.Add(1)
		defer fetching.Add(-1)
		return w.fetch(ctx, hash, "", true, w.inputs)
	}

	var output schema.Output
	done := make(chan error, 1)
	go func() {
		defer func() {
			if reason := recover(); reason != nil {
				done <- fmt.Errorf("panic: %v\n%s", reason, debug.Stack())
			}
		}()
		var err error
		output, err = do(ctx, work, fetch)
		done <- err
	}()

	ticker := time.NewTicker(max(w.config.JobTimeout/timeoutTicks, time.Millisecond))
	defer ticker.Stop()
	for ticks := 0; ticks < timeoutTicks; {
		select {
		case err := <-done:
			return output, err
		case <-ctx.Done():
			w.abandon(done)
			return schema.Output{}, ctx.Err()
		case <-ticker.C:
			if fetching.Load() == 0 { // an outage is not the job's fault
				ticks++
			}
		}
	}
	w.abandon(done)
	return schema.Output{}, fmt.Errorf("timed out after %v of compute; if it is only slow, "+
		"raise the workers' --job-timeout", w.config.JobTimeout)
}

// abandon has the worker leave, unless a job that nobody waits for is done within the grace.
func (w *Worker) abandon(done <-chan error) {
	time.AfterFunc(w.config.HangGrace, func() {
		if len(done) == 0 {
			signal(w.hung)
		}
	})
}
