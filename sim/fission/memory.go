package fission

// A Model prices data that some cache holds. Main memory changes two things: the hardware's prefetchers
// rest while another part runs, and a loop that already waits for memory cannot be made faster.
const (
	lastCacheBytes = 16 << 20
	memorySlowdown = 4 // a line from main memory, against missCost

	// PrefetchTrips is how far ahead of a strip its arrays are asked for.
	PrefetchTrips = 256
)

// Place is where an array is at trip 0.
type Place struct {
	Array  int
	Offset int64
}

// Prefetches returns the places from which the loop sweeps through every cache line.
func (g *Graph) Prefetches() (places []Place) {
	for _, s := range findStreams(g) {
		if stride := abs(g.Arrays[s.array].Stride); !g.Arrays[s.array].Irregular && stride > 0 && stride <= LineBytes {
			places = append(places, Place{s.array, s.offset})
		}
	}
	return places
}

// CachedTrips returns the most trips whose data the last level of cache is taken to hold.
func (g *Graph) CachedTrips() int64 {
	var bytes int64
	for _, s := range findStreams(g) {
		bytes += s.bytes
	}
	if bytes == 0 {
		return MaxTrips
	}
	return lastCacheBytes / bytes
}

// WaitsForMemory reports whether the loop as it stands is faster than main memory can feed it.
func (m *Model) WaitsForMemory() bool {
	return m.Cost(None(m)) < memorySlowdown*m.Misses(m.All(), 0)
}
