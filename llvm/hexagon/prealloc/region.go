// Package prealloc schedules Hexagon machine IR before its registers are allocated.
//
// The order of instructions is all that it hands back. That decides which values are live together,
// and so what the allocator spills, and which registers it shares.
package prealloc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slotwise/llvm/hexagon/isa"
	"slotwise/llvm/hexagon/vliw"
	"slotwise/llvm/mir"
	"slotwise/sim"
	"slotwise/sim/alias"
)

// Region is a run of instructions that may be put in any order that its dependences allow.
type Region struct {
	*sim.Region
	Block *mir.Block
	first int // its place in the block
}

// A longer run is cut, since its memory dependences take quadratic time.
const minOps, maxOps = 4, 1000

// Regions returns the regions of a function's blocks, for the built-in machine "hexagon", named from a prefix.
func Regions(prefix string, blocks []*mir.Block, describe vliw.Describe) []Region {
	mentions := map[string]int{}
	for _, b := range blocks {
		countMentions(mentions, b.Instructions)
	}
	var regions []Region
	for _, b := range blocks {
		for first, end := 0, 0; first < len(b.Instructions); first = end + 1 {
			end = first
			for end < len(b.Instructions) && end-first < maxOps && opcodeOf(b.Instructions[end]) != nil {
				end++
			}
			if end-first >= minOps {
				r := newBuilder(describe).build(b.Instructions[first:end], mentions)
				r.Name = fmt.Sprintf("%s:bb.%d+%d", prefix, b.Number, first)
				regions = append(regions, Region{r, b, first})
			}
		}
	}
	return regions
}

func countMentions(mentions map[string]int, code []*mir.Instruction) {
	for _, in := range code {
		for _, operand := range in.Operands {
			mentions[operand.Register]++
		}
	}
}

// standIns gives the real instruction whose slots and timing serve for one of LLVM's placeholders.
var standIns = map[string]string{"COPY": "A2_tfr", "IMPLICIT_DEF": "A2_tfrsi", "PS_fi": "A2_addi", "PS_true": "C2_or", "PS_false": "C2_or"}

// opcodeOf returns nil for an instruction that nothing may pass: one that branches or calls,
// has effects that are not modelled, or names a physical register other than the status register.
func opcodeOf(in *mir.Instruction) *isa.Opcode {
	code := isa.Lookup(in.Opcode)
	if name, ok := standIns[in.Opcode]; ok {
		code = isa.Lookup(name)
	}
	physical := func(o mir.Operand) bool {
		harmless := o.Implicit && slices.Contains([]string{"$usr", "$usr_ovf", "$gp"}, o.Register)
		return strings.HasPrefix(o.Register, "$") && !harmless
	}
	if code == nil || code.Has(isa.Opaque|isa.Branch|isa.Call|isa.Return|isa.Setup) || slices.ContainsFunc(in.Operands, physical) {
		return nil
	}
	return code
}

// lane is half of a virtual register. One that is no pair uses only its low half.
type lane struct {
	register string
	high     bool
}

// write is the last definition of a lane.
type write struct {
	op      int // sim.None on entry
	value   string
	stage   int8
	readers []int
}

// builder makes a region. Virtual registers are written more than once by now, and each write is a value of its own.
type builder struct {
	sim.Region
	describe vliw.Describe
	lanes    map[lane]*write
	order    []lane // the keys of lanes, as they came
	pairs    map[string]bool
	accesses []*alias.Access
}

func newBuilder(describe vliw.Describe) *builder {
	return &builder{Region: sim.Region{Files: map[string]string{}}, describe: describe, lanes: map[lane]*write{}, pairs: map[string]bool{}}
}

func (b *builder) build(code []*mir.Instruction, mentions map[string]int) *sim.Region {
	for _, in := range code {
		for i, operand := range in.Operands {
			kinds := opcodeOf(in).Operands
			if operand.Part != "" || strings.Contains(operand.Text, ":doubleregs") || i < len(kinds) && kinds[i].Kind == isa.Pair && !operand.Implicit {
				b.pairs[operand.Register] = true
			}
		}
	}
	for i, in := range code {
		b.add(i, in, opcodeOf(in))
	}
	b.Deps = append(b.Deps, alias.Order(b.accesses)...)

	inside := map[string]int{}
	countMentions(inside, code)
	for _, l := range b.order {
		if w := b.lanes[l]; mentions[l.register] > inside[l.register] && (w.op != sim.None || len(w.readers) > 0) {
			b.LiveOut = append(b.LiveOut, w.value)
		}
	}
	return &b.Region
}

