package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// widenHeap leaves up to 32 MB more between garbage collections, unless the user has set GOGC.
// Schedulers make much garbage and keep little, so on inputs of a few MB that saves a fifth of the time.
func widenHeap() {
	const room, mostPercent = 32 << 20, 800
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(100+100*room/max(live[0].Value.Uint64(), 1), mostPercent)))
	runtime.AddCleanup(new(*int), func(int) { widenHeap() }, 0) // after the next collection
}
