package verify

import "strings"

// The builder's methods for what other code can see: accesses, calls and returns.

func (b *builder) access(size, align int64, first bool) uint64 {
	if b.facts == nil && b.analysis != nil {
		b.facts = b.analysis.describe(b.in)
	}
	b.accesses = append(b.accesses, access{
		size: size, align: align, first: first, facts: b.facts,
		stack: b.old[b.registers[b.stackPointer].units[0]], packet: b.apartFrom, place: len(b.ops),
	})
	return uint64(len(b.accesses) - 1)
}

// location is where an instruction loads or stores its next register.
type location struct {
	address cell
	align   int64
	rounds  bool  // see access
	done    int64 // bytes
}

func (b *builder) next(at *location, size int64) (address cell, access uint64) {
	align := int64(1)
	if at.done == 0 {
		align = at.align
	}
	address, access = b.offset(at.address, at.done), b.access(size, align, at.done == 0)
	b.accesses[access].rounds = at.rounds
	at.done += size
	return address, access
}

func (b *builder) loadValue(at *location, size int64) cell {
	address, access := b.next(at, size)
	return b.compute(opLoad, address, 0, access)
}

func (b *builder) storeValue(at *location, size int64, value cell) {
	address, access := b.next(at, size)
	b.emit(op{primitive: opStore, a: address, b: value, k: access})
}

// load fills a register from memory. If that has fewer bytes, extension names how they are widened.
// Otherwise each unit is an access of its own, so that one wide load equals several narrow ones.
func (b *builder) load(at *location, r register, size int64, extension string) {
	if size != r.bytes {
		b.derive(r, b.apply(extension, b.loadValue(at, size), b.number(size), b.number(r.bytes)), 0)
		return
	}
	values := make([]cell, len(r.units))
	for i := range values {
		values[i] = b.loadValue(at, size/int64(len(values)))
	}
	b.write(r, values...)
}

// store writes an operand, or its low bytes, to memory.
func (b *builder) store(at *location, i int, size int64) {
	values, bytes := b.values(i), b.pointerBytes
	if b.operand(i).Register != "" {
		bytes = b.register(i).bytes
	}
	if size != bytes {
		b.storeValue(at, size, b.apply("truncate", append(values, b.number(size))...))
		return
	}
	for _, value := range values {
		b.storeValue(at, size/int64(len(values)), value)
	}
}

// effect adds a call or a return. It passes the registers that llc lists after the explicit operands.
func (b *builder) effect(call bool) uint64 {
	e := effect{call: call}
	for _, operand := range b.in.Operands {
		r, known := b.registers[operand.Register]
		if known && operand.Implicit && !operand.Def && !operand.Undef && !b.private[r.name] {
			e.passes = append(e.passes, r)
		}
	}
	b.effects = append(b.effects, e)
	return uint64(len(b.effects) - 1)
}

func (b *builder) call(callee cell) {
	outcome := b.compute(opEffect, b.apply("call", callee), 0, b.effect(true))
	if b.handler != 0 {
		b.escape(outcome, b.handler)
	}
}

// escape may leave for any of some blocks or handlers.
func (b *builder) escape(outcome cell, pads ...int) {
	for i, pad := range pads {
		end := b.when(b.apply("escape", outcome, b.number(int64(i))))
		b.jumpTo(pad)
		end()
	}
}

// leave returns, or makes a tail call. link is the address that is returned to in the end.
func (b *builder) leave(to, link cell) {
	b.emit(op{primitive: opLeave, a: b.apply("leave", to, link), k: b.effect(false)})
}

// opaque stands for an instruction that may do anything with its operands and with memory.
func (b *builder) opaque() {
	var inputs []cell
	for i, operand := range b.in.Operands {
		_, known := b.registers[operand.Register]
		_, isBlock := b.target(i)
		switch {
		case isBlock, strings.HasPrefix(operand.Text, "!"), isRegisterMask(operand.Text), operand.Def:
		case operand.Implicit && !known: // such as the state of an IT block
		case known:
			inputs = append(inputs, b.values(i)...)
		case operand.Register != "":
			inputs = append(inputs, b.apply(operand.Register))
		default:
			inputs = append(inputs, b.value(i))
		}
	}
	b.effects = append(b.effects, effect{})
	outcome := b.compute(opEffect, b.apply(b.in.Opcode, inputs...), 0, uint64(len(b.effects)-1))
	for i, operand := range b.in.Operands {
		if r, known := b.registers[operand.Register]; known && operand.Def {
			b.derive(r, outcome, i)
		}
	}
	if b.in.Opcode == "INLINEASM_BR" {
		b.escape(outcome, b.asmTargets...)
	}
}
