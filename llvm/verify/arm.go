package verify

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"slotwise/llvm/mir"
	"slotwise/llvm/target"
)

// The meanings here follow the Armv8-M Architecture Reference Manual, and the AAPCS. Of the older A32 encoding,
// only branches, copies, sums and lists of registers have a meaning.

var arm = sync.OnceValue(func() *architecture {
	a := &architecture{
		description: target.Arm(), registers: map[string]register{}, pointerBytes: 4, honoursUndef: true,
		stackPointer: "$sp", stackAlign: 8, shared: []string{"$fpscr_rm"},
		preserved: slices.Concat(numbered("$r", 4, 11), numbered("$s", 16, 31)),
		private:   map[string]bool{"$lr": true, "$pc": true, "$cpsr": true, "$fpscr": true},
		statuses:  []string{"$cpsr", "$fpscr_rm", "$fpscr_nzcv", "$vpr"},
		lastPass:  "arm-low-overhead-loops", decode: decodeThumb,
	}
	names := []string{"$sp", "$lr", "$pc", "$zero flag", "$other flags", "$fpscr_rm", "$fpscr_nzcv", "$vpr"}
	// $d16 is $s32 and $s33 here
	for _, name := range slices.Concat(numbered("$r", 0, 12), names, numbered("$s", 0, 63)) {
		a.define(name, 4)
	}
	a.defineZero("$zr", 4)
	a.compose("$cpsr", "$zero flag", "$other flags")
	a.compose("$fpscr", "$fpscr_rm", "$fpscr_nzcv")
	for n := range 32 {
		a.compose("$d"+strconv.Itoa(n), numbered("$s", 2*n, 2*n+1)...)
		a.compose("$q"+strconv.Itoa(n/2), numbered("$s", n/2*4, n/2*4+3)...)
	}
	a.defineTuples()
	return a
})

// armAlways is the condition code of an instruction that has none.
const armAlways = 14

// thumb decodes one instruction.
type thumb struct {
	sequential
	sources   []int // the explicit operands that are neither results nor predicates
	condition int64
	lanes     int64 // 1 if it runs in the lanes that $vpr picks, 2 if in the others, and 0 if in all
	setsFlags bool
}

// blockState is what the IT and VPT instructions so far ask of those that follow.
type blockState struct{ conditions, lanes []int64 }

// isThumb reports whether an opcode is one that only Thumb has, as each of its branches is.
func isThumb(opcode string) bool { return opcode[0] == 't' }

func hasThumb(block *mir.Block) bool {
	return slices.ContainsFunc(block.Instructions, func(in *mir.Instruction) bool {
		return isThumb(in.Members()[0].Opcode)
	})
}

func decodeThumb(b *builder, instructions []*mir.Instruction) {
	var state blockState
	eachInstruction(b, instructions, func(s sequential) {
		t := newThumb(s)
		state.check(t)
		if t.condition == armAlways {
			t.execute()
			return
		}
		end := t.when(t.conditionCode(t.condition, "$cpsr"))
		t.execute()
		end()
	})
	if len(state.conditions)+len(state.lanes) > 0 {
		b.failf("ends its block inside an IT or VPT block")
	}
}

func newThumb(s sequential) thumb {
	t := thumb{sequential: s, condition: armAlways, setsFlags: slices.Contains(s.code.ImplicitDefs, "cpsr")}
	for i := 0; i < s.explicit; i++ {
		var form, next target.Operand
		if i < len(s.code.Operands) {
			form = s.code.Operands[i]
		}
		if i+2 < len(s.code.Operands) && s.code.Operands[i+2].Class == "GPRlr" {
			next = s.code.Operands[i+1]
		}
		switch {
		case form.OptionalDef:
			t.setsFlags = s.operand(i).Register == "$cpsr"
		// then come the mask, a loop's counter and perhaps the inactive lanes
		case next.Class == "VCCR" && form.Class == "":
			if t.lanes = s.immediate(i); t.lanes != 0 || s.operand(i+1).Register != "$noreg" {
				t.sources = append(t.sources, i, i+1)
			}
			if t.lanes != 0 && i+3 < s.explicit {
				t.sources = append(t.sources, i+3)
			}
			return t
		case form.Predicate:
			t.condition = s.immediate(i)
			i++
		case !s.operand(i).Def && !isRegisterMask(s.operand(i).Text):
			t.sources = append(t.sources, i)
		}
	}
	return t
}

// following returns what an IT or VPT mask asks of each instruction in its block.
func following(mask, then, otherwise int64) []int64 {
	asked := []int64{then}
	for bit := 3; bit > bits.TrailingZeros64(uint64(mask)); bit-- {
		asked = append(asked, [2]int64{then, otherwise}[mask>>bit&1])
	}
	return asked
}

