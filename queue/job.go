package queue

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"slotwise/schema"
)

func jobSubject(pool string, id int64) string {
	return jobPrefix + pool + "." + strconv.FormatInt(id, 10)
}

// OpenPool makes the queue from which one kind of worker takes its jobs.
// A job whose worker gives no sign of life for the lease goes to another.
func (q *Queue) OpenPool(ctx context.Context, pool string, lease time.Duration) error {
	_, err := q.consumer(ctx, jobStream, pool, jobPrefix+pool+".*", lease)
	return err
}

// Send queues a job, without waiting to hear that it was stored. A Census shows if it was not.
func (q *Queue) Send(pool string, job *schema.Job) error {
	data, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return q.conn.Publish(jobSubject(pool, job.ID), data)
}

// Withdraw takes a job out of its queue. A worker that already has it goes on.
//
// A purge of its subject would not do. In nats-server 2.15, purging a message that a worker holds lifts the
// consumer's floor of acknowledgements over the older ones that are held, and those never come again.
func (q *Queue) Withdraw(ctx context.Context, pool string, id int64) error {
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	stream, err := q.stream(ctx, jobStream)
	for err == nil { // it may have been sent more than once
		var message *jetstream.RawStreamMsg
		if message, err = stream.GetLastMsgForSubject(ctx, jobSubject(pool, id)); err == nil {
			err = stream.DeleteMsg(ctx, message.Sequence)
		}
	}
	if errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
		return nil // the latter if its worker was quicker. The next Census lists any copy that is left.
	}
	return err
}

// Census tells which jobs NATS knows of.
type Census struct {
	Queued   map[int64]string // the pool of each job that waits for a worker, or is with one
	Answered map[int64]bool   // the jobs whose result waits
}

// Census lists the jobs and results in NATS. It fails if one of the pools has been lost.
func (q *Queue) Census(ctx context.Context, pools []string) (Census, error) {
	census := Census{Queued: map[int64]string{}, Answered: map[int64]bool{}}
	for _, pool := range pools {
		if err := q.checkConsumer(ctx, jobStream, pool); err != nil {
			return census, err
		}
	}
	if err := q.checkConsumer(ctx, resultStream, resultConsumer); err != nil {
		return census, err
	}
	// A result is stored before its job is removed, so in this order no job slips between the lists.
	jobs, err := q.subjects(ctx, jobStream, jobPrefix)
	if err != nil {
		return census, err
	}
	results, err := q.subjects(ctx, resultStream, resultPrefix)
	if err != nil {
		return census, err
	}
	for _, subject := range jobs {
		pool, number, _ := strings.Cut(subject, ".")
		if id, err := strconv.ParseInt(number, 10, 64); err == nil {
			census.Queued[id] = pool
		}
	}
	for _, number := range results {
		if id, err := strconv.ParseInt(number, 10, 64); err == nil {
			census.Answered[id] = true
		}
	}
	return census, nil
}
