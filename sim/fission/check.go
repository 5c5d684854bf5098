package fission

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Check reports whether parts that take turns over a strip do what a valid loop does. It knows nothing of
// statements or dependences: it runs both, with a hash of its inputs for each op's value, and compares.
func Check(l *Loop, strip int, parts []Part) error {
	trips := strip
	if l.Trips > 0 {
		trips = int(min(l.Trips, int64(strip)))
	}
	var whole Part
	for op := range l.Ops {
		whole.Ops = append(whole.Ops, op)
	}
	want, got := newTrial(l, trips), newTrial(l, trips)
	want.run(whole)
	for i, part := range parts {
		if err := got.complete(part); err != nil {
			return fmt.Errorf("part %d %w", i+1, err)
		}
		got.run(part)
	}
	if !maps.Equal(want.memory, got.memory) {
		return errors.New("the parts leave other values in memory than the loop does")
	}
	if !slices.Equal(want.liveOut, got.liveOut) {
		return errors.New("the parts give other values than the loop does")
	}
	return nil
}

type cell struct{ array, address int64 }

// trial is the state of one run.
type trial struct {
	*Loop
	trips   int
	grain   int64 // divides every address and size
	memory  map[cell]uint64
	written []uint64 // by array: the sum of all that was stored, which is what an access that may meet it sees
	meets   [][]int
	buffers map[int][]uint64
	liveOut []uint64
}

func newTrial(l *Loop, trips int) *trial {
	t := &trial{
		Loop: l, trips: trips, memory: map[cell]uint64{}, buffers: map[int][]uint64{},
		written: make([]uint64, len(l.Arrays)), meets: make([][]int, len(l.Arrays)),
		liveOut: make([]uint64, len(l.Ops)),
	}
	for a, array := range l.Arrays {
		if array.Irregular {
			t.meets[a] = append(t.meets[a], a)
		}
		for _, b := range array.Overlaps {
			t.meets[a], t.meets[b] = append(t.meets[a], b), append(t.meets[b], a)
		}
	}
	bits := int64(8)
	for _, op := range l.Ops {
		if op.Accesses() {
			bits |= op.Offset | int64(op.Bytes) | l.Arrays[op.Array].Stride
		}
	}
	t.grain = bits & -bits
	return t
}

// complete makes sure that a part has all that it uses.
func (t *trial) complete(part Part) error {
	for _, op := range part.Imports {
		if t.buffers[op] == nil {
			return fmt.Errorf("reads op %d from a buffer that no earlier part wrote", op)
		}
	}
	for _, op := range part.Ops {
		for _, input := range slices.Concat(t.Ops[op].Args, t.Ops[op].When) {
			if !slices.Contains(part.Ops, input) && !slices.Contains(part.Imports, input) {
				return fmt.Errorf("runs op %d without op %d", op, input)
			}
		}
	}
	return nil
}

func (t *trial) run(part Part) {
	now := make([]uint64, len(t.Ops))
	last := make([]uint64, len(t.Ops))
	skipped := make([]bool, len(t.Ops))
	for trip := range t.trips {
		copy(last, now)
		t.choosePath(trip, skipped)
		for _, op := range part.Imports {
			now[op] = t.buffers[op][trip]
		}
		for _, i := range part.Ops {
			op, value := &t.Ops[i], mix(uint64(i), uint64(trip))
			for _, arg := range op.Args {
				if op.Kind == Phi || arg >= i {
					value = mix(value, last[arg])
				} else {
					value = mix(value, now[arg])
				}
			}
			for _, branch := range op.When {
				value = mix(value, now[branch])
			}
			if op.Accesses() && !skipped[i] {
				value = t.access(op, trip, value)
			}
			now[i] = value
			if op.LiveOut {
				t.liveOut[i] = value
			}
		}
		for _, op := range part.Exports {
			t.buffers[op] = append(t.buffers[op], now[op])
		}
	}
}

// choosePath skips one of each two ops that never run together, by a choice that depends on the trip alone.
func (t *trial) choosePath(trip int, skipped []bool) {
	clear(skipped)
	for i := range t.Ops {
		if len(t.Ops[i].Unless) > 0 && mix(uint64(trip), uint64(i))&16 == 0 {
			skipped[i] = true
			continue
		}
		for _, other := range t.Ops[i].Unless {
			skipped[other] = true
		}
	}
}

// access mixes what an op finds in memory into its value. A store does so too, so that none hides another.
func (t *trial) access(op *Op, trip int, value uint64) uint64 {
	for _, other := range t.meets[op.Array] {
		value = mix(value, t.written[other])
	}
	start := op.Offset + t.Arrays[op.Array].Stride*int64(trip)
	for at := start; at < start+int64(op.Bytes); at += t.grain {
		place := cell{int64(op.Array), at}
		value = mix(value, t.memory[place])
		if op.Writes() {
			t.memory[place] = value
		}
	}
	if op.Writes() {
		t.written[op.Array] += value
	}
	return value
}

func mix(a, b uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h := (a*odd ^ b + 1) * odd
	return h ^ h>>29
}
