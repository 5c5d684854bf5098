package modulo

import (
	"math"
	"slices"

	"slotwise/sim"
)

// Schedule starts an iteration every II cycles.
type Schedule struct {
	II      int32
	Issue   []int32 // by op: its cycle within its iteration
	Choices []uint8 // by op: which of its choices it holds
}

// Result is a scheduler's answer. Its first op issues in cycle 0.
type Result struct {
	Schedule
	Bounds Bounds
	// Fits says that it needs no more registers than there are. That is so whenever the loop's
	// source order fits. Otherwise it needs no more than that order does.
	Fits bool
}

// Optimal reports whether no schedule that fits the registers has a shorter interval, and this one fits.
func (r Result) Optimal() bool { return r.Fits && r.II == r.Bounds.II }

func newSchedule(l *Loop, ii int32) Schedule {
	return Schedule{II: ii, Issue: make([]int32, l.Len()), Choices: make([]uint8, l.Len())}
}

// Clone returns a copy that shares no memory.
func (s Schedule) Clone() Schedule {
	return Schedule{s.II, slices.Clone(s.Issue), slices.Clone(s.Choices)}
}

// Stages is how many iterations are in flight at once.
func (s Schedule) Stages() int32 { return (slices.Max(s.Issue)-slices.Min(s.Issue))/s.II + 1 }

// Better prefers the shorter interval, and then the fewer stages.
func (s Schedule) Better(other Schedule) bool {
	return s.II < other.II || s.II == other.II && s.Stages() < other.Stages()
}

// normalise moves the first op to cycle 0.
func (s Schedule) normalise() {
	first := slices.Min(s.Issue)
	for op := range s.Issue {
		s.Issue[op] -= first
	}
}

// Death is the first cycle in which a value that an op defines needs no register.
func (v *Value) Death(issue []int32, ii int32) int32 {
	if len(v.Uses) == 0 {
		return issue[v.Def] + 1
	}
	last := int32(math.MinInt32)
	for _, use := range v.Uses {
		last = max(last, issue[use.Op]+use.Distance*ii)
	}
	return last
}

// Pressure returns the registers in use, by file and then by cycle of the kernel, invariants included.
func (l *Loop) Pressure(s Schedule) [][]int32 {
	live := make([][]int32, len(l.Files))
	for file := range live {
		live[file] = make([]int32, s.II)
		live[file][0] = l.Invariants[file]
	}
	for i := range l.Values {
		v := &l.Values[i]
		if v.Def == sim.None {
			continue
		}
		birth, death, steps := s.Issue[v.Def], v.Death(s.Issue, s.II), live[v.File]
		first, last := mod(birth, s.II), mod(death, s.II)
		steps[0] += (death - last - birth + first) / s.II
		steps[first]++
		steps[last]--
	}
	for _, steps := range live {
		for row := 1; row < len(steps); row++ {
			steps[row] += steps[row-1]
		}
	}
	return live
}

// Registers returns the most that a schedule uses of each file.
func (l *Loop) Registers(s Schedule) []int32 {
	peaks := make([]int32, len(l.Files))
	for file, live := range l.Pressure(s) {
		peaks[file] = slices.Max(live)
	}
	return peaks
}

// unlimited stands for the size of a register file that has no limit.
const unlimited = math.MaxInt32 / 2

// fileSizes returns the machine's registers, by file.
func (l *Loop) fileSizes() []int32 {
	sizes := make([]int32, len(l.Files))
	for i, file := range l.Files {
		sizes[i] = unlimited
		if file.Registers > 0 {
			sizes[i] = int32(min(file.Registers, unlimited))
		}
	}
	return sizes
}

// excess is by how many registers a schedule passes some limits, over all files.
func (l *Loop) excess(s Schedule, limits []int32) int32 {
	var excess int32
	for file, peak := range l.Registers(s) {
		excess += max(0, peak-limits[file])
	}
	return excess
}
