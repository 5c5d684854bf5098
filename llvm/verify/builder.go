package verify

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"slotwise/llvm/mir"
)

// builder turns instructions into primitive operations. The targets' semantics are written in its methods.
type builder struct {
	*program
	*architecture
	version
	isThumb bool
	copies  map[string]string // see constantCopies
	err     error

	block      *mir.Block
	asmTargets []int       // the blocks that an asm goto in it can leave for
	handler    int         // of a call here, or 0
	starts     map[int]int // the first op of each block and handler
	jumps      map[int]int // by op: the block or handler that it leads to

	in        *mir.Instruction
	apartFrom int    // see access.packet; 0 for none
	facts     *facts // of what it loads or stores

	constants   map[uint64]cell
	temporaries []cell
	used        int    // of temporaries
	old         []cell // by unit: where its value from before the instruction is
	held        []cell
}

func (b *builder) failf(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf("%s %s", b.describe(&op{source: int32(len(b.sources) - 1)}), fmt.Sprintf(format, args...))
	}
}

func (b *builder) emit(o op) int {
	o.source = int32(len(b.sources) - 1)
	b.ops = append(b.ops, o)
	return len(b.ops) - 1
}

func (b *builder) newCell(value uint64) cell {
	b.initial = append(b.initial, value)
	return cell(len(b.initial) - 1)
}

func (b *builder) compute(p primitive, x, y cell, k uint64) cell {
	if b.used == len(b.temporaries) {
		b.temporaries = append(b.temporaries, b.newCell(0))
	}
	to := b.temporaries[b.used]
	b.used++
	b.emit(op{primitive: p, to: to, a: x, b: y, k: k})
	return to
}

func (b *builder) constant(value uint64) cell {
	c, known := b.constants[value]
	if !known {
		c = b.newCell(value)
		b.constants[value] = c
	}
	return c
}

func (b *builder) number(value int64) cell { return b.constant(uint64(value)) }

// apply returns an unknown function, which name stands for, of some values.
func (b *builder) apply(name string, values ...cell) cell {
	result := b.constant(hashText(name))
	for _, value := range values {
		result = b.compute(opMix, result, value, 0)
	}
	return result
}

// commuting is apply for a function of two values whose order does not matter.
func (b *builder) commuting(name string, x, y cell) cell {
	return b.apply(name, b.compute(opPair, x, y, 0))
}

func (b *builder) add(x, y cell) cell { return b.compute(opAdd, x, y, 0) }

func (b *builder) offset(x cell, by int64) cell {
	if by == 0 {
		return x
	}
	return b.add(x, b.number(by))
}

func (b *builder) indexed(base, index cell, shift int64) cell {
	return b.compute(opAdd, base, index, uint64(shift))
}

func (b *builder) subtract(x, y cell, shift int64) cell {
	return b.compute(opSubtract, x, y, uint64(shift))
}

// ifZero returns one value if a test is 0, and otherwise another.
func (b *builder) ifZero(test, value, otherwise cell) cell {
	result := b.compute(opMove, otherwise, 0, whole)
	b.emit(op{primitive: opIfZero, to: result, a: test, b: value})
	return result
}

// negated returns a condition, or its opposite.
func (b *builder) negated(condition cell, negate bool) cell {
	if negate {
		return b.compute(opNot, condition, 0, 0)
	}
	return condition
}

// begin starts some instructions that all read their registers before any writes.
func (b *builder) begin(instructions ...*mir.Instruction) {
	for _, unit := range b.held {
		b.old[unit] = unit
	}
	b.held, b.used = b.held[:0], 0
	for _, in := range instructions {
		for _, operand := range in.Operands {
			if operand.Def {
				b.hold(b.registers[operand.Register])
			}
		}
	}
}

// hold keeps a register's value for the instructions that are about to write it.
func (b *builder) hold(r register) {
	for _, unit := range r.units {
		if b.old[unit] == unit {
			b.old[unit], b.held = b.compute(opMove, unit, 0, whole), append(b.held, unit)
		}
	}
}

// enter makes an instruction the one that operands are taken from.
func (b *builder) enter(in *mir.Instruction) {
	b.in, b.facts, b.sources = in, nil, append(b.sources, in)
}

func (b *builder) operand(i int) mir.Operand {
	if i < 0 || i >= len(b.in.Operands) {
		b.failf("lacks an operand")
		return mir.Operand{Text: "0"}
	}
	return b.in.Operands[i]
}

func (b *builder) named(name string) register {
	r, known := b.registers[name]
	if !known {
		b.failf("names a register that the validator does not know")
		return b.registers[b.stackPointer]
	}
	return r
}

