package arm

import (
	"fmt"
	"strings"

	"slotwise/llvm/backend"
	"slotwise/llvm/target"
)

// mode is a way of addressing. The first five are named by their opcodes' suffix.
type mode string

const (
	upward    mode = "i12" // base + 0 to 4095
	downward  mode = "i8"  // base - 1 to 255
	indexed   mode = "s"   // base + shifted index register
	preIndex  mode = "_PRE"
	postIndex mode = "_POST"

	pair       mode = "pair"       // two words at base ± 4 to 1020
	float      mode = "float"      // likewise, with a sign bit and a count of words
	vector     mode = "vector"     // base ± up to 127 elements
	vectorPre  mode = "vectorPre"  // the same, written back
	vectorPost mode = "vectorPost" //
)

// form is what an opcode of a load or a store says.
type form struct {
	stem    string // the opcode without its suffix
	mode    mode
	bytes   int64
	element int64 // of a vector, in memory
}

var forms = func() map[string]form {
	all := map[string]form{
		"t2LDRDi8": {mode: pair, bytes: 8}, "t2STRDi8": {mode: pair, bytes: 8},
		"VLDRS": {mode: float, bytes: 4}, "VSTRS": {mode: float, bytes: 4},
		"VLDRD": {mode: float, bytes: 8}, "VSTRD": {mode: float, bytes: 8},
	}
	for stem, bytes := range map[string]int64{
		"t2LDR": 4, "t2LDRH": 2, "t2LDRSH": 2, "t2LDRB": 1, "t2LDRSB": 1, "t2STR": 4, "t2STRH": 2, "t2STRB": 1,
	} {
		for _, mode := range []mode{upward, downward, indexed, preIndex, postIndex} {
			all[stem+string(mode)] = form{stem: stem, mode: mode, bytes: bytes}
		}
	}
	for letter, element := range map[string]int64{"B": 1, "H": 2, "W": 4} {
		for lane := element; lane <= 4; lane *= 2 {
			for _, verb := range []string{"MVE_VLDR" + letter + "U", "MVE_VLDR" + letter + "S", "MVE_VSTR" + letter + "U", "MVE_VSTR" + letter} {
				stem := fmt.Sprint(verb, 8*lane)
				for suffix, mode := range map[string]mode{"": vector, "_pre": vectorPre, "_post": vectorPost} {
					all[stem+suffix] = form{stem: stem, mode: mode, bytes: 16 / lane * element, element: element}
				}
			}
		}
	}
	return all
}()

const subtracts = 1 << 8 // in the immediate of a floating-point access

// Address implements backend.Architecture.
func (Architecture) Address(in *backend.Instruction) (backend.Address, bool) {
	f, found := forms[in.Opcode.Name]
	base := 2
	if f.mode == upward || f.mode == downward || f.mode == indexed || f.mode == float || f.mode == vector {
		base = 1
	}
	if !found || in.Operands[base].Register == nil || !isUnconditional(in) {
		return backend.Address{}, false
	}
	address := backend.Address{Base: base, Bytes: f.bytes}
	offset, known := in.Immediate(base + 1)
	switch f.mode {
	case indexed:
		shift, _ := in.Immediate(base + 2)
		address.Index = backend.Term{Operand: base + 1, Factor: 1 << shift}
		return address, true
	case preIndex, vectorPre:
		address.Offset, address.Step = offset, offset
		return address, known && offset != 0
	case postIndex, vectorPost:
		address.Step = offset
		return address, known && offset != 0
	case float:
		if offset *= 4; offset >= 4*subtracts {
			offset = 4*subtracts - offset
		}
	}
	address.Offset, address.Immediate = offset, base+1
	return address, known
}

// Offset implements backend.Architecture.
func (Architecture) Offset(in *backend.Instruction, bytes int64) (string, int64, bool) {
	f, distance := forms[in.Opcode.Name], max(bytes, -bytes)
	switch f.mode {
	case pair:
		return in.Opcode.Name, bytes, bytes%4 == 0 && distance <= 1020
	case float:
		words := distance / 4
		if bytes < 0 {
			words |= subtracts
		}
		return in.Opcode.Name, words, bytes%4 == 0 && distance <= 1020
	case vector, vectorPre, vectorPost:
		return f.stem, bytes, bytes%f.element == 0 && distance/f.element <= 127
	}
	if bytes < 0 {
		return f.stem + string(downward), bytes, distance <= 255
	}
	return f.stem + string(upward), bytes, distance <= 4095
}

// Split takes apart a load of a pair, and a scalar access that writes its base back.
func (a Architecture) Split(in *backend.Instruction) []string {
	address, known := a.Address(in)
	f := forms[in.Opcode.Name]
	if !known || address.Step == 0 && in.Opcode.Name != "t2LDRDi8" || strings.HasPrefix(f.stem, "MVE_") {
		return nil
	}
	base := in.Operands[address.Base]
	if f.mode == pair {
		load := func(i int) string {
			return fmt.Sprintf("%s = t2LDRi12 %s, %d, %s", in.Operands[i], base, address.Offset+4*int64(i), unpredicated)
		}
		switch {
		case address.Offset < 0:
			return nil
		case in.Operands[0].Register == base.Register:
			return []string{load(1), load(0)}
		}
		return []string{load(0), load(1)}
	}

	opcode, offset, _ := a.Offset(in, address.Offset)
	access := fmt.Sprintf("%s = %s %s, %d, %s", in.Operands[0], opcode, base, offset, unpredicated)
	if in.Opcode.Is(target.Store) {
		access = fmt.Sprintf("%s %s, %s, %d, %s", opcode, in.Operands[1], base, offset, unpredicated)
	}
	verb := "t2ADDri"
	if address.Step < 0 {
		verb = "t2SUBri"
	}
	step := fmt.Sprintf("%s = %s %[1]s, %[3]d, %s, $noreg", base, verb, max(address.Step, -address.Step), unpredicated)
	return []string{access, step}
}
