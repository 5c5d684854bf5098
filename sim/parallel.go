package sim

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map converts items on every core. It returns the results in order, or else the first error in that order.
func Map[T, U any](items []T, convert func(T) (U, error)) ([]U, error) {
	results, errs := make([]U, len(items)), make([]error, len(items))
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1) - 1); i < len(items); i = int(taken.Add(1) - 1) {
			if results[i], errs[i] = convert(items[i]); errs[i] != nil {
				taken.Store(int64(len(items))) // all before it have been taken
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}
