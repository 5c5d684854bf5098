package backend

import (
	"cmp"
	"slices"

	"slotwise/llvm/target"
)

// linear is a constant plus multiples of symbols: what a unit held at the top of a region, or an op's result.
type linear struct {
	terms    []symbolTerm // in order of symbol
	constant int64
}

type symbolTerm struct {
	symbol int // a unit, or a number past all units
	factor int64
}

// Sums beyond these limits are taken as unknown, so that none can wrap around a 32-bit address space.
const (
	maxTerms    = 4
	maxConstant = 1 << 24
)

func symbol(number int) linear { return linear{terms: []symbolTerm{{number, 1}}} }

// plus returns l + factor·other.
func (l linear) plus(factor int64, other linear) linear {
	sum := linear{slices.Clone(l.terms), l.constant + factor*other.constant}
	for _, t := range other.terms {
		at, found := slices.BinarySearchFunc(sum.terms, t, func(a, b symbolTerm) int { return cmp.Compare(a.symbol, b.symbol) })
		if !found {
			sum.terms = slices.Insert(sum.terms, at, symbolTerm{symbol: t.symbol})
		}
		sum.terms[at].factor += factor * t.factor
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(t symbolTerm) bool { return t.factor == 0 })
	return sum
}

func (l linear) isSmall() bool {
	isLarge := func(t symbolTerm) bool { return max(t.factor, -t.factor) > maxConstant }
	return len(l.terms) <= maxTerms && max(l.constant, -l.constant) <= maxConstant && !slices.ContainsFunc(l.terms, isLarge)
}

// access is what a node of a region loads or stores.
type access struct {
	node    int32
	op      *op
	places  []place // from the IR; nil if it may be anywhere
	address linear
	bytes   int64 // 0 if the address is not known
	stride  int64 // what an iteration adds to the address
	strided bool  // the stride is known
}

// addresses follows sums of registers through a region.
type addresses struct {
	f       *function
	held    map[target.Unit]linear
	symbols int
}

func (a *addresses) operand(in *Instruction, operand int) linear {
	register := in.Operands[operand].Register
	if register.Constant {
		return linear{}
	}
	if sum, isWritten := a.held[register.Units[0]]; isWritten {
		return sum
	}
	return symbol(int(register.Units[0]))
}

// pass steps over an op, and returns its address if that is known.
func (a *addresses) pass(o *op) (address linear, bytes int64) {
	var result linear
	var register *target.Register
	if in := o.single(); in == nil {
		bytes = 0
	} else if at, known := a.f.arch.Address(in); known {
		base := a.operand(in, at.Base)
		address, bytes = base.plus(1, linear{constant: at.Offset}), at.Bytes
		if at.Index.Factor != 0 {
			address = address.plus(at.Index.Factor, a.operand(in, at.Index.Operand))
		}
		if at.Step != 0 {
			register, result = in.Operands[at.Base].Register, base.plus(1, linear{constant: at.Step})
		}
	} else if sum, known := a.f.arch.Sum(in); known {
		register, result = in.Operands[0].Register, linear{constant: sum.Constant}
		for _, t := range sum.Terms {
			result = result.plus(t.Factor, a.operand(in, t.Operand))
		}
	}

	for unit := range o.defs.All() {
		a.symbols++
		a.held[unit] = symbol(target.MaxUnits + a.symbols)
	}
	if register != nil && !register.Constant && result.isSmall() {
		a.held[register.Units[0]] = result
	}
	if !address.isSmall() {
		return linear{}, 0
	}
	return address, bytes
}

// stride returns what an iteration adds to a sum, once the whole loop has been passed.
func (a *addresses) stride(sum linear) (int64, bool) {
	stride := int64(0)
	for _, t := range sum.terms {
		if t.symbol >= target.MaxUnits {
			return 0, false
		}
		end, isWritten := a.held[target.Unit(t.symbol)]
		if isWritten && !slices.Equal(end.terms, symbol(t.symbol).terms) {
			return 0, false
		}
		stride += t.factor * end.constant
	}
	return stride, max(stride, -stride) <= maxConstant
}

func (r *region) accesses() []access {
	var all []access
	sums := addresses{f: r.f, held: map[target.Unit]linear{}}
	for n, this := range r.nodes {
		if this.op == nil {
			continue
		}
		address, bytes := sums.pass(this.op)
		if this.op.loads || this.op.stores {
			all = append(all, access{node: int32(n), op: this.op, places: r.f.places(this.op), address: address, bytes: bytes})
		}
	}
	for i := range all {
		all[i].stride, all[i].strided = sums.stride(all[i].address)
	}
	return all
}

// meet reports whether b, some iterations after a, may touch the same bytes.
func (r *region) meet(a, b *access, distance int32) bool {
	if a.bytes > 0 && b.bytes > 0 && slices.Equal(a.address.terms, b.address.terms) && (distance == 0 || a.strided) {
		apart := b.address.constant + int64(distance)*b.stride - a.address.constant
		return apart < a.bytes && -apart < b.bytes
	}
	if a.places == nil || b.places == nil {
		return true
	}
	for i := range a.places {
		for j := range b.places {
			if r.f.facts.mayAlias(&a.places[i], &b.places[j], r.blocks) {
				return true
			}
		}
	}
	return false
}

// addMemoryArcs orders each store with the accesses that it may meet.
func (r *region) addMemoryArcs() {
	all := r.accesses()
	follows := make([][]uint64, len(all)) // by access: those that it is after already, directly or not
	for j := range all {
		follows[j] = make([]uint64, len(all)/64+1)
		for i := j - 1; i >= 0; i-- {
			a, b := &all[i], &all[j]
			if !a.op.stores && !b.op.stores {
				continue
			}
			isOrdered := follows[j][i/64]>>(i%64)&1 == 1
			if !isOrdered && r.meet(a, b, 0) {
				r.addArc(a.node, b.node, 0)
				isOrdered = true
				follows[j][i/64] |= 1 << (i % 64)
				for word := range follows[i] {
					follows[j][word] |= follows[i][word]
				}
			}
			if !isOrdered {
				r.addCarriedArc(a, b)
			}
			r.addCarriedArc(b, a)
		}
	}
}

// addCarriedArc orders an access before the nearest later iteration of another that it may meet.
func (r *region) addCarriedArc(a, b *access) {
	for distance := int32(1); r.isLoop && distance < maxStages; distance++ {
		if r.meet(a, b, distance) {
			r.addArc(a.node, b.node, distance)
			return
		}
	}
}
