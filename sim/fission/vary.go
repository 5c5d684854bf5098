package fission

import (
	"math/rand/v2"
	"slices"
)

// Vary makes a new loop from a given one by a few changes, each of which can add, remove or reverse
// a dependence, or move the balance of work. The result is valid if the given loop is.
func Vary(l *Loop, random *rand.Rand) *Loop {
	v := &Loop{Name: l.Name, Trips: l.Trips, Arrays: l.Arrays, Ops: slices.Clone(l.Ops)}
	changes := []func(*Loop, *rand.Rand){shiftSubscript, shiftSubscript, swapArray, swapArray, swapOperation, swapTrips}
	for range 1 + random.IntN(3) {
		changes[random.IntN(len(changes))](v, random)
	}
	return v
}

// pick returns one of the ops that suit, or nil.
func pick(l *Loop, random *rand.Rand, suits func(*Op) bool) (picked *Op) {
	seen := 0
	for i := range l.Ops {
		if suits(&l.Ops[i]) {
			seen++
			if random.IntN(seen) == 0 {
				picked = &l.Ops[i]
			}
		}
	}
	return picked
}

func (l *Loop) isStrided(op *Op) bool { return op.Accesses() && l.Arrays[op.Array].Stride != 0 }

func shiftSubscript(l *Loop, random *rand.Rand) {
	if op := pick(l, random, l.isStrided); op != nil {
		shifts := []int64{-4, -2, -1, -1, 1, 1, 2, 4}
		shift := shifts[random.IntN(len(shifts))] * l.Arrays[op.Array].Stride
		op.Offset = min(max(op.Offset+shift, -MaxOffset), MaxOffset)
	}
}

func swapArray(l *Loop, random *rand.Rand) {
	op := pick(l, random, l.isStrided)
	if op == nil {
		return
	}
	like := pick(l, random, func(other *Op) bool { return l.isStrided(other) && other.Bytes == op.Bytes })
	op.Array, op.Offset = like.Array, like.Offset
}

func swapOperation(l *Loop, random *rand.Rand) {
	kinds := []Kind{Add, Mul, FMA, Div}
	if op := pick(l, random, func(op *Op) bool { return slices.Contains(kinds, op.Kind) }); op != nil {
		op.Kind, op.Reduces = kinds[random.IntN(len(kinds))], ""
	}
}

func swapTrips(l *Loop, random *rand.Rand) {
	trips := []int64{0, 100, 1000, 100000}
	l.Trips = trips[random.IntN(len(trips))]
}
