package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"slotwise/schema"
)

// Intake is where a worker's jobs come in. It speaks JetStream's pull protocol itself, on one
// lasting subscription. The client's Fetch subscribes anew for each pull, which costs the server
// more the more workers it has, and drops a job that comes a moment late.
type Intake struct {
	queue        *Queue
	inbox        string
	subscription *nats.Subscription

	mutex  sync.Mutex
	accept func(*Delivery) // nil once closed
	pull   int             // the number of the latest
	left   int             // the jobs that it may still bring
	ended  chan error
}

// Intake passes each job that a Pull brings to accept, until it is closed.
func (q *Queue) Intake(accept func(*Delivery)) (_ *Intake, err error) {
	in := &Intake{queue: q, inbox: q.conn.NewInbox() + ".", accept: accept}
	in.subscription, err = q.conn.Subscribe(in.inbox+"*", in.receive)
	return in, err
}

// Pull asks for up to n of a pool's jobs. It returns when there have been n, or after wait, or when ctx ends.
func (in *Intake) Pull(ctx context.Context, pool string, n int, wait time.Duration) error {
	ended := make(chan error, 1)
	in.mutex.Lock()
	in.pull++
	in.left, in.ended = n, ended
	reply := in.inbox + strconv.Itoa(in.pull)
	in.mutex.Unlock()

	request := fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, n, wait)
	subject := "$JS.API.CONSUMER.MSG.NEXT." + jobStream + "." + pool
	if err := in.queue.conn.PublishRequest(subject, reply, request); err != nil {
		return err
	}
	select {
	case err := <-ended:
		return err
	case <-time.After(wait + wait/2): // the server has lost it
	case <-ctx.Done():
	}
	return nil
}

func (in *Intake) receive(message *nats.Msg) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if number, isStatus := strings.CutPrefix(message.Subject, in.inbox); isStatus {
		if number == strconv.Itoa(in.pull) {
			in.end(statusError(message.Header))
		}
		return
	}
	delivery := &Delivery{queue: in.queue, message: message}
	switch {
	case in.accept == nil:
		_ = delivery.HandBack() // or else its lease runs out
	case json.Unmarshal(message.Data, &delivery.Job) != nil:
		_ = message.Term() // or else it comes back, and is ended then
	default:
		if metadata, err := message.Metadata(); err == nil {
			delivery.Earlier = metadata.NumDelivered - 1
		}
		in.accept(delivery)
	}
	if in.left--; in.left == 0 {
		in.end(nil)
	}
}

func (in *Intake) end(err error) {
	select {
	case in.ended <- err:
	default:
	}
}

func statusError(header nats.Header) error {
	switch header.Get("Status") {
	case "408": // the wait is over
		return nil
	case "503":
		return errors.New("NATS has no queue of jobs; the coordinator makes it")
	}
	return fmt.Errorf("NATS ended a pull: %s %s", header.Get("Status"), header.Get("Description"))
}

// Close stops the intake. Jobs that are already on their way are handed back as they come.
func (in *Intake) Close() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.accept = nil
	_ = in.subscription.Drain() // without a connection, nothing is on its way
}

// Delivery is a job in a worker's hands.
type Delivery struct {
	schema.Job
	Earlier uint64 // how often NATS has delivered it before

	queue   *Queue
	message *nats.Msg
}

// Extend renews the job's lease.
func (d *Delivery) Extend() error { return d.message.InProgress() }

// Drop removes the job from the queue.
func (d *Delivery) Drop() error { return d.message.Ack() }

// Report stores the job's result, and then removes the job from the queue.
func (d *Delivery) Report(ctx context.Context, result *schema.Result) error {
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	if err := d.queue.publish(ctx, resultPrefix+strconv.FormatInt(d.ID, 10), data); err != nil {
		return err
	}
	return d.Drop()
}

// HandBack gives the job to another worker.
func (d *Delivery) HandBack() error { return d.message.Nak() }