// check requires an instruction's predicates to be those of its block, which alone are encoded.
func (state *blockState) check(t thumb) {
	next := func(asked *[]int64, otherwise int64) int64 {
		if len(*asked) == 0 {
			return otherwise
		}
		first := (*asked)[0]
		*asked = (*asked)[1:]
		return first
	}
	opcode, inBlock := t.in.Opcode, len(state.conditions) > 0
	if next(&state.conditions, armAlways) != t.condition && t.isThumb &&
		(inBlock || !strings.HasSuffix(opcode, "Bcc")) {
		t.failf("has another condition than its IT block gives it")
	}
	if next(&state.lanes, 0) != t.lanes {
		t.failf("has another predicate than its VPT block gives it")
	}
	isNarrow := isThumb(opcode) && opcode[1] != '2'
	if isNarrow && len(t.code.Operands) > 1 && t.code.Operands[1].OptionalDef && t.setsFlags == inBlock {
		t.failf("is 16 bits long, so it sets the flags exactly if it is outside an IT block")
	}
	switch {
	case opcode == "t2IT":
		state.conditions = following(t.immediate(1), t.immediate(0), t.immediate(0)^1)
	case opcode == "MVE_VPST", strings.HasPrefix(opcode, "MVE_VPTv"):
		state.lanes = following(t.immediate(0), 1, 2)
	}
}

func (t thumb) source(i int) cell {
	if i >= len(t.sources) {
		t.failf("lacks an operand")
		return 0
	}
	return t.value(t.sources[i])
}

func (t thumb) sourceValues() []cell {
	var values []cell
	for _, i := range t.sources {
		values = append(values, t.values(i)...)
	}
	return values
}

var (
	// thumbSum has a group for the verb, and one for how the last operand is scaled.
	thumbSum = pattern(`(?:t2?)?(ADD|SUB|CMP)(?:(rSPi|spi)|(rs)|ri|ri12|rr|i3|i8|r|hir|hirr|rSP|spr|spImm|spImm12)`)
	// saturating matches what LLVM says has side effects, since it sets the sticky Q flag. That flag is not compared.
	saturating = pattern(`t2[SU]SAT(16)?|t2QD?(ADD|SUB)|t2SMLA[BTW][BT]|t2SM(LA|LS|UA)DX?|MVE_VQ.*`)
)

// widened gives the 32-bit opcode of a 16-bit one that has the same sources.
var widened = map[string]string{
	"tADC": "t2ADCrr", "tSBC": "t2SBCrr", "tAND": "t2ANDrr", "tORR": "t2ORRrr", "tEOR": "t2EORrr", "tBIC": "t2BICrr",
	"tMUL": "t2MUL", "tMVN": "t2MVNr", "tTST": "t2TSTrr", "tCMNz": "t2CMNzrr", "tROR": "t2RORrr",
	"tLSLri": "t2LSLri", "tLSRri": "t2LSRri", "tASRri": "t2ASRri", "tLSLrr": "t2LSLrr",
	"tLSRrr": "t2LSRrr", "tASRrr": "t2ASRrr",
	"tREV": "t2REV", "tREV16": "t2REV16", "tREVSH": "t2REVSH", "t2TEQrr": "t2EORrr",
}

// widenedWithZero is widened for those whose 32-bit form has one more source, which is 0.
var widenedWithZero = map[string]string{
	"tRSB": "t2RSBri", "tSXTB": "t2SXTB", "tSXTH": "t2SXTH", "tUXTB": "t2UXTB", "tUXTH": "t2UXTH",
}

var commutative = []string{"t2ADCrr", "t2ANDrr", "t2ORRrr", "t2EORrr", "t2MUL"}

func (t thumb) execute() {
	opcode := t.in.Opcode
	if t.lanes == 0 && t.accessMemory() || t.control() {
		return
	}
	if groups := thumbSum.match(opcode); groups != nil && t.addOrSubtract(groups[1], groups[2] != "", groups[3] != "") {
		return
	}
	switch opcode {
	case "t2IT", "MVE_VPST":
	case "tMOVr", "t2MOVr", "tMOVSr", "t2MOVi", "t2MOVi16", "tMOVi8", "VMOVS", "VMOVD", "MQPRCopy",
		"t2LEApcrel", "tLEApcrel", "t2LEApcrelJT", "tLEApcrelJT", "MOVr":
		t.move()
	case "MVE_VORR", "VORRq":
		if len(t.sources) == 2 && t.sameRegister(1, 2) {
			t.copyFrom(1)
		} else {
			t.calculate()
		}
	default:
		isPure := saturating.match(opcode) != nil || widened[opcode] != "" || strings.HasPrefix(opcode, "MVE_VPTv")
		if t.code.Is(target.Branch, target.Return, target.Call) || t.code.Is(target.SideEffects) && !isPure {
			t.other()
		} else {
			t.calculate()
		}
	}
}

func (t thumb) move() {
	values := t.values(t.sources[0])
	if t.write(t.register(0), values...); t.setsFlags {
		t.write(t.named("$cpsr"), t.isZero(values[0]), t.apply("move", values[0]))
	}
}

