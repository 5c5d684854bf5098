package fission

import "slices"

// Bounds on the trips in a strip. A dependence that spans a whole strip needs no edge, since strips run in order.
const (
	MaxStrip   = 128 // with more, the parts overlap less in the core
	ShortStrip = 64  // for more than CachedTrips, it spreads the prefetches more evenly
)

// dep says that op to must follow op from, which touched the same memory in the same trip or an earlier one.
type dep struct {
	from, to int
	distance int64 // the fewest trips between them
	assumed  bool  // it could not be disproved
}

// backward reports whether the dependence runs against the order of the body.
func (d dep) backward() bool { return d.to <= d.from }

// findDeps returns the dependences through memory that can lie within a strip, and the strip's length.
func findDeps(l *Loop) (deps []dep, strip int) {
	strip = MaxStrip
	add := func(from, to int, nearest, furthest int64) {
		switch {
		case nearest > furthest, l.Trips > 0 && nearest >= l.Trips:
		case nearest >= ShortStrip:
			strip = int(min(int64(strip), nearest/ShortStrip*ShortStrip))
		default:
			deps = append(deps, dep{from: from, to: to, distance: nearest})
		}
	}
	for j := range l.Ops {
		for i := range j + 1 {
			x, y := &l.Ops[i], &l.Ops[j]
			if !x.Accesses() || !y.Accesses() || !x.Writes() && !y.Writes() {
				continue
			}
			least, most, assumed := l.distances(x, y)
			if assumed {
				deps = append(deps, dep{i, j, 0, true}, dep{j, i, 1, true})
				continue
			}
			if slices.Contains(y.Unless, i) {
				add(i, j, max(least, 1), most)
			} else if i < j {
				add(i, j, max(least, 0), most)
			}
			add(j, i, max(-most, 1), -least)
		}
	}
	return deps, strip
}

// distances returns the range of d for which y, d trips after x, touches a byte that x did. It may be empty.
func (l *Loop) distances(x, y *Op) (least, most int64, assumed bool) {
	if x.Array != y.Array {
		return 1, 0, slices.Contains(l.Arrays[max(x.Array, y.Array)].Overlaps, min(x.Array, y.Array))
	}
	// They meet if low ≤ stride·d ≤ high.
	low := x.Offset - y.Offset - int64(y.Bytes) + 1
	high := x.Offset - y.Offset + int64(x.Bytes) - 1
	switch array := l.Arrays[x.Array]; {
	case array.Irregular:
		return 0, 0, true
	case array.Stride > 0:
		return -floorDiv(-low, array.Stride), floorDiv(high, array.Stride), false
	case array.Stride < 0:
		return -floorDiv(high, -array.Stride), floorDiv(-low, -array.Stride), false
	case low <= 0 && 0 <= high:
		return -MaxTrips, MaxTrips, false
	}
	return 1, 0, false
}

func floorDiv(n, positive int64) int64 {
	if n < 0 {
		n -= positive - 1
	}
	return n / positive
}
