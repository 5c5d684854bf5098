package task

import (
	"fmt"
	"testing"
)

func TestTheCacheIsBounded(t *testing.T) {
	var c cache
	builds := 0
	get := func(key int) {
		_, _ = cached(&c, fmt.Sprint(key), func() (int, int, error) {
			builds++
			return key, cacheBytes / 16, nil
		})
	}
	for key := range 100 {
		get(key)
		get(0)
	}
	if builds != 100 || c.bytes > cacheBytes {
		t.Errorf("%d builds for 100 keys, and %d bytes kept", builds, c.bytes)
	}
}
