package fission

// stream is some accesses that stay within a few cache lines of each other.
type stream struct {
	array       int
	offset      int64
	bytes       int64 // new to the cache in each trip
	holders     Set
	writers     Set
	conditional bool // all of its accesses are
}

func findStreams(g *Graph) (streams []stream) {
	const near = 4 * LineBytes
	for i := range g.Ops {
		op := &g.Ops[i]
		if op.Kind != Load && op.Kind != Store {
			continue
		}
		s := 0
		for s < len(streams) && (streams[s].array != op.Array || abs(streams[s].offset-op.Offset) > near) {
			s++
		}
		if s == len(streams) {
			bytes := min(abs(g.Arrays[op.Array].Stride), LineBytes)
			if g.Arrays[op.Array].Irregular {
				bytes = LineBytes / 4 // a guess, between a small table and a miss every time
			}
			streams = append(streams, stream{array: op.Array, offset: op.Offset, bytes: bytes, conditional: true})
		}
		streams[s].holders |= g.holders[i]
		streams[s].conditional = streams[s].conditional && len(op.When) > 0
		if op.Writes() {
			streams[s].writers |= g.holders[i]
		}
	}
	return streams
}

func abs(n int64) int64 { return max(n, -n) }

// Misses returns the time that a trip of a part waits for cache lines, after the components before it.
func (m *Model) Misses(part, before Set) Cost {
	var fresh, reused, followed, footprint int64
	for i := range m.streams {
		s := &m.streams[i]
		if s.holders&(part|before) != 0 {
			footprint += s.bytes * int64(m.Strip)
		}
		if s.holders&part == 0 || s.bytes == 0 || s.conditional && m.busy != nil && m.Work(part).Lanes == 1 {
			continue
		}
		if s.holders&before == 0 {
			fresh, followed = fresh+s.bytes, followed+1
		} else {
			reused += s.bytes
		}
		if s.writers&part != 0 && s.writers&before == 0 {
			fresh += s.bytes / 2 // it is written back
		}
	}
	wait := fresh * missCost * max(followed, maxStreams) / maxStreams
	if footprint > cacheBytes {
		wait += reused * refillCost
	}
	return wait / LineBytes
}
