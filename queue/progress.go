package queue

import (
	"encoding/json"

	"github.com/nats-io/nats.go"

	"slotwise/schema"
)

const progressSubject = "slotwise.progress"

// Tell sends a span's progress to the coordinator, if there is one and the message is not too large.
func (q *Queue) Tell(progress *schema.Progress) {
	if data, err := json.Marshal(progress); err == nil {
		_ = q.conn.Publish(progressSubject, data) // the span's result repeats it
	}
}

// OnProgress passes on what workers Tell, until stop is called.
func (q *Queue) OnProgress(accept func(*schema.Progress)) (stop func(), err error) {
	return q.subscribe(progressSubject, func(message *nats.Msg) {
		var progress schema.Progress
		if json.Unmarshal(message.Data, &progress) == nil {
			accept(&progress)
		}
	})
}