func (b *builder) register(i int) register { return b.named(b.operand(i).Register) }

// integer parses an immediate, which llc may follow with a comment.
func integer(text string) (int64, bool) {
	if text == "" || text[0] != '-' && (text[0] < '0' || text[0] > '9') {
		return 0, false
	}
	digits, _, _ := strings.Cut(text, " ")
	n, err := strconv.ParseInt(digits, 10, 64)
	return n, err == nil
}

func (b *builder) immediate(i int) int64 {
	n, ok := integer(b.operand(i).Text)
	if !ok {
		b.failf("needs a number as operand %d", i)
	}
	return n
}

func (b *builder) read(r register) []cell {
	values := make([]cell, len(r.units))
	for i, unit := range r.units {
		if values[i] = b.old[unit]; r.mask != whole {
			values[i] = b.compute(opMove, values[i], 0, r.mask)
		}
	}
	return values
}

// values returns an operand's value: one cell for each unit of a register, or one for anything else.
func (b *builder) values(i int) []cell {
	operand := b.operand(i)
	switch n, isNumber := integer(operand.Text); {
	case isNumber && b.pointerBytes == 4:
		return []cell{b.number(int64(int32(n)))}
	case isNumber:
		return []cell{b.number(n)}
	case operand.Register == "" || operand.Register == "$noreg":
		return []cell{b.constant(symbolValue(cmp.Or(b.copies[operand.Text], operand.Text)))}
	case operand.Undef && b.honoursUndef:
		return b.undefined(b.register(i))
	}
	return b.read(b.register(i))
}

func (b *builder) undefined(r register) []cell {
	values := make([]cell, len(r.units))
	for i := range values {
		values[i] = b.constant(hashText("undef") & r.mask)
	}
	return values
}

func (b *builder) value(i int) cell { return b.values(i)[0] }

// inputs returns the values of some operands, less those that are results.
func (b *builder) inputs(from, to int) []cell {
	var values []cell
	for i := from; i < to; i++ {
		if operand := b.operand(i); !operand.Def && !isRegisterMask(operand.Text) {
			values = append(values, b.values(i)...)
		}
	}
	return values
}

func (b *builder) write(r register, values ...cell) {
	if len(values) != len(r.units) {
		b.failf("has operands of the wrong size")
		return
	}
	for i, unit := range r.units {
		if r.mask != 0 {
			b.emit(op{primitive: opMove, to: unit, a: values[i], k: r.mask})
		}
	}
}

// derive gives a register the nth result of a computation.
func (b *builder) derive(r register, computation cell, nth int) {
	values := make([]cell, len(r.units))
	for i := range values {
		values[i] = b.compute(opMix, computation, b.number(int64(nth<<8|i)), 0)
	}
	b.write(r, values...)
}

// results gives each result among the first so many operands its part of a computation.
func (b *builder) results(count int, computation cell) {
	nth := 0
	for i := range count {
		if operand := b.operand(i); operand.Def && operand.Register != "$noreg" {
			b.derive(b.register(i), computation, nth)
			nth++
		}
	}
}

// tie requires a source to be the register of a result, since the assembly names only one of the two.
func (b *builder) tie(result, source int) {
	if b.operand(result).Register != b.operand(source).Register {
		b.failf("needs the same register as operands %d and %d", result, source)
	}
}

// unless skips what is emitted until the returned function is called, if a condition holds.
func (b *builder) unless(condition cell) (end func()) {
	at := b.emit(op{primitive: opBranch, a: condition})
	return func() { b.ops[at].k = uint64(len(b.ops)) }
}

// when is the opposite of unless.
func (b *builder) when(condition cell) (end func()) { return b.unless(b.negated(condition, true)) }

// target returns the number of the block that an operand names, which may have flags before it.
func (b *builder) target(i int) (int, bool) {
	text := b.operand(i).Text
	return mir.BlockNumber(text[strings.LastIndexByte(text, ' ')+1:])
}

func (b *builder) jumpTo(block int) { b.jumps[b.emit(op{primitive: opJump})] = block }

func (b *builder) jump(i int) {
	block, ok := b.target(i)
	if !ok {
		b.failf("needs a block as operand %d", i)
	}
	b.jumpTo(block)
}

func (b *builder) branch(condition cell, i int) {
	end := b.when(condition)
	b.jump(i)
	end()
}

func (b *builder) expect(x, y cell, complaint string) {
	b.emit(op{primitive: opExpect, a: x, b: y, k: uint64(len(b.complaints))})
	b.complaints = append(b.complaints, complaint)
}
