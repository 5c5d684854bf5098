package llvm

import (
	"math"
	"slices"
	"strings"

	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/alias"
	"slotwise/sim/corpus"
)

const (
	// maxLoopAccesses bounds the loops whose accesses are compared pairwise.
	maxLoopAccesses = 1000
	// maxDistance stands for all greater ones, which is safe: no pipeline has so many iterations in flight.
	maxDistance = 64
	// never is the distance of two accesses that do not meet.
	never = math.MaxInt
)

// A stride is the bytes that each iteration adds to an address.
type stride struct{ bytes int64 }

// strideOf returns nil unless an access has a known extent, and its address steps by a constant.
func (t *loopTranslator) strideOf(in *ir.Instruction, access *alias.Access) *stride {
	const most = 1 << 20 // so that no product wraps around
	if access.Size == 0 {
		return nil
	}
	pointer, _ := accessed(in)
	var bytes int64
	for term, factor := range t.expand(pointer, full).terms {
		step, known := t.step(term)
		if !known || step != 0 && max(step, -step, factor, -factor) > most {
			return nil
		}
		bytes += factor * step
	}
	if max(bytes, -bytes) > most {
		return nil
	}
	return &stride{bytes}
}

// step returns the constant that each iteration adds to a term of an address.
func (t *loopTranslator) step(term string) (step int64, known bool) {
	value, ext := term, full
	for _, each := range []extension{signed, unsigned} {
		if rest, ok := strings.CutPrefix(term, string(each)); ok {
			value, ext = rest, each
		}
	}
	next, isPhi := t.next[value]
	if !isPhi {
		return 0, t.isInvariant(value)
	}
	sum := t.expand(next, ext)
	return sum.constant, len(sum.terms) == 1 && sum.terms[term] == 1
}

// distance returns the fewest iterations, at least 1, after which one access may meet what another touched.
func (t *loopTranslator) distance(earlier, later *alias.Access) int {
	// A base means the same only within an iteration.
	a, b := *earlier, *later
	a.Base, b.Base = "", ""
	if !a.Conflicts(&b) && (earlier.Base == "" || earlier.Base != later.Base || !a.Write && !b.Write) {
		return never
	}
	s := t.strides[earlier]
	if s == nil || t.strides[later] == nil || earlier.Base != later.Base || a.Volatile && b.Volatile {
		return 1
	}
	// They meet where the later one's shift lies strictly between low and high.
	step, low, high := s.bytes, a.Offset-b.Offset-b.Size, a.Offset-b.Offset+a.Size
	if step < 0 {
		step, low, high = -step, -high, -low
	}
	distance := int64(1)
	if step > 0 && low > 0 {
		distance = low/step + 1
	}
	if shift := distance * step; shift <= low || shift >= high {
		return never
	}
	return int(min(distance, maxDistance))
}

// carriedDeps returns the memory dependences between iterations, less those that others imply.
// The dependences within an iteration are given.
func (t *loopTranslator) carriedDeps(code []corpus.Instruction, within []sim.Dep) (deps []sim.Dep) {
	var ops []int // those that access memory
	place := make([]int, len(code))
	for op, in := range code {
		if in.Access != nil {
			place[op], ops = len(ops), append(ops, op)
		}
	}
	preds, succs := make([][]int, len(ops)), make([][]int, len(ops))
	for _, dep := range within {
		from, to := place[dep.From], place[dep.To]
		preds[to], succs[from] = append(preds[to], from), append(succs[from], to)
	}
	// implied[a][b] is the least distance of a path from a to b.
	// Its first edge has the latency that a direct one would.
	implied := make([][]int, len(ops))
	for a := len(ops) - 1; a >= 0; a-- {
		row, earlier := slices.Repeat([]int{never}, len(ops)), code[ops[a]].Access
		for _, next := range succs[a] {
			for b, distance := range implied[next] {
				row[b] = min(row[b], distance)
			}
			row[next] = 0
		}
		for b := range ops {
			for _, pred := range preds[b] {
				row[b] = min(row[b], row[pred])
			}
			// An op follows itself by a whole interval anyway.
			if distance := t.distance(earlier, code[ops[b]].Access); distance < row[b] && a != b {
				dep := sim.Dep{From: ops[a], To: ops[b], Distance: distance}
				if earlier.Write || earlier.Volatile {
					dep.Latency = 1
				}
				row[b], deps = distance, append(deps, dep)
			}
		}
		implied[a] = row
	}
	return deps
}
