package corpus

import (
	"slices"
	"strings"

	"slotwise/sim"
)

// opcodes lists dsp4's classes from the quickest to the slowest, each with the opcodes
// that it runs. Any other opcode runs on the ALU.
var opcodes = []struct{ class, runs string }{
	{"store", "store call"},
	{"alu", `add sub and or xor icmp select getelementptr fneg freeze extractvalue insertvalue
		trunc zext sext ptrtoint ptrtoaddr inttoptr bitcast addrspacecast
		abs smax smin umax umin scmp ucmp fabs copysign is.fpclass ptrmask expect sadd.sat ssub.sat uadd.sat usub.sat
		sadd.with.overflow ssub.with.overflow uadd.with.overflow usub.with.overflow`},
	{"shift", `shl lshr ashr fshl fshr bswap bitreverse ctlz cttz ctpop sshl.sat ushl.sat
		shufflevector extractelement insertelement`},
	{"mul", "mul fmul smul.with.overflow umul.with.overflow smul.fix umul.fix smul.fix.sat umul.fix.sat"},
	{"fadd", `fadd fsub fcmp fpext fptrunc fptosi fptoui sitofp uitofp fptosi.sat fptoui.sat
		minnum maxnum minimum maximum floor ceil ftrunc rint nearbyint round roundeven lrint llrint lround llround`},
	{"load", "load"},
	{"mac", "mac fma fmuladd"},
	{"div", "sdiv udiv srem urem fdiv frem sqrt"},
}

var rankOf = func() map[string]int {
	ranks := map[string]int{}
	for rank, each := range opcodes {
		ranks[each.class] = rank
		for opcode := range strings.FieldsSeq(each.runs) {
			ranks[opcode] = rank
		}
	}
	return ranks
}()

func rank(opcode string) int {
	const alu = 1
	if rank, ok := rankOf[opcode]; ok {
		return rank
	}
	return alu
}

// IsOpcode reports whether a name is one of dsp4's classes, or an opcode that has its place among them.
func IsOpcode(name string) bool {
	_, ok := rankOf[name]
	return ok
}

// GenericClass returns dsp4's class for an opcode.
func GenericClass(opcode string) string { return opcodes[rank(opcode)].class }

// Class returns the machine's class for an opcode or one of dsp4's classes, and whether the machine said so, by its
// `maps` or a class's name. If not, the class is a guess: the one whose latency ranks like that of dsp4's.
func Class(m *sim.Machine, opcode string) (name string, known bool) {
	if class, ok := m.ClassFor(opcode, GenericClass(opcode)); ok {
		return m.Classes[class].Name, true
	}
	classes := slices.Clone(m.Classes)
	slices.SortStableFunc(classes, func(a, b sim.Class) int { return a.Latency - b.Latency })
	return classes[rank(opcode)*len(classes)/len(opcodes)].Name, false
}

// Unmapped returns those of dsp4's classes for which Class must guess on this machine.
func Unmapped(m *sim.Machine) []string {
	var classes []string
	for _, each := range opcodes {
		if _, ok := m.ClassFor(each.class); !ok {
			classes = append(classes, each.class)
		}
	}
	return classes
}
