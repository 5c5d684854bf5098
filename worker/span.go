package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"slotwise/schema"
)

// maxSpanScores ends a span whose evaluations have this many regions in all, to keep its result small.
const maxSpanScores = 200_000

var errTooLong = errors.New("an iteration would take too long for one worker")

// span does a run's jobs one after another in one slot, in the order that the coordinator would.
type span struct {
	*schema.Span
	worker *Worker
	job    *heldJob
	do     Do

	// Blobs that stay in the slot need no hash, only a name that no other has.
	blobs  map[schema.Hash][]byte
	prefix string
	named  int

	// As of the last whole iteration.
	records       []schema.Record
	state, best   []byte
	bestIteration int
}

// runSpan computes as much of a span as it should, and returns what it has even with an error.
func (w *Worker) runSpan(ctx context.Context, do Do, job *heldJob, inputs map[schema.Hash][]byte) (outcome, error) {
	s := &span{Span: job.Span, worker: w, job: job, do: do, blobs: inputs, prefix: rand.Text()}
	s.state = inputs[job.Work.State]
	began, toldAt := time.Now(), time.Now()
	told, scores := 0, 0
	for iteration := job.Work.Iteration; ; iteration++ {
		started := time.Now()
		record, err := s.iterate(ctx, iteration)
		if err != nil {
			return s.outcome(), err
		}
		if record.Scores != nil {
			scores += len(record.Scores.Regions)
		}
		timeIsUp := s.timeIsUp(time.Since(began), time.Since(started), s.Last-iteration)
		if iteration >= s.Last || timeIsUp || scores > maxSpanScores || job.cut.Load() {
			return s.outcome(), nil
		}
		if time.Since(toldAt) >= w.beat() {
			w.queue.Tell(&schema.Progress{Job: job.ID, Records: s.records[told:]})
			told, toldAt = len(s.records), time.Now()
		}
	}
}

// timeIsUp reports whether the span should end with some iterations left, given the time of the latest.
// It runs on past its length if that saves a short span, whose checkpoint would cost as much as any.
func (s *span) timeIsUp(elapsed, pace time.Duration, left int) bool {
	rest := pace * time.Duration(left)
	if elapsed < s.Length {
		return elapsed+pace > schema.MaxSpan
	}
	return elapsed+rest > min(s.Length*3/2, schema.MaxSpan)
}

// iterate makes and records an iteration's checkpoint, and then evaluates it if that is asked for.
func (s *span) iterate(ctx context.Context, iteration int) (*schema.Record, error) {
	work := schema.Work{Spec: s.job.Work.Spec, Seed: s.job.Work.Seed, Iteration: iteration}
	clear(s.blobs)
	work.State = s.name(s.state)
	output, err := s.train(ctx, work)
	if err != nil {
		return nil, err
	}
	s.state = output.State
	s.records = append(s.records, schema.Record{Iteration: iteration, Model: output.Model, Metrics: output.Metrics})
	record := &s.records[len(s.records)-1]
	s.consider(iteration, output.Metrics)
	if !slices.Contains(s.Evaluate, iteration) {
		return record, nil
	}

	work.Kind, work.State, work.Target = schema.Evaluate, s.name(s.state), s.job.Work.Target
	if output, err = s.step(ctx, work); err != nil {
		return nil, err
	}
	if output.Scores == nil {
		return nil, errors.New("an evaluation gave no scores")
	}
	record.Scores, record.ScoreMetrics = output.Scores, output.Metrics
	if iteration != s.Provisional {
		s.consider(iteration, output.Metrics)
	}
	return record, nil
}

// train returns the output of the job that ends an iteration.
func (s *span) train(ctx context.Context, work schema.Work) (output schema.Output, err error) {
	if work.Iteration == 0 {
		work.Kind = schema.Init
		return s.stepToState(ctx, work)
	}
	var carries []schema.Hash
	for index, round := range work.Spec.Rounds {
		work.Round = index
		if round.Kind == schema.Rollout {
			s.forget(carries)
			carries = make([]schema.Hash, round.Shards)
		}
		update := work
		update.Kind = schema.Update
		if update.Parts, err = s.shards(ctx, work, carries); err != nil {
			return output, err
		}
		if output, err = s.stepToState(ctx, update); err != nil {
			return output, err
		}
		s.forget(append(update.Parts, work.State))
		work.State = s.name(output.State)
	}
	return output, nil
}

// shards does a round's shards, and returns their parts. A rollout fills in carries, and a gradient reads them.
func (s *span) shards(ctx context.Context, work schema.Work, carries []schema.Hash) ([]schema.Hash, error) {
	round := work.Spec.Rounds[work.Round]
	parts := make([]schema.Hash, round.Shards)
	for shard := range parts {
		work.Kind, work.Shard, work.Carry = round.Kind, shard, ""
		if round.Kind == schema.Gradient && shard < len(carries) {
			work.Carry = carries[shard]
		}
		started := time.Now()
		output, err := s.step(ctx, work)
		if err != nil {
			return nil, err
		}
		isFirst := work.Round == 0 && shard == 0
		if isFirst && time.Since(started) > schema.MaxSpanIteration/time.Duration(work.Spec.Shards()) {
			return nil, errTooLong
		}
		parts[shard] = s.name(output.Part)
		if round.Kind == schema.Rollout {
			carries[shard] = s.name(output.Carry)
		}
	}
	return parts, nil
}

func (s *span) step(ctx context.Context, work schema.Work) (schema.Output, error) {
	output, err := s.worker.compute(ctx, s.do, work, s.blobs)
	if err == nil {
		err = checkFinite(&output)
	}
	return output, err
}

func (s *span) stepToState(ctx context.Context, work schema.Work) (schema.Output, error) {
	output, err := s.step(ctx, work)
	if err == nil && len(output.State) == 0 {
		err = fmt.Errorf("an %s gave no state", work.Kind)
	}
	return output, err
}

// name lets later steps fetch a blob. An empty one has no name, as when it travels.
func (s *span) name(blob []byte) schema.Hash {
	s.named++
	name := schema.Hash(s.prefix + strconv.Itoa(s.named))
	if len(blob) == 0 {
		name = ""
	}
	s.blobs[name] = blob
	return name
}

func (s *span) forget(names []schema.Hash) {
	for _, name := range names {
		if name != "" {
			delete(s.blobs, name)
		}
	}
}

// consider keeps the latest checkpoint as the best if its metrics beat all before.
func (s *span) consider(iteration int, metrics map[string]float64) {
	value, ok := metrics[s.Metric.Name]
	if loss := s.Metric.Loss(value); ok && iteration > 0 && loss < s.Beat {
		s.Beat, s.best, s.bestIteration = loss, s.state, iteration
	}
}

// outcome returns what the span has to report.
func (s *span) outcome() outcome {
	if len(s.records) == 0 {
		return outcome{}
	}
	o := outcome{Output: schema.Output{State: s.state}, records: s.records}
	if s.bestIteration != s.records[len(s.records)-1].Iteration {
		o.best, o.bestIteration = s.best, s.bestIteration
	}
	return o
}
