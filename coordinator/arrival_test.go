package coordinator

import (
	"testing"

	"slotwise/queue"
	"slotwise/schema"
)

func TestAResultThatNATSRepeatsIsHeldOnce(t *testing.T) {
	s := &session{uncollected: make(chan *queue.Receipt, 3)}
	for _, job := range []int64{1, 2, 1} {
		s.route(t.Context(), &queue.Receipt{Result: schema.Result{Job: job, Checkpoint: true}})
	}
	if len(s.uncollected) != 2 {
		t.Errorf("%d arrivals", len(s.uncollected))
	}
}
