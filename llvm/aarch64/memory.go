package aarch64

import (
	"fmt"
	"slices"

	"slotwise/llvm/backend"
)

// mode is a way of addressing, named by its opcodes' suffix.
type mode string

const (
	scaled    mode = "ui"  // base + unsigned offset in elements
	unscaled  mode = "i"   // base + signed offset in bytes; LDUR and STUR
	indexed   mode = "roX" // base + index register, shifted or not
	preIndex  mode = "pre"
	postIndex mode = "post"
)

// form is what an opcode of a load or a store says.
type form struct {
	verb    string // "LD" or "ST"
	element string // the letters for its size and kind of register
	bytes   int64  // of one element
	mode    mode
	isPair  bool // its offset counts elements, whatever the mode
}

var elementBytes = map[string]int64{
	"BB": 1, "HH": 2, "W": 4, "X": 8, "SBW": 1, "SBX": 1, "SHW": 2, "SHX": 2, "SW": 4,
	"B": 1, "H": 2, "S": 4, "D": 8, "Q": 16,
}

func (f form) opcode() string {
	switch {
	case f.isPair:
		return f.verb + "P" + f.element + string(f.mode)
	case f.mode == unscaled:
		return f.verb + "UR" + f.element + string(f.mode)
	}
	return f.verb + "R" + f.element + string(f.mode)
}

// forms holds some opcodes that do not exist, which are never looked up.
var forms = func() map[string]form {
	all := map[string]form{}
	for element, bytes := range elementBytes {
		for _, verb := range []string{"LD", "ST"} {
			for _, mode := range []mode{scaled, unscaled, indexed, preIndex, postIndex} {
				for _, isPair := range []bool{false, true} {
					f := form{verb, element, bytes, mode, isPair}
					all[f.opcode()] = f
				}
			}
		}
	}
	return all
}()

func (f form) writesBack() bool { return f.mode == preIndex || f.mode == postIndex }

// data returns the first operand that is loaded or stored, and base the base register.
func (f form) operands() (data, base int) {
	if f.writesBack() {
		data = 1
	}
	if f.isPair {
		return data, data + 2
	}
	return data, data + 1
}

// Address implements backend.Architecture.
func (Architecture) Address(in *backend.Instruction) (backend.Address, bool) {
	f, found := forms[in.Opcode.Name]
	_, base := f.operands()
	if !found || in.Operands[base].Register == nil {
		return backend.Address{}, false
	}
	address := backend.Address{Base: base, Bytes: f.bytes}
	if f.mode == indexed {
		address.Index = backend.Term{Operand: base + 1, Factor: 1}
		if isShifted, _ := in.Immediate(base + 3); isShifted == 1 {
			address.Index.Factor = f.bytes
		}
		return address, true
	}

	offset, known := in.Immediate(base + 1)
	if f.isPair || f.mode == scaled {
		offset *= f.bytes
	}
	if f.isPair {
		address.Bytes *= 2
	}
	switch f.mode {
	case preIndex:
		address.Offset, address.Step = offset, offset
	case postIndex:
		address.Step = offset
	default:
		address.Offset, address.Immediate = offset, base+1
	}
	return address, known && (address.Step != 0 || !f.writesBack())
}

// reach returns the opcode and immediate for an offset from the base, with no write-back.
func (f form) reach(bytes int64) (opcode string, immediate int64, ok bool) {
	elements, isWhole := bytes/f.bytes, bytes%f.bytes == 0
	f.mode = unscaled
	switch {
	case f.isPair:
		return f.opcode(), elements, isWhole && -64 <= elements && elements < 64
	case isWhole && 0 <= elements && elements < 4096:
		f.mode = scaled
		return f.opcode(), elements, true
	}
	return f.opcode(), bytes, -256 <= bytes && bytes < 256
}

// Offset implements backend.Architecture.
func (Architecture) Offset(in *backend.Instruction, bytes int64) (string, int64, bool) {
	return forms[in.Opcode.Name].reach(bytes)
}

// Split takes apart a load of a pair, and an access that writes its base back.
func (a Architecture) Split(in *backend.Instruction) []string {
	f := forms[in.Opcode.Name]
	address, known := a.Address(in)
	splitsPair := f.isPair && f.verb == "LD"
	if !known || !splitsPair && address.Step == 0 {
		return nil
	}
	data, _ := f.operands()
	base := in.Operands[address.Base]

	var pieces []string
	access := func(f form, bytes int64, registers string) {
		opcode, immediate, ok := f.reach(bytes)
		known = known && ok
		if f.verb == "LD" {
			pieces = append(pieces, fmt.Sprintf("%s = %s %s, %d", registers, opcode, base, immediate))
		} else {
			pieces = append(pieces, fmt.Sprintf("%s %s, %s, %d", opcode, registers, base, immediate))
		}
	}
	switch {
	case splitsPair:
		f.isPair = false
		access(f, address.Offset, in.Operands[data].String())
		access(f, address.Offset+f.bytes, in.Operands[data+1].String())
		if in.Operands[data].Register.Set == base.Register.Set {
			slices.Reverse(pieces)
		}
	case f.isPair:
		access(f, address.Offset, in.Operands[data].String()+", "+in.Operands[data+1].String())
	default:
		access(f, address.Offset, in.Operands[data].String())
	}

	if address.Step > 0 {
		pieces = append(pieces, fmt.Sprintf("%s = ADDXri %[1]s, %d, 0", base, address.Step))
	} else if address.Step < 0 {
		pieces = append(pieces, fmt.Sprintf("%s = SUBXri %[1]s, %d, 0", base, -address.Step))
	}
	if !known {
		return nil
	}
	return pieces
}
