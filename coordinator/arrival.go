package coordinator

import (
	"context"
	"encoding/json"
	"errors"

	"slotwise/queue"
	"slotwise/schema"
)

const (
	// collectors is how many results' blobs are read from NATS at once.
	collectors = 8
	// maxCollected is how many more may wait in memory for their turn. The rest wait in NATS.
	maxCollected = 32
	// maxUncollected is more than the slots that one coordinator serves, so that a burst holds up no other result.
	maxUncollected = 1 << 14
)

// arrival is a result, with those of its blobs that go to Postgres.
type arrival struct {
	*queue.Receipt
	checkpoint, best []byte
	scores           *schema.Scores
	records          []schema.Record
}

// route passes a result to the loop, through a collector if it has blobs for Postgres.
func (s *session) route(ctx context.Context, receipt *queue.Receipt) {
	if !receipt.Checkpoint && receipt.Scores == "" {
		send(ctx, s.arrivals, &arrival{Receipt: receipt})
		return
	}
	// While Postgres is slow, NATS repeats every result, and each copy would be collected.
	if _, repeated := s.collecting.LoadOrStore(receipt.Job, nil); repeated {
		return
	}
	if receipt.Records != "" {
		send(ctx, s.vacated, receipt.Job)
	}
	send(ctx, s.uncollected, receipt)
}

// collect reads a result's blobs, off the loop, and passes the result on.
func (s *session) collect(ctx context.Context, receipt *queue.Receipt) {
	var err error
	get := func(shelf schema.Shelf, hash schema.Hash) (blob []byte) {
		if hash != "" && err == nil {
			blob, err = s.queue.Get(ctx, shelf, hash)
		}
		return blob
	}
	shelf, aside := receipt.Shelf, receipt.Shelf.Aside()
	a := &arrival{Receipt: receipt, checkpoint: get(shelf, receipt.State), best: get(aside, receipt.Best)}
	if json.Unmarshal(get(shelf, receipt.Scores), &a.scores) != nil {
		a.scores = nil
	}
	if progress, err := schema.DecodeProgress(get(aside, receipt.Records)); err == nil {
		a.records = progress.Records
	}
	if errors.Is(err, queue.ErrMissing) {
		receipt.Lost = true
	} else if err != nil {
		s.collecting.Delete(receipt.Job)
		return // unacknowledged, so it comes again
	}
	send(ctx, s.collected, a)
}

// drain adds the results that have arrived to a batch.
func (s *session) drain(batch ...*arrival) []*arrival {
	for _, waiting := range []chan *arrival{s.collected, s.arrivals} {
		for range min(len(waiting), maxResults-len(batch)) {
			batch = append(batch, <-waiting)
		}
	}
	return batch
}

// vacate gives the slots of the spans that have ended to other jobs, while their checkpoints are still on the way.
func (s *session) vacate(first int64) {
	for id := first; ; id = <-s.vacated {
		if j := s.jobs[id]; j != nil {
			j.vacate()
		}
		if len(s.vacated) == 0 {
			return
		}
	}
}

// fault returns why a result cannot be used for a job, or "".
func (a *arrival) fault(j *job) string {
	switch {
	case a.Error != "":
		return a.Error
	case j.Kind == schema.Train:
		return a.spanFault(j)
	case j.Kind != schema.Evaluate && j.run.checkpoints(j.Step) && a.checkpoint == nil:
		return "it gave no checkpoint"
	case j.Kind == schema.Evaluate && a.scores == nil:
		return "it gave no scores"
	}
	return ""
}
