package backend

import (
	"slices"

	"slotwise/llvm/target"
)

// A predicated instruction that does not run leaves its result's old value. LLVM marks that as an implicit read,
// but not always: its if-converter takes a predicated last use for the end of a value. So the marks are made anew.

// condition returns the code of the condition that an instruction runs under, and the register that it tests.
// That is nil if the instruction always runs.
func (in *Instruction) condition() (code int64, flags *target.Register) {
	for i, constraint := range in.Opcode.Operands {
		if !constraint.Predicate || i >= len(in.Operands) {
			continue
		}
		if value, isCode := in.Immediate(i); isCode {
			code = value
		} else {
			flags = in.Operands[i].Register
		}
	}
	return code, flags
}

// predication returns the units that some instructions may or may not write,
// and those of them whose old values the instructions themselves may read.
func predication(parts []*Instruction) (kept, read target.Units) {
	var certain, all target.Units
	under := map[int64]target.Units{} // what is written under each condition
	for _, in := range parts {
		uses, defs := in.effects()
		code, flags := in.condition()
		if flags == nil {
			read = read.Union(uses.Intersection(all).Minus(certain))
			certain, all = certain.Union(defs), all.Union(defs)
			continue
		}
		read = read.Union(uses.Intersection(all).Minus(certain).Minus(under[code]))
		for other, written := range under {
			if other != code { // a block of predicated instructions has one condition and its opposite
				certain = certain.Union(written.Intersection(defs))
			}
		}
		under[code], all = under[code].Union(defs), all.Union(defs)
		if defs.Overlaps(flags.Set) {
			clear(under)
		}
	}
	return all.Minus(certain), read
}

// markKeptValues makes each predicated op read the old values that may be seen after it. Liveness must be up to date.
func (f *function) markKeptValues() {
	for _, b := range f.blocks {
		live := f.liveBeforeAll(b.tail, b.liveOut())
		for i, o := range slices.Backward(b.body) {
			if unmarked := o.keeps.Intersection(live).Minus(o.uses); unmarked != (target.Units{}) {
				b.body[i] = f.withReads(o, unmarked)
			}
			live = f.liveBefore(o, live)
		}
	}
}

// withReads returns an op whose first writes of some units also read them.
func (f *function) withReads(o *op, units target.Units) *op {
	parts := slices.Clone(o.parts)
	for i, in := range o.parts {
		for _, operand := range in.Operands {
			if operand.writes() && operand.Register.Set.Overlaps(units) {
				parts[i] = parts[i].clone()
				parts[i].Operands = append(parts[i].Operands, Operand{Register: operand.Register, implicit: true})
				units = units.Minus(operand.Register.Set)
			}
		}
	}
	return f.newOp(o.bundle, parts...)
}
