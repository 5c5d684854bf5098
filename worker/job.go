package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"slotwise/queue"
	"slotwise/schema"
)

const maxErrorLength = 4000

// partingTime is how long a worker that is told to stop may take to report what its spans have done.
const partingTime = 2 * time.Second

// outcome is what a job gave. Only a span has more than the Output.
type outcome struct {
	schema.Output
	records       []schema.Record
	best          []byte
	bestIteration int
}

var errNotFinite = errors.New("not a finite number")

// handle takes a held job through to its report, or hands it back when ctx ends.
func (w *Worker) handle(ctx context.Context, delivery *heldJob) {
	job := &delivery.Job
	result := &schema.Result{Job: job.ID, Failures: job.Failures, Worker: w.config.Name}
	output, err := w.attempt(ctx, delivery, result)
	w.update(func() {
		w.unfinished--
		w.jobTime += (time.Duration(result.Seconds*float64(time.Second)) - w.jobTime) / 16
		w.stats.ComputeSeconds += result.Seconds
	})
	if ctx.Err() != nil && len(output.records) > 0 && !errors.Is(context.Cause(ctx), errUnwanted) {
		var cancel func()
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), partingTime)
		defer cancel()
	}
	if err == nil {
		err = w.shelve(ctx, job, &output, result)
	}
	switch {
	case errors.Is(err, errLost):
		result.Lost = true
	case err != nil:
		result.Error, result.Certain = fmt.Sprintf("%.*s", maxErrorLength, err), errors.Is(err, errNotFinite)
	}

	var count *uint64
	switch unsent := w.persist(ctx, "cannot report a result", func() error { return delivery.Report(ctx, result) }); {
	case unsent == nil && result.Error == "":
		count = &w.stats.Finished
	case unsent == nil:
		count = &w.stats.Failed
		w.config.Logger.Warn("a job failed",
			"kind", job.Work.Kind, "iteration", job.Work.Iteration, "error", result.Error)
	default:
		count = &w.stats.HandedBack
		giveUp(ctx, delivery.Delivery)
	}
	w.update(func() {
		*count++
		delivery.cancel(nil)
		delete(w.held, delivery)
		w.idleSince = time.Now()
	})
}

// attempt fetches a job's inputs, waits for a slot, and computes.
func (w *Worker) attempt(ctx context.Context, job *heldJob, result *schema.Result) (o outcome, err error) {
	if job.Earlier >= suspicious {
		acquit, err := w.accuse(ctx, job.ID)
		if err != nil {
			return o, err
		}
		defer acquit()
	}
	inputs, err := w.gather(ctx, &job.Job)
	if err != nil {
		return o, err
	}
	release, err := w.reserve(ctx, &job.Work, result)
	if err != nil {
		return o, err
	}
	defer release()
	var do Do
	select {
	case do = <-w.slots:
	case <-ctx.Done():
		return o, ctx.Err()
	}
	if do == nil {
		do = w.config.NewDo()
	}
	start := time.Now()
	if job.Span == nil {
		o.Output, err = w.compute(ctx, do, job.Work, inputs)
	} else {
		o, err = w.runSpan(ctx, do, job, inputs)
	}
	result.Seconds = time.Since(start).Seconds()
	if err != nil && !errors.Is(err, errTooLong) {
		do = nil // it may still be running, or have been left in any state
	}
	w.slots <- do
	switch {
	case job.Span != nil && (ctx.Err() == nil || len(o.records) > 0):
		// A span never fails. The shard that it met an error in comes as a job of its own, and fails there.
		result.Stuck = err != nil && ctx.Err() == nil
		return o, nil
	case err != nil:
		return outcome{}, err
	}
	return o, checkFinite(&o.Output)
}

// reserve waits until a job's memory is free, or refuses a job that could never fit.
func (w *Worker) reserve(ctx context.Context, work *schema.Work, result *schema.Result) (release func(), err error) {
	if work.Kind != schema.Train && work.Kind != schema.Rollout && work.Kind != schema.Gradient {
		return func() {}, nil
	}
	if err := work.Spec.CheckMemory(w.config.Memory); err != nil {
		result.TooLarge = true
		return nil, err
	}
	return func() { w.memory.Release(work.Spec.Memory) }, w.memory.Acquire(ctx, work.Spec.Memory)
}

func checkFinite(output *schema.Output) error {
	bad := func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }
	var names []string
	for name, value := range output.Metrics {
		if bad(value) {
			names = append(names, name)
		}
	}
	if names != nil {
		name := slices.Min(names)
		return fmt.Errorf("the metric %q is %v: %w", name, output.Metrics[name], errNotFinite)
	}
	if scores := output.Scores; scores != nil {
		for _, values := range [][]float64{scores.Cycles, scores.HeuristicCycles, scores.LowerBounds} {
			if i := slices.IndexFunc(values, bad); i >= 0 {
				return fmt.Errorf("the score of region %d is %v: %w", i, values[i], errNotFinite)
			}
		}
	}
	return nil
}

// shelve puts an output's blobs in NATS, and describes the output in the result.
func (w *Worker) shelve(ctx context.Context, job *schema.Job, output *outcome, result *schema.Result) (err error) {
	var scores, records []byte
	if output.Scores != nil {
		scores, err = json.Marshal(output.Scores)
	} else if output.records != nil {
		records, err = (&schema.Progress{Job: job.ID, Records: output.records}).Encode()
	}
	if err != nil {
		return err
	}
	for _, blob := range []struct {
		data  []byte
		hash  *schema.Hash
		shelf schema.Shelf
	}{
		{output.State, &result.State, job.To},
		{output.Part, &result.Part, job.To},
		{output.Carry, &result.Carry, job.To},
		{scores, &result.Scores, job.To},
		{records, &result.Records, job.To.Aside()},
		{output.best, &result.Best, job.To.Aside()},
	} {
		if len(blob.data) == 0 {
			continue
		}
		hash := schema.HashOf(blob.data)
		put := func() error { return w.queue.Put(ctx, blob.shelf, hash, blob.data) }
		if err := w.persist(ctx, "cannot store a blob", put); err != nil {
			return err
		}
		if job.Span == nil { // the next span will most likely go elsewhere
			w.passing.add(hash, blob.data)
		}
		*blob.hash = hash
	}
	result.Shelf, result.Checkpoint, result.Model, result.Metrics = job.To, job.Checkpoint, output.Model, output.Metrics
	result.BestIteration = output.bestIteration
	return nil
}

// giveUp lets go of a job whose context has ended. If NATS does not hear of it, the job's lease runs out.
func giveUp(ctx context.Context, delivery *queue.Delivery) {
	if errors.Is(context.Cause(ctx), errUnwanted) {
		_ = delivery.Drop()
	} else {
		_ = delivery.HandBack()
	}
}

// persist repeats an operation on NATS until it works, finds a blob missing, or ctx ends.
func (w *Worker) persist(ctx context.Context, what string, operation func() error) error {
	for ctx.Err() == nil {
		err := operation()
		if err == nil || errors.Is(err, queue.ErrMissing) {
			return err
		}
		w.waitOut(ctx, what, err)
	}
	return ctx.Err()
}
