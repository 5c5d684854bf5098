package queue

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"slotwise/schema"
)

const resultConsumer = "coordinator"

// Receipt is a result in the coordinator's hands.
type Receipt struct {
	schema.Result
	message jetstream.Msg
}

// Ack removes the result from NATS. Call it once the result is committed, or known to be of no use.
func (r *Receipt) Ack() error { return r.message.Ack() }

// Repeat has NATS deliver the result again now.
func (r *Receipt) Repeat() error { return r.message.Nak() }

// Results passes each result to accept, one at a time, until stop is called.
// One that is not acknowledged within the lease comes again. Any server can end the flow for good,
// by saying that it has deleted the consumer, and then ended is closed.
func (q *Queue) Results(
	ctx context.Context, lease time.Duration, accept func(*Receipt),
) (stop func(), ended <-chan struct{}, err error) {
	consumer, err := q.consumer(ctx, resultStream, resultConsumer, "", lease)
	if err != nil {
		return nil, nil, err
	}
	consuming, err := consumer.Consume(func(message jetstream.Msg) {
		receipt := &Receipt{message: message}
		if err := json.Unmarshal(message.Data(), &receipt.Result); err != nil {
			_ = message.Term() // if this is lost, the message comes back and is ended then
			return
		}
		accept(receipt)
		// a short pull soon replaces one that a server lost
	}, jetstream.PullMaxMessages(2048), jetstream.PullExpiry(2*time.Second))
	if err != nil {
		return nil, nil, err
	}
	ended = consuming.Closed()
	return func() {
		consuming.Stop()
		<-ended
	}, ended, nil
}
