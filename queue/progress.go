package queue

import (
	"github.com/nats-io/nats.go"

	"slotwise/schema"
)

const progressSubject = "slotwise.progress"

// Tell sends a span's progress to the coordinator, if there is one and the message is not too large.
func (q *Queue) Tell(progress *schema.Progress) {
	if data, err := progress.Encode(); err == nil {
		_ = q.conn.Publish(progressSubject, data) // the span's result repeats it
	}
}

// OnProgress passes on what workers Tell, until stop is called.
func (q *Queue) OnProgress(accept func(*schema.Progress)) (stop func(), err error) {
	return q.subscribe(progressSubject, func(message *nats.Msg) {
		if progress, err := schema.DecodeProgress(message.Data); err == nil {
			accept(progress)
		}
	})
}
