package report

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"slotwise/store"
)

// idle is the state that pages give to a sweep, trial or run that has work to do and no process to do it.
const idle = "idle"

// memo holds a value from when it is first read. A failure is not kept.
type memo[T any] struct {
	mutex sync.Mutex
	value T
	known bool
}

func (m *memo[T]) get(read func() (T, error)) (T, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var err error
	if !m.known {
		m.value, err = read()
		m.known = err == nil
	}
	return m.value, err
}

// recent keeps the few values that were last used.
type recent[K comparable, V any] struct {
	mutex  sync.Mutex
	keys   []K // the latest last
	values map[K]*V
}

const recentValues = 16

// at returns the value for a key, which is the zero value if it is new.
func (c *recent[K, V]) at(key K) *V {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.values == nil {
		c.values = map[K]*V{}
	}
	if c.values[key] == nil {
		c.values[key] = new(V)
	}
	c.keys = append(slices.DeleteFunc(c.keys, func(other K) bool { return other == key }), key)
	if len(c.keys) > recentValues {
		delete(c.values, c.keys[0])
		c.keys = c.keys[1:]
	}
	return c.values[key]
}

// snapshot is a sweep at one moment. Its parts are read when they are first needed, and kept for as long as its
// summary stays the same, which no result leaves it. Sorting and filtering therefore cost no large query.
type snapshot struct {
	*store.SweepSummary
	reader *store.Reader
	taken  time.Time

	standings   memo[[]board]
	runList     memo[[]store.RunRow]
	ingredients memo[[]store.Ingredient]
	importances recent[int, memo[*importances]] // by board
}

func takeSnapshot(ctx context.Context, reader *store.Reader, name string) (*snapshot, error) {
	summary, err := reader.Sweep(ctx, name)
	return &snapshot{SweepSummary: summary, reader: reader, taken: time.Now()}, err
}

// oldestReuse bounds the age of results that a user who only sorts or filters is shown again.
const oldestReuse = time.Minute

func (d *Dashboard) snapshot(ctx context.Context, r *request, name string) (*snapshot, error) {
	slot := d.snapshots.at(name)
	kept := slot.Load()
	if kept != nil && r.mayReuse && time.Since(kept.taken) < oldestReuse {
		return kept, nil
	}
	fresh, err := takeSnapshot(ctx, d.Reader, name)
	if err != nil {
		return nil, err
	}
	if kept != nil && reflect.DeepEqual(kept.SweepSummary, fresh.SweepSummary) {
		return kept, nil
	}
	slot.Store(fresh)
	return fresh, nil
}

// shownState returns the state of a sweep, or of one of its trials or runs, as pages show it.
func shownState(sweep *store.SweepSummary, state string) string {
	if state == "running" && sweep.IdleSince != nil {
		return idle
	}
	return state
}

func (s *snapshot) boards(ctx context.Context) ([]board, error) {
	return s.standings.get(func() ([]board, error) {
		standings, err := s.reader.Leaderboard(ctx, s.SweepSummary)
		return boards(s.SweepSummary, standings), err
	})
}

func (s *snapshot) runs(ctx context.Context) ([]store.RunRow, error) {
	return s.runList.get(func() ([]store.RunRow, error) { return s.reader.RunList(ctx, s.SweepSummary) })
}
