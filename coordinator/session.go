package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"slotwise/queue"
	"slotwise/schema"
	"slotwise/store"
)

const (
	maxArrivals = 2048
	blobReaders = 2 // connections that serve stored blobs to workers

	// turnTimeout ends a session whose connection to Postgres has gone dead without a word.
	turnTimeout = 5 * time.Minute
	stopGrace   = 3 * time.Second
)

// session is one unbroken spell of leading. After each commit, its sweeps, runs and jobs are
// exactly the busy sweeps, active runs and outstanding jobs in Postgres.
type session struct {
	*Coordinator
	lead  *store.Lead
	queue *queue.Queue

	sweeps  []*sweep
	jobs    map[int64]*job
	delayed []*job
	nextID  int64
	turn    uint64

	open        *commit    // the transaction under way, if any
	uncommitted sync.Mutex // held while there is one
	urgent      bool       // commit and start another without lingering

	pools   map[string]*pool
	members map[string]*member // by the worker's id

	arrivals  chan *arrival
	deaf      <-chan struct{} // closed if no more can come
	collected sync.Map        // the jobs whose checkpoint or scores are in memory, and not yet committed
	greetings chan *queue.Greeting
	litter    chan schema.Shelf // to be cleared
	counts    Stats
	crowding  crowding
}

// coordinate leads until something fails, or the one sweep is done.
func (c *Coordinator) coordinate(ctx context.Context, lead *store.Lead) error {
	defer lead.Close()
	reconnects := c.conn.Stats().Reconnects
	s := &session{
		Coordinator: c, lead: lead, counts: c.Stats(),
		jobs: map[int64]*job{}, nextID: store.NewJobID(), pools: map[string]*pool{}, members: map[string]*member{},
		arrivals: make(chan *arrival, maxArrivals), greetings: make(chan *queue.Greeting, 4096), litter: make(chan schema.Shelf, 4096),
	}
	defer c.report(errors.New("stopped"), func(stats *Stats) { stats.Leading = false })
	stop, err := s.listen(ctx)
	defer stop()
	defer s.abandon()
	if err != nil {
		return err
	}
	if err := s.recover(ctx); err != nil {
		return err
	}
	c.config.Logger.Info("leading", "sweeps", len(s.sweeps), "jobs", len(s.jobs))

	ticker, upkeep := time.NewTicker(c.tick()), time.NewTicker(c.config.Lease/5)
	defer ticker.Stop()
	defer upkeep.Stop()
	for c.config.Sweep == store.AllSweeps || len(s.sweeps) > 0 {
		select {
		case first := <-s.arrivals:
			err = s.advance(ctx, s.drain([]*arrival{first}))
		case greeting := <-s.greetings:
			err = s.greet(ctx, greeting)
		case <-ticker.C:
			s.releaseDelayed()
			if err = s.advance(ctx, nil); err == nil && (len(s.open.receipts) == 0 || time.Since(s.open.began) > s.linger()-s.tick()) {
				err = s.settle(ctx)
			}
		case <-upkeep.C:
			err = s.upkeep(ctx)
		case <-s.deaf:
			err = errors.New("NATS has stopped sending results")
		case <-ctx.Done():
			return errors.Join(s.leave(ctx), ctx.Err())
		}
		for err == nil && s.urgent {
			s.urgent = false
			if err = s.settle(ctx); err == nil {
				err = s.advance(ctx, nil)
			}
		}
		if err == nil && c.conn.Stats().Reconnects != reconnects {
			err = errors.New("the connection to NATS was lost for a while")
		}
		if err != nil {
			return err
		}
	}
	return s.leave(ctx)
}

// leave commits what there is. The workers of one sweep go with its coordinator.
func (s *session) leave(ctx context.Context) error {
	if s.config.Sweep != store.AllSweeps {
		s.dismiss()
	}
	return s.prune(ctx)
}

// listen makes the streams, and starts the goroutines that feed the loop and clear up after it.
// The caller must call stop, even after an error.
func (s *session) listen(ctx context.Context) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	var stops []func()
	stop = func() {
		cancel()
		for _, stop := range stops {
			stop()
		}
		tasks.Wait()
	}
	if s.queue, err = queue.New(s.conn); err != nil {
		return stop, err
	}
	s.queue.SetLease(s.config.Lease)
	if err := s.queue.Create(ctx); err != nil {
		return stop, err
	}
	bulky := make(chan *queue.Receipt, maxArrivals)
	for range collectors {
		tasks.Go(func() { consume(ctx, bulky, func(receipt *queue.Receipt) { s.collect(ctx, receipt) }) })
	}
	tasks.Go(func() {
		consume(ctx, s.litter, func(shelf schema.Shelf) { _ = s.queue.Clear(ctx, shelf) }) // upkeep finds what is left
	})
	for _, start := range []func() (func(), error){
		func() (func(), error) { return s.queue.ServeStored(ctx, blobReaders, s.readStored) },
		func() (stop func(), err error) {
			stop, s.deaf, err = s.queue.Results(ctx, s.config.Lease/3, func(receipt *queue.Receipt) {
				if receipt.Checkpoint || receipt.Scores != "" {
					send(ctx, bulky, receipt)
				} else {
					send(ctx, s.arrivals, &arrival{Receipt: receipt})
				}
			})
			return stop, err
		},
		func() (func(), error) {
			return s.queue.Greetings(func(greeting *queue.Greeting) { send(ctx, s.greetings, greeting) })
		},
	} {
		stopOne, err := start()
		if err != nil {
			return stop, err
		}
		stops = append(stops, stopOne)
	}
	return stop, nil
}

// drain adds the results that have arrived to a batch.
func (s *session) drain(batch []*arrival) []*arrival {
	for len(batch) < maxResults && len(s.arrivals) > 0 {
		batch = append(batch, <-s.arrivals)
	}
	return batch
}

func (s *session) publishStats() {
	s.counts.Leading, s.counts.Workers, s.counts.Jobs = true, len(s.members), len(s.jobs)
	s.counts.Slots, s.counts.Sent, s.counts.ActiveRuns = 0, 0, 0
	for _, pool := range s.pools {
		s.counts.Slots += pool.slots
		s.counts.Sent += pool.sent
	}
	for _, sweep := range s.sweeps {
		s.counts.ActiveRuns += len(sweep.runs)
	}
	s.report(nil, func(stats *Stats) { *stats = s.counts })
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

func consume[T any](ctx context.Context, from <-chan T, use func(T)) {
	for {
		select {
		case value := <-from:
			use(value)
		case <-ctx.Done():
			return
		}
	}
}
