package fission

import (
	"fmt"

	"slotwise/internal/files"
)

// Cost is time, in thousandths of a cycle. Whole numbers make it the same on every CPU.
type Cost = int64

// LineBytes is the size of a cache line.
const LineBytes = 64

// Cycle is one cycle's Cost.
const Cycle Cost = 1000

// InCycles converts a cost for people to read.
func InCycles(c Cost) float64 { return float64(c) / float64(Cycle) }

// Target is the vector unit of an out-of-order core. The rest of the core is the same for all.
type Target struct {
	Name   string
	Bytes  int  // in a vector
	Masked bool // it can load and store some of a vector's lanes
}

// The targets.
var (
	SSE2   = Target{"sse2", 16, false}
	AVX2   = Target{"avx2", 32, true}
	AVX512 = Target{"avx512", 64, true}
)

// TargetNamed returns the target of a name in any letter case.
func TargetNamed(name string) (Target, error) {
	targets := []Target{SSE2, AVX2, AVX512}
	names := []string{SSE2.Name, AVX2.Name, AVX512.Name}
	if i := files.Match(name, names); i >= 0 {
		return targets[i], nil
	}
	return Target{}, fmt.Errorf("unknown vector unit %q%s", name, files.Suggest(name, names))
}

// timing describes a kind of op, in cycles.
type timing struct {
	slots   int // of the issue width
	latency int
	float   bool // it takes a floating-point pipe
	divider int  // how long it holds the divider for 4 bytes; 8 take half as long again
}

var timings = map[Kind]timing{
	Index:   {},
	Address: {},
	Phi:     {},
	Merge:   {},
	Branch:  {slots: 1},
	Load:    {slots: 1, latency: 5},
	Store:   {slots: 1},
	Int:     {slots: 1, latency: 1},
	IntMul:  {slots: 1, latency: 3},
	IntDiv:  {slots: 2, latency: 12, divider: 6},
	Select:  {slots: 1, latency: 1},
	Convert: {slots: 1, latency: 4, float: true},
	Add:     {slots: 1, latency: 2, float: true},
	Mul:     {slots: 1, latency: 3, float: true},
	FMA:     {slots: 1, latency: 4, float: true},
	Div:     {slots: 1, latency: 11, float: true, divider: 3},
	Sqrt:    {slots: 1, latency: 15, float: true, divider: 5},
	Call:    {slots: 60, latency: 30},
	Effect:  {slots: 60, latency: 30},
}

// The core, tuned for a Zen 5 against BenchmarkCalibration in llvm/distribute.
// A change means training the shipped model again.
const (
	slotCost        = Cycle / 6
	loadCost        = Cycle / 2
	storeCost       = Cycle / 2
	floatCost       = Cycle / 3
	branchCost      = Cycle // assumes that it is seldom mispredicted, which favours leaving a loop alone
	vectorStoreCost = Cycle
	forwardCost     = 4 * Cycle // for a store to reach a load, beyond the load's own latency
	laneCost        = 2 * Cycle // to gather or scatter one element

	cacheBytes = 32 << 10      // the first level's
	missCost   = 3 * Cycle / 2 // for a line that is new to the strip, with prefetching
	refillCost = Cycle / 2     // for one that an earlier part used and the first level has lost
	maxStreams = 16            // that the prefetchers follow

	partCost     = 16 * Cycle // to enter and leave a part
	typicalTrips = 256        // stands for a trip count that is unknown
)
