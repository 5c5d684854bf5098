package schedule

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
)

func TestInOrderKeepsOrderAndStopsAtTheFirstError(t *testing.T) {
	s, err := NewScheduler("source", SchedulerOptions{Threads: 3})
	if err != nil {
		t.Fatal(err)
	}
	var started sync.WaitGroup
	started.Add(3)
	var schedulers sync.Map
	var emitted []int
	failure := errors.New("region 5")
	err = InOrder(t.Context(), s, 100, func(ctx context.Context, s *Scheduler, i int) (int, error) {
		switch {
		case i < 3: // these run side by side, or never end
			if _, shared := schedulers.LoadOrStore(s, true); shared {
				t.Error("two threads share a scheduler")
			}
			started.Done()
			started.Wait()
		case i == 5:
			return 0, failure
		case i > 5:
			<-ctx.Done()
		}
		return i, ctx.Err()
	}, func(_, i int) error {
		emitted = append(emitted, i)
		return nil
	})
	if !errors.Is(err, failure) || !slices.Equal(emitted, []int{0, 1, 2, 3, 4}) {
		t.Errorf("emitted %v, and then %v", emitted, err)
	}
}
