package verify

import (
	"math"
	"strings"

	"slotwise/llvm/target"
)

var (
	wideAccess     = pattern(`t2(?:LDR|STR)(S?)([BHD]?)(i12|i8|s|_PRE|_POST|pci)`)
	narrowAccess   = pattern(`t(?:LDR|STR)(S?)([BH]?)(i|spi|r|pci|)`)
	floatAccess    = pattern(`V(?:LDR|STR)([HSD])`)
	vectorAccess   = pattern(`(MVE_V(?:LDR|STR)([BHW])[SU]?(8|16|32))(?:_(pre|post))?`)
	multipleAccess = pattern(`(?:t2?|V|)(?:LDM|STM)[SD]?(IA|DB)(_UPD|_RET|)|t(PUSH|POP)(_RET|)`)
)

var armBytes = map[string]int64{"B": 1, "H": 2, "": 4, "W": 4, "D": 4}

// accessMemory returns false if the instruction is no load or store whose address it knows.
func (t thumb) accessMemory() bool {
	if !t.code.Is(target.Load, target.Store) || len(t.sources) == 0 && t.code.Is(target.Store) {
		return false
	}
	if groups := wideAccess.match(t.in.Opcode); groups != nil {
		t.scalarAccess(groups[1], groups[2], groups[3], 0)
	} else if groups := narrowAccess.match(t.in.Opcode); groups != nil {
		t.scalarAccess(groups[1], groups[2], groups[3], map[string]int64{"H": 1, "": 2}[groups[2]])
	} else if groups := floatAccess.match(t.in.Opcode); groups != nil {
		t.floatAccess(map[string]int64{"H": 2, "S": 4, "D": 8}[groups[1]])
	} else if groups := vectorAccess.match(t.in.Opcode); groups != nil {
		t.vectorAccess(groups[1], armBytes[groups[2]], atoi(groups[3])/8, groups[4])
	} else if groups := multipleAccess.match(t.in.Opcode); groups != nil {
		t.multipleAccess(groups[1]+groups[3], groups[2]+groups[4])
	} else {
		return false
	}
	return true
}

// scalarAccess decodes such as t2LDRSHi12. A 16-bit instruction shifts its immediate by scale.
func (t thumb) scalarAccess(sign, element, mode string, scale int64) {
	at, last := &location{align: 1}, t.sources[len(t.sources)-1]
	if element == "D" {
		at.align = 4
	}
	base := last - 1
	switch mode {
	case "pci":
		base, at.address = last, t.value(last)
	case "s":
		base--
		at.address = t.indexed(t.value(base), t.value(base+1), t.immediate(last))
	case "r", "":
		at.address = t.add(t.value(base), t.value(last))
	default:
		offset := t.immediate(last)
		if offset == math.MinInt32 { // which stands for #-0
			offset = 0
		}
		at.address = t.offset(t.value(base), offset<<scale)
	}
	t.transferIndexed(at, base, strings.ToLower(strings.TrimPrefix(mode, "_")), armBytes[element], "extend"+sign)
}

func (t thumb) floatAccess(size int64) {
	const subtracts = 1 << 8
	code := t.immediate(2)
	offset := code % subtracts * min(size, 4)
	if code >= subtracts {
		offset = -offset
	}
	t.transfer(&location{address: t.offset(t.value(1), offset), align: min(size, 4)}, 1, size, "half")
}

// vectorAccess decodes a contiguous Helium access, whose elements may be narrower in memory than in their lanes.
func (t thumb) vectorAccess(stem string, element, lane int64, mode string) {
	base, data := 1, 0
	if mode != "" {
		base, data = 2, 1
	}
	at, size := &location{address: t.offset(t.value(base), t.immediate(base+1)), align: element}, 16/lane*element
	if t.code.Is(target.Load) || element == lane {
		t.transferIndexed(at, base, mode, size, stem)
		return
	}
	if mode != "" {
		t.writeBack(base, at.address)
	}
	if mode == "post" {
		at.address = t.value(base)
	}
	t.storeValue(at, size, t.apply(stem, t.values(data)...))
}

// multipleAccess decodes a load or a store of a list of registers, which the hardware takes in order of number.
func (t thumb) multipleAccess(direction, suffix string) {
	first, name := 2, "$sp"
	if direction == "IA" || direction == "DB" {
		first = t.sources[0] + 3
		name = t.operand(t.sources[0]).Register
	}
	total, previous := int64(0), cell(-1)
	for i := first; i < t.explicit; i++ {
		r := t.register(i)
		isFloat := t.in.Opcode[0] == 'V'
		if r.units[0] <= previous || isFloat && previous >= 0 && r.units[0] != previous+1 {
			t.failf("lists its registers out of order")
		}
		total, previous = total+r.bytes, r.units[len(r.units)-1]
	}
	base, updates := t.holding(name), suffix != "" || first == 2
	at := &location{address: base, align: 4}
	if direction == "DB" || direction == "PUSH" {
		if at.address = t.offset(base, -total); updates {
			t.write(t.named(name), at.address)
		}
	} else if updates {
		defer t.finishMultiple(name, t.offset(base, total), suffix)
	}
	for i := first; i < t.explicit; i++ {
		if r := t.register(i); t.code.Is(target.Load) {
			t.load(at, r, r.bytes, "")
		} else {
			t.store(at, i, r.bytes)
		}
	}
}

func (t thumb) finishMultiple(base string, updated cell, suffix string) {
	t.write(t.named(base), updated)
	if pc := t.named("$pc").units[0]; suffix == "_RET" {
		t.leave(pc, pc)
	}
}