// addOrSubtract returns false if the second source is shifted in a way that is not a multiplication.
func (t thumb) addOrSubtract(verb string, inWords, isShifted bool) bool {
	shift := int64(0)
	if isShifted {
		const left = 2 // the code of a shift is 8 times its amount, plus its kind
		code := t.immediate(t.sources[2])
		if shift = code / 8; code%8 != left || shift >= maxLinearShift {
			return false
		}
	} else if inWords {
		shift = 2
	}
	x, y := t.source(0), t.indexed(t.number(0), t.source(1), shift)
	result := t.sum(strings.Replace(verb, "CMP", "SUB", 1), x, y, 0)
	if verb != "CMP" {
		t.write(t.register(0), result)
	}
	switch {
	case t.setsFlags && verb == "ADD":
		t.write(t.named("$cpsr"), t.isZero(result), t.commuting("carry", x, y))
	case t.setsFlags:
		t.write(t.named("$cpsr"), t.isZero(result), t.apply("borrow", x, y))
	}
	return true
}

func (t thumb) calculate() {
	name, values := t.in.Opcode, t.sourceValues()
	if wide, found := widened[name]; found {
		name = wide
	} else if wide, found := widenedWithZero[name]; found {
		name, values = wide, append(values, t.number(0))
	}
	if slices.Contains(commutative, name) {
		values = []cell{t.commuting("", values[0], values[1])}
	}
	// A predicated instruction lists the flags, which it has already consulted.
	listed := *t.in
	listed.Operands = slices.DeleteFunc(slices.Clone(listed.Operands), func(o mir.Operand) bool {
		return o.Implicit && o.Register == "$cpsr"
	})
	t.in = &listed
	computation := t.uninterpreted(name, values)
	nth := 0
	for i, operand := range t.in.Operands[:t.explicit] {
		if operand.Def && operand.Register != "$noreg" && operand.Register != "$cpsr" {
			t.derive(t.register(i), computation, nth)
			nth++
		}
	}
	for _, name := range t.code.ImplicitDefs {
		if r, known := t.registers["$"+name]; known && name != "cpsr" {
			t.derive(r, computation, -2)
		}
	}
	if t.setsFlags {
		t.derive(t.named("$cpsr"), computation, -1)
	}
}

// control returns false if the instruction is no branch, call or return that it knows, and no part of a hardware loop.
func (t thumb) control() bool {
	switch opcode := t.in.Opcode; opcode {
	case "t2B", "tB", "tBfar", "t2Bcc", "tBcc", "t2LE", "B", "Bcc":
		t.jump(0)
	case "tCBZ", "tCBNZ":
		t.branch(t.negated(t.isZero(t.value(0)), opcode == "tCBNZ"), 1)
	case "t2BR_JT", "tBRIND":
		t.dispatch(t.value(0))
	case "BR_JTr", "BR_JTm_rs", "BR_JTm_i12", "BR_JTadd", "BX":
		t.dispatch(t.apply(opcode, t.sourceValues()...))
	case "t2TBB_JT", "t2TBH_JT":
		t.dispatch(t.indexed(t.value(2), t.value(1), 2))
	case "tBL", "tBLXi", "tBLXr", "tBLXr_noip", "BL", "BL_pred", "BLX", "BLX_pred":
		t.call(t.source(0))
	case "tBX_RET", "BX_RET", "MOVPCLR":
		t.leave(t.holding("$lr"), t.holding("$lr"))
	case "tTAILJMPd", "tTAILJMPdND", "tTAILJMPr", "TAILJMPd", "TAILJMPr", "TAILJMPr4":
		t.leave(t.value(0), t.holding("$lr"))
	case "t2DoLoopStart", "t2DLS", "t2DoLoopStartTP":
		t.startLoop()
	case "t2WhileLoopStartLR", "t2WLS", "t2WhileLoopStartTP":
		t.startLoop()
		t.sideResults(t.apply(opcode))
		t.branch(t.isZero(t.value(1)), t.explicit-1)
	case "t2LoopDec":
		t.write(t.register(0), t.subtract(t.value(1), t.value(2), 0))
	case "t2LoopEnd":
		t.sideResults(t.apply(opcode))
		t.branch(t.negated(t.isZero(t.value(0)), true), 1)
	case "t2LoopEndDec", "t2LEUpdate":
		count := t.offset(t.value(1), -1)
		t.write(t.register(0), count)
		t.sideResults(t.apply(opcode))
		t.branch(t.negated(t.isZero(count), true), 2)
	default:
		return false
	}
	return true
}

// startLoop sets a hardware loop's counter. A late pass may count the loop's elements in its place.
func (t thumb) startLoop() {
	count := t.value(1)
	if strings.HasSuffix(t.in.Opcode, "TP") && !t.isFinal {
		count = t.apply("elements", count, t.value(2))
	}
	t.write(t.register(0), count)
}
