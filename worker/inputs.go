package worker

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"slotwise/queue"
	"slotwise/schema"
)

const parallelFetches = 8

var errLost = errors.New("NATS has lost one of the job's inputs")

// gather fetches what earlier jobs made for this one. The spec's inputs are fetched only on
// demand, since a Do usually has them parsed already.
func (w *Worker) gather(ctx context.Context, job *schema.Job) (map[schema.Hash][]byte, error) {
	work := &job.Work
	inputs := map[schema.Hash][]byte{"": nil} // an empty blob travels as no hash
	cache := w.passing
	if job.Span != nil { // no other job starts from its checkpoint
		cache = newCache(0, 0)
	}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for i, hash := range append([]schema.Hash{work.State, work.Carry}, work.Parts...) {
		if hash == "" {
			continue
		}
		stored := i == 0 && work.Round == 0 // an iteration starts from a checkpoint
		group.Go(func() error {
			blob, err := w.fetch(ctx, hash, job.From, stored, cache)
			mutex.Lock()
			defer mutex.Unlock()
			inputs[hash] = blob
			return err
		})
	}
	return inputs, group.Wait()
}

// fetch looks for a blob in the cache, then on the shelf if there is one, then in Postgres if it is stored there.
func (w *Worker) fetch(
	ctx context.Context, hash schema.Hash, shelf schema.Shelf, stored bool, cache *cache,
) ([]byte, error) {
	blob, ok := cache.get(hash)
	if ok {
		return blob, nil
	}
	err := w.persist(ctx, "cannot fetch a blob", func() (err error) {
		blob, err = w.download(ctx, hash, shelf, stored)
		return err
	})
	switch {
	case err == nil:
		cache.add(hash, blob)
	case errors.Is(err, queue.ErrMissing) && stored:
		err = fmt.Errorf("the database lacks the input %s: %w", hash, err)
	case errors.Is(err, queue.ErrMissing):
		err = errLost
	}
	return blob, err
}

// download is one try at a blob, shared by all the jobs that want it just now.
func (w *Worker) download(ctx context.Context, hash schema.Hash, shelf schema.Shelf, stored bool) ([]byte, error) {
	shared := context.WithoutCancel(ctx) // each of its requests has a time limit
	answers := w.downloads.DoChan(string(shelf)+string(hash), func() (any, error) {
		blob, err := []byte(nil), queue.ErrMissing
		if shelf != "" {
			blob, err = w.queue.Get(shared, shelf, hash)
		}
		if err != nil && stored {
			blob, err = w.queue.GetStored(shared, hash)
		}
		return blob, err
	})
	select {
	case answer := <-answers:
		return answer.Val.([]byte), answer.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
