package backend

import (
	"cmp"
	"slices"

	"slotwise/llvm/target"
	"slotwise/sim/modulo"
)

// expansion shares a value's readers between its register and a spare one, with a copy from one to the other.
// Neither then has to keep it for longer than an interval.
type expansion struct {
	after    int32 // the node that the copy follows, or onEntry for the top of the loop
	register *target.Register
	readers  []int32 // those that take the spare register
	// With movesDef the value is written to the spare register, and copied to its own for the late readers.
	// That serves a reader that writes the same register.
	movesDef bool
}

// expansions lists the values that a schedule keeps for longer than an interval.
func (r *region) expansions(plan modulo.Schedule) []expansion {
	var all []expansion
	for _, v := range r.values {
		var early, late, lateCarried []use
		for _, read := range v.uses {
			switch isLate := plan.Issue[read.node]+read.distance*plan.II > plan.Issue[v.def]+plan.II; {
			case isLate && read.distance > 0:
				lateCarried = append(lateCarried, read)
			case isLate:
				late = append(late, read)
			case read.distance == 0:
				early = append(early, read)
			}
		}
		all = append(all, r.expansionFor(&v, onEntry, lateCarried))
		if !slices.ContainsFunc(late, func(read use) bool { return read.isTied }) {
			all = append(all, r.expansionFor(&v, v.def, late))
			continue
		}
		e := r.expansionFor(&v, v.def, early)
		e.register, e.movesDef = r.operandFor(v.def, v.unit, true), true
		all = append(all, e)
	}
	return slices.DeleteFunc(all, func(e expansion) bool { return e.register == nil })
}

// expansionFor gives a spare register to those of some readers that can take one.
func (r *region) expansionFor(v *value, after int32, reads []use) expansion {
	e := expansion{after: after}
	for _, read := range reads {
		if register := r.operandFor(read.node, v.unit, false); register != nil {
			if e.register = cmp.Or(e.register, register); e.register == register {
				e.readers = append(e.readers, read.node)
			}
		}
	}
	return e
}

// operandFor returns the one register by which a node reads or writes a unit, or nil if no other could take its place.
func (r *region) operandFor(n int32, unit target.Unit, isDef bool) *target.Register {
	o := r.nodes[n].op
	in := o.single()
	if in == nil || n == r.last() || tiedUnits(o).Has(unit) || o.is(target.FixedRegisters, target.Meta) {
		return nil
	}
	var register *target.Register
	for i, operand := range in.Operands {
		if operand.def != isDef || !operand.holdsValue() || !operand.Register.Set.Has(unit) {
			continue
		}
		if register = cmp.Or(register, operand.Register); register != operand.Register || in.constraint(i) == nil {
			return nil
		}
	}
	return register
}

// expanded returns a loop's body with copies for the values that a schedule keeps too long, or nil if it adds none.
func (r *region) expanded(plan modulo.Schedule) []*op {
	ops := make([]*op, r.len())
	free := r.f.pool.Minus(r.blocks[0].liveIn).Minus(r.blocks[0].liveOut())
	for n, this := range r.nodes {
		ops[n] = this.op
		free = free.Minus(this.op.defs)
	}

	copies := map[int32][]*op{}
	for _, e := range r.expansions(plan) {
		for _, spare := range e.register.Widest.Registers {
			if len(spare.Units) != 1 || !free.Contains(spare.Set) {
				continue
			}
			if copied := r.f.expand(e, spare, ops); copied != nil {
				copies[e.after] = append(copies[e.after], copied)
				free = free.Minus(spare.Set)
				break
			}
		}
	}
	if len(copies) == 0 {
		return nil
	}

	body, debug := copies[onEntry], r.debug
	for n := range r.len() {
		for ; len(debug) > 0 && debug[0].before == n; debug = debug[1:] {
			body = append(body, debug[0].op)
		}
		if n != r.last() {
			body = append(append(body, ops[n]), copies[n]...)
		}
	}
	return body
}

// expand rewrites a loop's ops to use a spare register, and returns the copy. It does nothing if they cannot.
func (f *function) expand(e expansion, spare *target.Register, ops []*op) *op {
	rewritten := map[int32]*op{}
	for _, n := range e.readers {
		rewritten[n] = f.replaced(ops[n], e.register, spare, false)
	}
	to, from := spare, e.register
	if e.movesDef {
		to, from = from, to
		rewritten[e.after] = f.replaced(ops[e.after], e.register, spare, true)
	}
	text, canCopy := f.arch.Copy(to, from)
	for _, o := range rewritten {
		canCopy = canCopy && o != nil
	}
	if !canCopy {
		return nil
	}
	for n, o := range rewritten {
		ops[n] = o
	}
	return f.parseOp(text, ops[max(e.after, 0)].parts[0])
}

// replaced returns an op that reads, or else writes, another register in place of one. It is nil if none can.
func (f *function) replaced(o *op, old, register *target.Register, isDef bool) *op {
	in := o.single().clone()
	for i, operand := range in.Operands {
		if operand.def != isDef || operand.Register != old {
			continue
		}
		class := f.description.Classes[in.constraint(i).Class]
		if class == nil || !slices.Contains(class.Registers, register) {
			return nil
		}
		in.Operands[i].Register = register
	}
	return f.newOp(nil, in)
}
