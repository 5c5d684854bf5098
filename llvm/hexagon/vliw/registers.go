package vliw

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"strconv"

	"slotwise/llvm/hexagon/isa"
)

// regs is a set of register units: r0 to r31, the predicates, a unit for each group of control registers,
// the vector registers that there is room for, and the vector predicates.
type regs uint64

const (
	stackPointer = 29
	framePointer = 30
	linkRegister = 31
	p0           = 32
	phantom      = 36 // stands for the predicate of a new-value jump where all four are taken
	loop0        = 37
	status       = 39
	v0           = 40
	q0           = 60
	units        = 64
)

const (
	calleeSaved      regs = 0xfff << 16
	predicates       regs = 0xf << p0
	loops            regs = 3 << loop0
	frame            regs = 7 << stackPointer
	general          regs = 1<<stackPointer - 1
	vectors          regs = 1<<q0 - 1<<v0
	vectorPredicates regs = 0xf << q0
	scratch               = general&^calleeSaved | predicates
	clobbered             = scratch | vectors | vectorPredicates | loops | 1<<status | 1<<linkRegister // by a call
)

// operandRegs returns the units of a register of some kind, given its lowest.
func operandRegs(kind isa.Kind, unit int32) regs {
	switch kind {
	case isa.Immediate:
		return 0
	case isa.Pair, isa.VectorPair:
		return 3 << unit
	}
	return 1 << unit
}

// parseRegister returns the kind and lowest unit of a name such as $d3. Any other name is an Immediate.
func parseRegister(name string) (isa.Kind, int32) {
	if len(name) < 3 || name[0] != '$' {
		return isa.Immediate, 0
	}
	n, err := strconv.ParseUint(name[2:], 10, 5)
	switch kind := isa.Kind(name[1]); {
	case err != nil:
	case kind == isa.Single:
		return kind, int32(n)
	case kind == isa.Pair && n < 16:
		return kind, int32(2 * n)
	case kind == isa.Predicate && n < 4:
		return kind, int32(p0 + n)
	case kind == isa.VectorSingle && n < q0-v0:
		return kind, int32(v0 + n)
	case kind == isa.VectorPair && 2*n < q0-v0:
		return kind, int32(v0 + 2*n)
	case kind == isa.VectorPredicate && n < 4:
		return kind, int32(q0 + n)
	}
	return isa.Immediate, 0
}

func registerName(kind isa.Kind, unit int32) string {
	switch kind {
	case isa.Pair:
		unit /= 2
	case isa.Predicate:
		unit -= p0
	case isa.VectorSingle:
		unit -= v0
	case isa.VectorPair:
		unit = (unit - v0) / 2
	case isa.VectorPredicate:
		unit -= q0
	}
	return "$" + string(kind) + strconv.Itoa(int(unit))
}

func (r regs) lowest() int32 { return int32(bits.TrailingZeros64(uint64(r))) }

func (r regs) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for r != 0 && yield(r.lowest()) {
			r &= r - 1
		}
	}
}

// holding returns the lowest unit of each register of a kind that lies wholly in r.
func (r regs) holding(kind isa.Kind) regs {
	switch kind {
	case isa.Pair:
		return r & (r >> 1) & general & 0x55555555
	case isa.Predicate:
		return r & predicates
	case isa.VectorSingle:
		return r & vectors
	case isa.VectorPair:
		return r & (r >> 1) & vectors & 0x5555555555555555
	case isa.VectorPredicate:
		return r & vectorPredicates
	}
	return r & general
}

// pick returns one of the units, of which there must be some.
func (r regs) pick(random *rand.Rand) int32 {
	for range random.IntN(bits.OnesCount64(uint64(r))) {
		r &= r - 1
	}
	return r.lowest()
}
