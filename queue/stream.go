package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// Create makes the streams that are missing, and replaces those whose server a NATS cluster has lost.
//
// A stream has one replica even on a cluster. Three would triple the traffic in gradients, and still
// not outlast two faults in a row: a replica in memory comes back empty, and NATS then elects no
// leader until all three are up.
func (q *Queue) Create(ctx context.Context) error {
	if limit := q.conn.MaxPayload(); limit < minPayload {
		return fmt.Errorf("NATS has a max_payload of %d bytes, and slotwise needs its default, %d, or more",
			limit, minPayload)
	}
	var group errgroup.Group
	for _, config := range []jetstream.StreamConfig{
		{Name: jobStream, Subjects: []string{jobPrefix + ">"}, Retention: jetstream.WorkQueuePolicy},
		{Name: resultStream, Subjects: []string{resultPrefix + ">"}, Retention: jetstream.WorkQueuePolicy},
		{Name: blobStream, Subjects: []string{blobPrefix + ">"}, MaxMsgsPerSubject: 1, AllowDirect: true},
	} {
		config.Storage, config.Replicas = jetstream.MemoryStorage, 1
		group.Go(func() error {
			if err := q.create(ctx, config); err != nil {
				return fmt.Errorf("NATS stream %s: %w", config.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (q *Queue) create(ctx context.Context, config jetstream.StreamConfig) error {
	_, err := q.lookUp(ctx, config.Name)
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) && q.orphaned(ctx, config) {
		deleting, cancel := context.WithTimeout(ctx, minTimeout)
		defer cancel()
		_ = q.js.DeleteStream(deleting, config.Name) // it is the lost server that would reply
		_, err = q.lookUp(ctx, config.Name)
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		ctx, cancel := q.bounded(ctx)
		defer cancel()
		_, err = q.js.CreateStream(ctx, config)
	}
	return err
}

// orphaned reports whether a stream's server is silent though the cluster's leader answers, before
// and after. NATS itself takes minutes to call a killed server offline, and never moves its streams.
func (q *Queue) orphaned(ctx context.Context, config jetstream.StreamConfig) bool {
	leaderAnswers := func() bool {
		ctx, cancel := q.bounded(ctx)
		defer cancel()
		_, err := q.js.StreamNameBySubject(ctx, config.Subjects[0])
		return err == nil
	}
	if q.conn.ConnectedClusterName() == "" || !leaderAnswers() {
		return false
	}
	_, err := q.lookUp(ctx, config.Name)
	return err != nil && leaderAnswers()
}

// lookUp asks a stream's server for a handle of one's own.
func (q *Queue) lookUp(ctx context.Context, name string) (jetstream.Stream, error) {
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	return q.js.Stream(ctx, name)
}

func (q *Queue) stream(ctx context.Context, name string) (jetstream.Stream, error) {
	if known, ok := q.streams.Load(name); ok {
		return known.(jetstream.Stream), nil
	}
	stream, err := q.lookUp(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("NATS stream %s: %w", name, err)
	}
	q.streams.Store(name, stream)
	return stream, nil
}

// subjects lists what follows prefix in the subjects that a stream holds.
func (q *Queue) subjects(ctx context.Context, name, prefix string) ([]string, error) {
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	stream, err := q.lookUp(ctx, name) // not the shared handle: Info writes to it without a lock
	if err != nil {
		return nil, fmt.Errorf("NATS stream %s: %w", name, err)
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
	if err != nil {
		return nil, fmt.Errorf("NATS stream %s: %w", name, err)
	}
	var rests []string
	for subject := range info.State.Subjects {
		rests = append(rests, strings.TrimPrefix(subject, prefix))
	}
	return rests, nil
}

// consumer makes a pull consumer, or sets the lease of the one that exists.
func (q *Queue) consumer(
	ctx context.Context, stream, name, filter string, lease time.Duration,
) (jetstream.Consumer, error) {
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	consumer, err := q.js.CreateOrUpdateConsumer(ctx, stream, jetstream.ConsumerConfig{
		Durable: name, FilterSubject: filter, AckWait: lease,
		MaxAckPending: -1, MaxWaiting: 1 << 16, MemoryStorage: true,
	})
	if err != nil {
		return nil, fmt.Errorf("NATS consumer %s of %s: %w", name, stream, err)
	}
	return consumer, nil
}

func (q *Queue) checkConsumer(ctx context.Context, stream, name string) error {
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	if _, err := q.js.Consumer(ctx, stream, name); err != nil {
		return fmt.Errorf("NATS consumer %s of %s: %w", name, stream, err)
	}
	return nil
}
