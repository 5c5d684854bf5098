package verify

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"slotwise/llvm/mir"
	"slotwise/llvm/target"
)

// The meanings here follow the RISC-V Instruction Set Manual, volume I, and the standard calling convention.

var (
	riscv32 = sync.OnceValue(func() *architecture { return riscv(4) })
	riscv64 = sync.OnceValue(func() *architecture { return riscv(8) })
)

func riscv(bytes int64) *architecture {
	a := &architecture{
		description: target.RISCV(), registers: map[string]register{}, pointerBytes: bytes, honoursUndef: true,
		stackPointer: "$x2", stackAlign: 16, shared: []string{"$x3", "$x4", "$frm"}, private: map[string]bool{"$x1": true},
		statuses: []string{"$frm", "$fflags", "$vl", "$vtype", "$vxrm", "$vxsat"}, lastPass: "stack-frame-layout",
		decode: func(b *builder, instructions []*mir.Instruction) { eachInstruction(b, instructions, decodeRISCV) },
	}
	for _, name := range slices.Concat(numbered("$x", 1, 31), numbered("$v", 0, 31), a.statuses) {
		a.define(name, bytes)
	}
	a.defineZero("$x0", bytes)
	for n := range 32 {
		f := "$f" + strconv.Itoa(n)
		a.define(f+"_d", 8)
		a.view(f+"_f", f+"_d", 4)
		a.view(f+"_h", f+"_d", 2)
		if n == 8 || n == 9 || 18 <= n && n <= 27 {
			a.preserved = append(a.preserved, "$x"+strconv.Itoa(n), f+"_d")
		}
		for group := 2; group <= 8 && n%group == 0; group *= 2 {
			a.compose("$v"+strconv.Itoa(n)+"m"+strconv.Itoa(group), numbered("$v", n, n+group-1)...)
		}
	}
	a.defineTuples()
	return a
}

var riscvAccessBytes = map[string]int64{
	"LB": 1, "LBU": 1, "LH": 2, "LHU": 2, "LW": 4, "LWU": 4, "LD": 8, "FLH": 2, "FLW": 4, "FLD": 8,
	"SB": 1, "SH": 2, "SW": 4, "SD": 8, "FSH": 2, "FSW": 4, "FSD": 8,
}

func decodeRISCV(s sequential) {
	if size, isAccess := riscvAccessBytes[s.in.Opcode]; isAccess {
		s.transfer(&location{address: s.add(s.value(1), s.value(2)), align: size}, 1, size, s.in.Opcode)
		return
	}
	if operation, isSkippable := strings.CutPrefix(s.in.Opcode, "PseudoCC"); isSkippable && s.skippable(operation) {
		return
	}
	switch opcode := s.in.Opcode; opcode {
	case "ADDI", "ADD":
		s.write(s.register(0), s.add(s.value(1), s.value(2)))
	case "SUB":
		s.write(s.register(0), s.subtract(s.value(1), s.value(2), 0))
	case "LUI":
		if _, isNumber := integer(s.operand(1).Text); isNumber {
			s.other()
		} else {
			s.copyFrom(1)
		}
	case "FSGNJ_H", "FSGNJ_S", "FSGNJ_D":
		if s.sameRegister(1, 2) {
			s.copyFrom(1)
		} else {
			s.other()
		}
	case "BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU":
		s.branch(s.riscvCondition(int64(slices.Index(riscvBranches, opcode)), 0), 2)
	case "PseudoBR":
		s.jump(0)
	case "PseudoJump": // a far one, by way of a register
		s.results(1, s.apply(opcode))
		s.jump(1)
	case "PseudoBRIND", "PseudoBRINDNonX7", "PseudoBRINDX7":
		s.dispatch(s.add(s.value(0), s.value(1)))
	case "PseudoRET":
		s.leave(s.holding("$x1"), s.holding("$x1"))
	case "PseudoTAIL", "PseudoTAILIndirect", "PseudoTAILIndirectNonX7", "PseudoTAILIndirectX7":
		s.leave(s.value(0), s.holding("$x1"))
	default:
		s.other()
	}
}

// riscvBranches is in the order of LLVM's condition codes.
var riscvBranches = []string{"BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU"}

// riscvCondition compares an operand with the next.
func (s sequential) riscvCondition(code int64, first int) cell {
	x, y := s.value(first), s.value(first+1)
	if code < 2 {
		return s.negated(s.commuting("equal", x, y), code == 1)
	}
	return s.negated(s.apply("less", x, y, s.number(code>>1)), code&1 == 1)
}

// skippable decodes an operation with a short branch around it, or returns false if it does not know the operation.
// The operands are the result, two to compare, a condition, the result's old value, and then the operation's own.
func (s sequential) skippable(operation string) bool {
	inner := mir.Instruction{Opcode: operation, Operands: append([]mir.Operand{s.operand(0)}, s.in.Operands[min(5, s.explicit):s.explicit]...)}
	if strings.HasPrefix(operation, "MOVGPR") {
		inner.Opcode, inner.Operands = "ADDI", append(inner.Operands, mir.Operand{Text: "0"})
	}
	code := s.description.Opcodes[inner.Opcode]
	if code == nil || len(code.Operands) != len(inner.Operands) {
		return false
	}
	end := s.when(s.riscvCondition(s.immediate(3), 1))
	s.in = &inner
	decodeRISCV(sequential{s.builder, code, len(inner.Operands)})
	end()
	return true
}
