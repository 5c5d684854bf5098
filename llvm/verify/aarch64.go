package verify

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"slotwise/llvm/mir"
	"slotwise/llvm/target"
)

// The meanings here follow the Arm Architecture Reference Manual for A-profile, and the AAPCS64.

var aarch64 = sync.OnceValue(func() *architecture {
	a := &architecture{
		description: target.AArch64(), registers: map[string]register{}, pointerBytes: 8, honoursUndef: true,
		stackPointer: "$sp", stackAlign: 16, shared: []string{"$fpcr"}, private: map[string]bool{"$lr": true},
		preserved: slices.Concat(numbered("$x", 19, 28), numbered("$d", 8, 15), []string{"$fp"}),
		statuses:  []string{"$nzcv", "$fpcr"}, lastPass: "stack-frame-layout",
		decode: func(b *builder, instructions []*mir.Instruction) { eachInstruction(b, instructions, decodeAArch64) },
	}
	for n, name := range append(numbered("$x", 0, 28), "$fp", "$lr") {
		a.define(name, 8)
		a.view("$w"+strconv.Itoa(n), name, 4)
	}
	for _, name := range []string{"$sp", "$fpcr", "$zero flag", "$other flags"} {
		a.define(name, 8)
	}
	a.view("$wsp", "$sp", 4)
	a.compose("$nzcv", "$zero flag", "$other flags")
	a.defineZero("$xzr", 8)
	a.defineZero("$wzr", 4)
	for _, n := range numbered("", 0, 31) {
		a.define("$q"+n, 16)
		for letter, bytes := range map[string]int64{"$b": 1, "$h": 2, "$s": 4, "$d": 8} {
			a.view(letter+n, "$q"+n, bytes)
		}
	}
	a.defineTuples()
	return a
})

var (
	aarch64Access = pattern(`(?:LD|ST)(R|UR|P|NP)(BB|HH|S[BH][WX]|SW|[WXBHSDQ])(ui|i|pre|post|roX|roW)`)
	aarch64Sum    = pattern(`(ADD|SUB)S?[WX](ri|rs)`)
	aarch64Test   = pattern(`(CB|TB)(N?)Z[WX]`)
)

func decodeAArch64(s sequential) {
	opcode := s.in.Opcode
	if groups := aarch64Access.match(opcode); groups != nil {
		s.aarch64Access(strings.HasSuffix(groups[1], "P"), groups[2], groups[3])
		return
	}
	// other kinds of shift count from 64
	if groups := aarch64Sum.match(opcode); groups != nil && s.immediate(3) < maxLinearShift {
		s.write(s.register(0), s.sum(groups[1], s.value(1), s.value(2), s.immediate(3)))
		s.sideResults(s.apply(opcode, s.inputs(1, 4)...))
		return
	}
	if groups := aarch64Test.match(opcode); groups != nil {
		s.branch(s.negated(s.apply(groups[1], s.inputs(0, s.explicit-1)...), groups[2] == "N"), s.explicit-1)
		return
	}
	switch {
	case (opcode == "ORRXrs" || opcode == "ORRWrs") && s.register(1).mask == 0 && s.immediate(3) == 0:
		s.copyFrom(2)
	case opcode == "FMOVHr", opcode == "FMOVSr", opcode == "FMOVDr", opcode == "ADRP":
		s.copyFrom(1)
	case (opcode == "ORRv16i8" || opcode == "ORRv8i8") && s.sameRegister(1, 2):
		s.copyFrom(1)
	case strings.HasPrefix(opcode, "JumpTableDest"): // a late pass picks the size of the entries
		s.results(2, s.apply("JumpTableDest", s.inputs(2, s.explicit)...))
	case opcode == "B":
		s.jump(0)
	case opcode == "Bcc":
		s.branch(s.conditionCode(s.immediate(0), "$nzcv"), 1)
	case opcode == "BR":
		s.dispatch(s.value(0))
	case opcode == "RET":
		s.leave(s.holding(s.operand(0).Register), s.holding("$lr"))
	case strings.HasPrefix(opcode, "TCRETURN"):
		s.leave(s.value(0), s.holding("$lr"))
	default:
		s.other()
	}
}

// aarch64Access decodes a load or a store such as LDRSHWroX, whose element is SHW and whose mode is roX.
func (s sequential) aarch64Access(isPair bool, element, mode string) {
	extension, letter := "zero", element[0]
	if len(element) > 1 && letter == 'S' {
		extension, letter = "sign", element[1]
	}
	shift := int64(map[byte]int{'B': 0, 'H': 1, 'W': 2, 'S': 2, 'X': 3, 'D': 3, 'Q': 4}[letter])
	base := s.explicit - 2
	if strings.HasPrefix(mode, "ro") {
		base -= 2
	}
	at := &location{address: s.value(base), align: 1}
	_, isNumber := integer(s.operand(base + 1).Text)
	switch offset := s.value(base + 1); {
	case mode == "roW":
		offset = s.apply("extend", offset, s.value(base+2))
		fallthrough
	case mode == "roX":
		at.address = s.indexed(at.address, offset, shift*s.immediate(base+3))
	case isNumber && (isPair || mode == "ui"):
		at.address = s.indexed(at.address, offset, shift)
	default:
		at.address = s.add(at.address, offset)
	}
	s.transferIndexed(at, base, mode, 1<<shift, extension)
}