// lanesOf returns what an operand touches. Writing half of a register as undef ends the life of the other half.
func (b *builder) lanesOf(o mir.Operand) []lane {
	whole := o.Def && o.Undef
	switch low, high := (lane{o.Register, false}), (lane{o.Register, true}); {
	case !strings.HasPrefix(o.Register, "%"):
		return nil
	case !b.pairs[o.Register], o.Part == "isub_lo" && !whole:
		return []lane{low}
	case o.Part == "isub_hi" && !whole:
		return []lane{high}
	default:
		return []lane{low, high}
	}
}

func (b *builder) last(l lane) *write {
	if b.lanes[l] == nil {
		b.lanes[l], b.order = &write{op: sim.None, value: valueName(l, "in")}, append(b.order, l)
	}
	return b.lanes[l]
}

func valueName(l lane, version string) string {
	if l.high {
		return l.register + ".hi@" + version
	}
	return l.register + "@" + version
}

func (b *builder) depend(from, to, latency int) {
	if from != sim.None && from != to {
		b.Deps = append(b.Deps, sim.Dep{From: from, To: to, Latency: latency})
	}
}

// operandOf returns what the table says of an operand. An implicit one is read or written like an ALU's.
func operandOf(code *isa.Opcode, i int, o mir.Operand) isa.Operand {
	if i < len(code.Operands) && !o.Implicit {
		return code.Operands[i]
	}
	return isa.Operand{Kind: isa.Single, Stage: 2}
}

func (b *builder) add(at int, in *mir.Instruction, code *isa.Opcode) {
	op := sim.Op{Class: code.Class.Name(isExtended(in, code)), Text: in.Opcode}
	b.accesses = append(b.accesses, b.access(in, code))
	b.addReads(at, in, code, &op)
	for i, operand := range in.Operands {
		if !operand.Def {
			continue
		}
		for _, l := range b.lanesOf(operand) {
			w, facts := b.last(l), operandOf(code, i, operand)
			if w.op == at {
				continue
			}
			b.depend(w.op, at, 0)
			for _, reader := range w.readers {
				b.depend(reader, at, 0)
			}
			*w = write{op: at, value: valueName(l, strconv.Itoa(at)), stage: facts.Stage}
			op.Def = append(op.Def, w.value)
			b.noteFile(w.value, facts)
		}
	}
	b.Ops = append(b.Ops, op)
}

// addReads lists an op's sources as the machine's forwarding expects: a store's value first, and an accumulator last.
func (b *builder) addReads(at int, in *mir.Instruction, code *isa.Opcode, op *sim.Op) {
	for _, stage := range [3]int8{1, 2, 3} {
		for i, operand := range in.Operands {
			facts := operandOf(code, i, operand)
			if operand.Def || min(max(facts.Stage, 1), 3) != stage {
				continue
			}
			for _, l := range b.lanesOf(operand) {
				w := b.last(l)
				w.readers, op.Use = append(w.readers, at), append(op.Use, w.value)
				if b.noteFile(w.value, facts); isa.Latency(w.stage, stage) > 1 {
					b.depend(w.op, at, isa.Latency(w.stage, stage))
				}
			}
		}
	}
	if code.Has(isa.Store) {
		slices.Reverse(op.Use)
	}
}

func (b *builder) noteFile(value string, operand isa.Operand) {
	if operand.Kind == isa.Predicate {
		b.Files[value] = "p"
	}
}

func isExtended(in *mir.Instruction, code *isa.Opcode) bool {
	if code.Extendable == isa.None || code.Name != in.Opcode {
		return code.Has(isa.Extended)
	}
	value, err := strconv.ParseInt(in.Operands[code.Extendable].Text, 10, 32)
	return code.Has(isa.Extended) || err != nil || !code.Holds(int32(value))
}

func (b *builder) access(in *mir.Instruction, code *isa.Opcode) *alias.Access {
	if !code.Has(isa.Load|isa.Store) || strings.HasPrefix(in.Opcode, "CONST") {
		return nil
	}
	access := b.describe(in.Memory, code.Bytes)
	if access.Volatile { // or atomic, which orders plain accesses too
		return &alias.Access{Write: true, Volatile: true}
	}
	access.Write = code.Has(isa.Store)
	if code.Base == isa.None {
		return &access
	}
	offset, err := strconv.ParseInt(in.Operands[code.Base+1].Text, 10, 30)
	if lanes := b.lanesOf(in.Operands[code.Base]); err == nil && len(lanes) == 1 {
		if access.Base, access.Size = b.last(lanes[0]).value, int64(code.Bytes); !code.PostIncrement {
			access.Offset = offset
		}
	}
	return &access
}
