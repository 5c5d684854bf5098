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
		stackPointer: "$x2", stackAlign: 16, shared: []string{"$x3", "$x4", "$frm"},
		private:  map[string]bool{"$x1": true},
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
	if result, known := s.riscvArithmetic(); known {
		s.write(s.register(0), result)
		return
	}
	switch opcode := s.in.Opcode; opcode {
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
	difference := s.subtract(x, y, 0)
	holds := s.ifZero(difference, s.constant(always), s.commuting("equal", x, y))
	if code >= 2 {
		less := s.apply("less", x, y, s.number(code>>1))
		if code >= 4 {
			less = s.ifZero(x, s.negated(holds, true), less)
		}
		holds = s.ifZero(difference, s.constant(never), less)
	}
	return s.negated(holds, code&1 == 1)
}

var riscvOperation = pattern(`(ADD|SUB|X?OR|AND|MUL|MULHS?U?|SLL|SRL|SRA|SLTI?U|MINU?|MAXU?|SH[123]ADD)(I?)(W|_UW|)`)

// riscvArithmetic returns the result of an integer operation. It knows what each makes of 0 and of equal sources,
// since llc's last copy propagation simplifies those.
func (s sequential) riscvArithmetic() (result cell, known bool) {
	zero := s.number(0)
	if strings.HasPrefix(s.in.Opcode, "SEXT_") || strings.HasPrefix(s.in.Opcode, "ZEXT_") {
		return s.ifZero(s.value(1), zero, s.apply(s.in.Opcode, s.value(1))), true
	}
	groups := riscvOperation.match(s.in.Opcode)
	if groups == nil {
		return 0, false
	}
	verb, width, x, y := groups[1], groups[3], s.value(1), s.value(2)
	if width == "_UW" {
		x = s.ifZero(x, zero, s.apply("unsigned word", x))
	}
	result = s.apply(verb+strings.TrimSuffix(width, "_UW"), x, y)
	switch verb {
	case "ADD", "SUB":
		result = s.sum(verb, x, y, 0)
		if width == "W" {
			result = s.ifZero(result, zero, s.apply("word", result))
		}
	case "SH1ADD", "SH2ADD", "SH3ADD":
		result = s.indexed(y, x, atoi(verb[2:3]))
	case "OR":
		result = s.ifZero(x, y, s.ifZero(y, x, result))
	case "XOR":
		result = s.ifZero(s.subtract(x, y, 0), zero, s.ifZero(x, y, s.ifZero(y, x, result)))
	case "SLL", "SRL", "SRA":
		if shift, isConstant := integer(s.operand(2).Text); verb == "SLL" && width != "W" && isConstant &&
			shift < maxLinearShift {
			return s.indexed(zero, x, shift), true
		}
		if width != "W" {
			result = s.ifZero(y, x, result)
		}
		result = s.ifZero(x, zero, result)
	case "SLTU":
		result = s.ifZero(y, zero, result)
	case "SLTIU":
		result = s.ifZero(y, zero, s.ifZero(x, s.number(1), result))
	case "MIN", "MINU", "MAX", "MAXU":
		result = s.ifZero(s.subtract(x, y, 0), x, result)
	default:
		result = s.ifZero(x, zero, s.ifZero(y, zero, result))
	}
	return result, true
}

// skippable decodes an operation with a short branch around it, or returns false if it does not know the operation.
// The operands are the result, two to compare, a condition, the result's old value, and then the operation's own.
func (s sequential) skippable(operation string) bool {
	inner := mir.Instruction{
		Opcode:   operation,
		Operands: append([]mir.Operand{s.operand(0)}, s.in.Operands[min(5, s.explicit):s.explicit]...),
	}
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
