package coordinator

import (
	"testing"

	"slotwise/worker"
)

func TestAWorkerWithAnotherVersionOfAToolOnlyTrains(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.coordinator(Config{})
	c.worker(toyDo, worker.Config{Slots: 2, Name: "other", Tools: []string{"llvm-22.0.0"}})
	c.submit(grid("a", "1", "iterations: {value: 3}, eval_every: {value: 1}, eval: {value: needs-llvm}"))
	c.await("evaluate 3", "SELECT kind, count(*) FROM jobs WHERE ended_at IS NULL GROUP BY 1")
	c.worker(toyDo, worker.Config{Slots: 1, Name: "same", Tools: []string{"llvm"}})
	c.settle()
	c.expect("same 3", "SELECT worker, count(*) FROM jobs WHERE kind = 'evaluate' GROUP BY 1")
}
