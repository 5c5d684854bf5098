package task

import (
	"slices"

	"slotwise/schema"
)

const (
	cacheBytes   = 256 << 20 // for each worker slot
	parsedGrowth = 3         // the size of a parsed input over that of its text
)

// cache keeps what is slow to make, and drops what was used longest ago. It never changes a result.
type cache struct {
	entries []entry // the latest last
	bytes   int
}

type entry struct {
	key   string
	value any
	bytes int
}

// cached returns the value of a key and a type. If there is none, build makes it and estimates its size.
func cached[T any](c *cache, key string, build func() (value T, bytes int, err error)) (T, error) {
	for i, e := range slices.Backward(c.entries) {
		if value, ok := e.value.(T); ok && e.key == key {
			c.entries = append(slices.Delete(c.entries, i, i+1), e)
			return value, nil
		}
	}
	value, bytes, err := build()
	if err != nil {
		return value, err
	}
	c.entries = append(c.entries, entry{key, value, bytes})
	c.bytes += bytes
	// The last few stay whatever their size, or a job with one huge input would parse it every time.
	for c.bytes > cacheBytes && len(c.entries) > 8 {
		c.bytes -= c.entries[0].bytes
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	return value, nil
}

// Cached returns what build made for a key and a type, if this worker slot still has it. build also estimates its size.
// The key must name all that the value depends on.
func Cached[T any](j *Job, key string, build func() (value T, bytes int, err error)) (T, error) {
	return cached(j.cache, key, build)
}

// Load returns one of a job's inputs, parsed. The caller must not change it.
func Load[T any](j *Job, hash schema.Hash, parse func(name string, data []byte) (T, error)) (T, error) {
	return cached(j.cache, string(hash), func() (value T, bytes int, err error) {
		data, err := j.fetch(j.Context, hash)
		if err != nil {
			return value, 0, err
		}
		value, err = parse("input "+string(hash), data)
		return value, max(parsedGrowth*len(data), 1<<16), err
	})
}
