// Package queue carries jobs, results and blobs between a coordinator and its workers, over NATS.
//
// Nothing here needs to last: Postgres has the jobs, and whatever NATS loses is sent or computed
// again. So each stream is kept in one server's memory, and a message may arrive twice.
//
//	slotwise.job.POOL.ID             stream: a job, until a worker has reported on it
//	slotwise.result.ID               stream: its result, until that is committed
//	slotwise.blob.SHELF.HASH.CHUNK   stream: states, gradients and episodes
//	slotwise.stored.HASH.CHUNK       request: a blob that the coordinator reads from Postgres
//	slotwise.hello                   request: a worker's sign of life
//	slotwise.progress                broadcast: the latest metrics of a span under way
//	slotwise.rollcall                broadcast: a new coordinator asks for those
package queue

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"
)

const (
	jobStream    = "slotwise-jobs"
	resultStream = "slotwise-results"
	blobStream   = "slotwise-blobs"

	jobPrefix    = "slotwise.job."
	resultPrefix = "slotwise.result."
	blobPrefix   = "slotwise.blob."
	storedPrefix = "slotwise.stored."

	// The bounds on how long a request can go unanswered before it counts as an outage.
	minTimeout, maxTimeout = time.Second, 5 * time.Second
)

// Queue is one process's view of the streams. It is safe for concurrent use.
type Queue struct {
	conn  *nats.Conn
	js    jetstream.JetStream
	lease atomic.Int64

	transfers *semaphore.Weighted
	streams   sync.Map // handles by name, which stay valid when a stream is lost and made again
}

// New returns a Queue on a connection. It sends nothing.
func New(conn *nats.Conn) (*Queue, error) {
	ballast()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(maxTimeout))
	if err != nil {
		return nil, err
	}
	return &Queue{conn: conn, js: js, transfers: semaphore.NewWeighted(maxTransfers)}, nil
}

// SetLease makes requests time out sooner, if the lease is short.
func (q *Queue) SetLease(lease time.Duration) { q.lease.Store(int64(lease)) }

// bounded returns the context for one request.
func (q *Queue) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, min(max(cmp.Or(time.Duration(q.lease.Load()), maxTimeout), minTimeout), maxTimeout))
}

// publish stores a message in a stream.
func (q *Queue) publish(ctx context.Context, subject string, data []byte) error {
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	_, err := q.js.Publish(ctx, subject, data)
	return err
}
