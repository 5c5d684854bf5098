package verify

import (
	"math/bits"
	"strings"

	"slotwise/llvm/mir"
)

// cell is where a value is kept: a register unit, a temporary or a constant.
type cell int32

// primitive is one of the few operations that instructions are decoded into.
type primitive uint8

const (
	opMove     primitive = iota // to = a & k
	opAdd                       // to = a + b<<k
	opSubtract                  // to = a − b<<k
	opMix                       // to = a hash of a and b
	opPair                      // to = a hash of a and b, in either order
	opNot                       // to = the opposite of condition a
	opIfZero                    // to = b if a is 0; else it stays
	opExceeds                   // to = the condition that a, unsigned, is over 1
	opJump                      // go to op k
	opBranch                    // go to op k if condition a holds; b numbers the branch
	opLoad                      // to = the memory at a, by accesses[k]
	opStore                     // the memory at a = b, by accesses[k]
	opEffect                    // effects[k] happens with a; to = what comes of it
	opLeave                     // effects[k] happens with a, and the function ends
	opExpect                    // unless a equals b, the code is wrong as complaints[k] says
	opDeclare                   // the alias scopes declarations[k] begin anew
	opStop                      // control never gets here
)

type op struct {
	primitive
	to, a, b cell
	k        uint64
	source   int32 // in program.sources
}

// program is a decoded function.
type program struct {
	ops     []op
	initial []uint64 // by cell
	sources []*mir.Instruction

	accesses     []access
	effects      []effect
	complaints   []string
	declarations [][]string
	branches     []int   // the opBranch ops
	tripCounts   []int64 // of the hardware loops that have a constant one
}

// access is a load or a store of one register unit or less.
type access struct {
	size   int64
	align  int64 // what the hardware demands of the address
	first  bool  // it is at the start of what its instruction touches
	rounds bool  // the hardware ignores the bits of the address below the size
	stack  cell  // holds the stack pointer as it was before the instruction, or its packet
	facts  *facts

	// A packet's load runs before its store. If llc lists them the other way round, it knows that they are apart.
	// Both then have the same packet, which is not 0. place is the index of the access's op.
	packet, place int
}

// effect is a call, a return, or an instruction whose meaning is unknown.
type effect struct {
	call   bool       // it clobbers what the calling convention lets it
	passes []register // what other code can see
}

// register is some units, low ones first, or the low part of one.
type register struct {
	name  string
	units []cell
	bytes int64
	mask  uint64 // the bits of each unit's value that it covers; 0 for a register that is always zero
}

// whole is the mask of a register that fills its units.
const whole = ^uint64(0)

// lowMask stands for the low bytes of a wider register. It has more bits than they do, to make collisions as rare.
func lowMask(bytes int64) uint64 { return 1<<(32+8*bits.TrailingZeros64(uint64(bytes))) - 1 }

// A condition is a value whose lowest bit negates it. These two need no oracle.
const never, always = 0, 1

func mix(a, b uint64) uint64 {
	h := (a ^ 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93
	h = (bits.RotateLeft64(h, 29) + b) * 0xca5a826395121157
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>29
}

func hashText(text string) uint64 {
	h := uint64(len(text))
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 0x100000001b3
	}
	return mix(h, 0)
}

// near returns b − a, if they are so close that they must be one value plus two constants.
func near(a, b uint64) (distance int64, ok bool) {
	distance = int64(b - a)
	return distance, -1<<31 < distance && distance < 1<<31
}

// describe returns the instruction behind an op, for a message.
func (p *program) describe(o *op) string {
	if o.source < 0 {
		return "the end of a block"
	}
	text, _, _ := strings.Cut(p.sources[o.source].Text, " :: ")
	text, _, _ = strings.Cut(text, ", implicit")
	text, _, _ = strings.Cut(text, ", debug-location")
	return "`" + strings.NewReplacer("renamable ", "", "killed ", "").Replace(text) + "`"
}
