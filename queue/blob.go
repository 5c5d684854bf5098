package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"slotwise/schema"
)

// A blob travels in chunks, and ends with the first that is not full. A chunk's subject holds
// the blob's hash, so writing it twice is harmless, and reading it is one request. JetStream's
// object store has neither property.
const (
	minPayload = 1 << 20
	chunkSize  = minPayload - 64<<10 // the rest is for headers
)

// maxTransfers bounds the chunks in flight on one connection. NATS cuts off a client for which 64 MiB
// wait, and on a slow link, requests that queue behind each other would all time out, at every try.
const maxTransfers = 16

// A chunk after a blob's first is tried so often, with a pause between.
const chunkTries, chunkPause = 12, 250 * time.Millisecond

// ballast is memory that is never touched, and so costs only addresses. Go collects garbage each time
// the heap doubles, and the blobs that pass through a small heap would double it many times a second.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 64<<20) })

// ErrMissing says that a blob is not there, as opposed to out of reach.
var ErrMissing = errors.New("no such blob")

const problemHeader = "Slotwise-Problem"

func chunkName(hash schema.Hash, chunk int) string { return string(hash) + "." + strconv.Itoa(chunk) }

func shelfPrefix(shelf schema.Shelf) string { return blobPrefix + string(shelf) + "." }

// Put stores a blob on a shelf.
func (q *Queue) Put(ctx context.Context, shelf schema.Shelf, hash schema.Hash, blob []byte) error {
	for chunk := 0; chunk*chunkSize <= len(blob); chunk++ {
		data := blob[chunk*chunkSize : min(len(blob), (chunk+1)*chunkSize)]
		if err := q.transfer(ctx, chunk, func(ctx context.Context) error {
			return q.publish(ctx, shelfPrefix(shelf)+chunkName(hash, chunk), data)
		}); err != nil {
			return err
		}
	}
	return nil
}

// transfer moves one chunk. Once a blob is under way it outlasts a short outage, since a caller
// can only start over, and on a link that fails now and then a large blob would never arrive.
func (q *Queue) transfer(ctx context.Context, chunk int, move func(context.Context) error) error {
	for tries := 1; ; tries++ {
		err := q.inTurn(ctx, move)
		_, refused := errors.AsType[*jetstream.APIError](err)
		if err == nil || chunk == 0 || tries == chunkTries || refused || errors.Is(err, ErrMissing) ||
			q.conn.IsClosed() {
			return err
		}
		select {
		case <-time.After(chunkPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// inTurn is one try at a chunk. Its time counts from when its turn comes.
func (q *Queue) inTurn(ctx context.Context, move func(context.Context) error) error {
	if err := q.transfers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer q.transfers.Release(1)
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	return move(ctx)
}

// Get reads a blob from a shelf.
func (q *Queue) Get(ctx context.Context, shelf schema.Shelf, hash schema.Hash) ([]byte, error) {
	stream, err := q.stream(ctx, blobStream)
	if err != nil {
		return nil, err
	}
	return q.assemble(ctx, hash, func(ctx context.Context, chunk int) ([]byte, error) {
		message, err := stream.GetLastMsgForSubject(ctx, shelfPrefix(shelf)+chunkName(hash, chunk))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, ErrMissing
		} else if err != nil {
			return nil, err
		}
		return message.Data, nil
	})
}

func (q *Queue) assemble(
	ctx context.Context, hash schema.Hash, read func(ctx context.Context, chunk int) ([]byte, error),
) ([]byte, error) {
	var blob, data []byte
	for chunk := 0; len(blob) == chunk*chunkSize; chunk++ {
		if err := q.transfer(ctx, chunk, func(ctx context.Context) (err error) {
			data, err = read(ctx, chunk)
			return err
		}); err != nil {
			return nil, err
		}
		if chunk == 0 {
			blob = slices.Clip(data)
		} else {
			blob = append(blob, data...)
		}
	}
	if schema.HashOf(blob) != hash {
		return nil, fmt.Errorf("%w: %s is damaged", ErrMissing, hash)
	}
	return blob, nil
}

// Full reports whether NATS refuses a chunk for lack of memory. It may leave that chunk on a shelf of its own.
func (q *Queue) Full(ctx context.Context) bool {
	const accountIsFull, serverIsFull = 10002, 10023
	refusal, ok := errors.AsType[*jetstream.APIError](q.Put(ctx, "probe", "zeros", make([]byte, chunkSize-1)))
	return ok && (refusal.ErrorCode == accountIsFull || refusal.ErrorCode == serverIsFull)
}

// Shelves lists the shelves that hold anything.
func (q *Queue) Shelves(ctx context.Context) ([]schema.Shelf, error) {
	subjects, err := q.subjects(ctx, blobStream, blobPrefix)
	shelves := make([]schema.Shelf, len(subjects))
	for i, subject := range subjects {
		shelf, _, _ := strings.Cut(subject, ".")
		shelves[i] = schema.Shelf(shelf)
	}
	slices.Sort(shelves)
	return slices.Compact(shelves), err
}

// Clear deletes the blobs on a shelf.
func (q *Queue) Clear(ctx context.Context, shelf schema.Shelf) error {
	ctx, cancel := q.bounded(ctx)
	defer cancel()
	stream, err := q.stream(ctx, blobStream)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(shelfPrefix(shelf)+">"))
}

// GetStored asks the coordinator for an input or a checkpoint.
func (q *Queue) GetStored(ctx context.Context, hash schema.Hash) ([]byte, error) {
	return q.assemble(ctx, hash, func(ctx context.Context, chunk int) ([]byte, error) {
		reply, err := q.conn.RequestWithContext(ctx, storedPrefix+chunkName(hash, chunk), nil)
		if err != nil {
			return nil, fmt.Errorf("asking the coordinator for a blob: %w", err)
		}
		switch problem := reply.Header.Get(problemHeader); problem {
		case "":
			return reply.Data, nil
		case ErrMissing.Error():
			return nil, ErrMissing
		default:
			return nil, errors.New(problem)
		}
	})
}

// ReadStored returns up to size bytes of a blob, from an offset, and whether the blob exists.
type ReadStored func(ctx context.Context, hash schema.Hash, offset, size int) ([]byte, bool, error)

// ServeStored answers GetStored, with so many reads at once, until stop is called.
func (q *Queue) ServeStored(ctx context.Context, readers int, read ReadStored) (stop func(), err error) {
	requests := make(chan *nats.Msg, 1<<14)
	subscription, err := q.conn.ChanSubscribe(storedPrefix+"*.*", requests)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	for range readers {
		serving.Go(func() {
			for {
				select {
				case request := <-requests:
					_ = request.RespondMsg(readChunk(ctx, request.Subject, read)) // the worker asks again
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return func() {
		_ = subscription.Unsubscribe() // fails only on a closed connection
		cancel()
		serving.Wait()
	}, nil
}

func readChunk(ctx context.Context, subject string, read ReadStored) *nats.Msg {
	ctx, cancel := context.WithTimeout(ctx, maxTimeout)
	defer cancel()
	hash, number, _ := strings.Cut(strings.TrimPrefix(subject, storedPrefix), ".")
	chunk, _ := strconv.Atoi(number)
	data, found, err := read(ctx, schema.Hash(hash), chunk*chunkSize, chunkSize)
	switch {
	case err != nil: // its text may describe the database, which is no business of a worker's
		return &nats.Msg{Header: nats.Header{problemHeader: {"the coordinator cannot read its database"}}}
	case !found:
		return &nats.Msg{Header: nats.Header{problemHeader: {ErrMissing.Error()}}}
	}
	return &nats.Msg{Data: data}
}
