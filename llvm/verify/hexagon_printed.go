package verify

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slotwise/llvm/hexagon/isa"
	"slotwise/llvm/mir"
)

// outline is what both machine IR and assembly show of a packet, however its instructions are spelled and ordered.
type outline struct {
	registers  uint64 // bit n for rn, and 32+n for pn
	optional   uint64 // the other halves of the pairs that a pseudo-instruction may name in place of a register
	guards     [2]int // the instructions that run if a predicate is true, and if it is false
	news       int    // dot-new operands
	inOrder    bool
	ends       [2]bool // the hardware loops that end with it
	targets    []int   // the packets that it names
	immediates []int32
}

// The frame's registers stand in one form and not the other, as in allocframe.
const frameRegisters = 7 << 29

// HexagonAssembly checks that llc has printed each function as its machine IR has it, packet for packet: with the same
// registers, constants, predicates, dot-new operands and branch targets. A nil function is passed over.
func HexagonAssembly(functions []*mir.Function, assembly []byte) error {
	texts := strings.Split(string(assembly), "\n.Lfunc_end")
	if len(texts) != len(functions)+1 {
		return fmt.Errorf("the assembly has %d functions, not %d", len(texts)-1, len(functions))
	}
	for i, f := range functions {
		if f == nil {
			continue
		}
		if err := comparePackets(f, texts[i]); err != nil {
			return fmt.Errorf("the assembly of %s is not what was checked: %w", f.Name, err)
		}
	}
	return nil
}

func comparePackets(f *mir.Function, text string) error {
	blocks, err := f.Blocks()
	if err != nil {
		return err
	}
	start := strings.LastIndex(text, ",@function\n")
	if start < 0 {
		return errors.New("it has no start")
	}
	want, got := outlineBlocks(blocks), outlineAssembly(text[start:])
	for i := range min(len(want), len(got)) {
		if w, g := want[i], got[i]; w != nil && !w.printsAs(g) {
			return fmt.Errorf("packet %d differs", i+1)
		}
	}
	if len(want) != len(got) {
		return fmt.Errorf("it has %d packets, not %d", len(got), len(want))
	}
	return nil
}

func (o *outline) printsAs(printed *outline) bool {
	isLost := func(n int32) bool { return !slices.Contains(printed.immediates, n) }
	return (o.registers^printed.registers)&^(frameRegisters|o.optional) == 0 && o.guards == printed.guards &&
		o.news == printed.news &&
		o.inOrder == printed.inOrder && o.ends == printed.ends && !slices.ContainsFunc(o.immediates, isLost) &&
		slices.Equal(slices.Sorted(slices.Values(o.targets)), slices.Sorted(slices.Values(printed.targets)))
}

// outlineBlocks gives nil for a packet that holds a pseudo-instruction or a vector, whose spelling it does not know.
func outlineBlocks(blocks []*mir.Block) []*outline {
	var outlines []*outline
	starts := map[int]int{}
	for _, block := range blocks {
		starts[block.Number] = len(outlines)
		for _, in := range block.Instructions {
			members := slices.DeleteFunc(slices.Clone(in.Members()), makesNoCode)
			if len(members) > 0 && !strings.HasPrefix(members[0].Opcode, "INLINEASM") {
				outlines = append(outlines, outlineMembers(members, isInOrder(in)))
			}
		}
	}
	for _, o := range outlines {
		for i := 0; o != nil && i < len(o.targets); i++ {
			o.targets[i] = starts[o.targets[i]]
		}
	}
	return outlines
}

func outlineMembers(members []*mir.Instruction, inOrder bool) *outline {
	o := &outline{inOrder: inOrder}
	for _, in := range members {
		code := hexagonFormOf(in.Opcode).code
		if level, ends := strings.CutPrefix(in.Opcode, "ENDLOOP"); ends {
			o.ends[atoi(level)&1] = true
			continue
		}
		if code == nil || code.Has(isa.Vector) || code.Has(isa.Pseudo) && code.Has(isa.Effects|isa.Load|isa.Store) {
			return nil
		}
		if code.Has(isa.Predicated) && code.Has(isa.IfFalse) {
			o.guards[1]++
		} else if code.Has(isa.Predicated) {
			o.guards[0]++
		}
		for _, property := range []isa.Property{isa.DotNew, isa.NewValue} {
			if code.Has(property) {
				o.news++
			}
		}
		for i, operand := range in.Operands[:min(len(code.Operands), len(in.Operands))] {
			n, isNumber := integer(operand.Text)
			block, isBlock := mir.BlockNumber(operand.Text[strings.LastIndexByte(operand.Text, ' ')+1:])
			switch kind := code.Operands[i].Kind; {
			case kind == isa.Control:
				return nil
			case isBlock:
				o.targets = append(o.targets, block)
			case isNumber && !code.Has(isa.Pseudo) && !strings.HasPrefix(in.Opcode, "CONST"):
				o.immediates = append(o.immediates, int32(n))
			case kind == isa.Single:
				r := atoi(operand.Register[2:])
				if o.registers |= 1 << r; code.Has(isa.Pseudo) {
					o.optional |= 1 << (r ^ 1)
				}
			case kind == isa.Pair:
				o.registers |= 3 << (2 * atoi(operand.Register[2:]))
			case kind == isa.Predicate:
				o.registers |= 1 << (32 + atoi(operand.Register[2:]))
			case operand.Text[0] == '@' || operand.Text[0] == '&':
				// A symbol may be spelled like a register.
				if _, isRegister := registerBits(strings.TrimLeft(strings.Fields(operand.Text)[0], "@&")); isRegister {
					return nil
				}
			}
		}
	}
	return o
}

// registerBits reads r3, r5:4 or p0.
func registerBits(word string) (bits uint64, ok bool) {
	if len(word) < 2 || word[0] != 'r' && word[0] != 'p' {
		return 0, false
	}
	for digits := range strings.SplitSeq(word[1:], ":") {
		n, err := strconv.ParseUint(digits, 10, 5)
		if err != nil {
			return 0, false
		}
		bits |= 1 << n
	}
	if word[0] == 'p' {
		bits <<= 32
	}
	return bits, true
}

func outlineAssembly(text string) []*outline {
	var (
		outlines         []*outline
		open             *outline
		labels           = map[string]int{}
		named            = map[*outline][]string{}
		inInlineAssembly bool
	)
	for line := range strings.Lines(text) {
		if strings.Contains(line, "InlineAsm ") {
			inInlineAssembly = strings.Contains(line, "InlineAsm Start")
		}
		line, _, _ = strings.Cut(line, "//")
		switch line = strings.TrimSpace(line); {
		case inInlineAssembly, line == "":
		case line == "{":
			open = &outline{}
			outlines = append(outlines, open)
		case open == nil:
			labels[strings.TrimSuffix(line, ":")] = len(outlines)
		case line[0] == '}':
			open.inOrder = strings.Contains(line, ":mem_noshuf")
			open.ends[0], open.ends[1] = strings.Contains(line, ":endloop0"), strings.Contains(line, "loop1") ||
				strings.Contains(line, "loop01")
			open = nil
		default:
			named[open] = append(named[open], open.addLine(line)...)
		}
	}
	for o, names := range named {
		for _, name := range names {
			o.targets = append(o.targets, labels[name])
		}
	}
	return outlines
}

// addLine returns the blocks that a line of assembly names.
func (o *outline) addLine(line string) (labels []string) {
	negative := strings.Count(line, "if (!")
	o.guards[0], o.guards[1] = o.guards[0]+strings.Count(line, "if (")-negative, o.guards[1]+negative
	o.news += strings.Count(line, ".new")
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t,;=()<>+!&|^~", c) }
	for _, word := range strings.FieldsFunc(line, isSeparator) {
		bare := strings.TrimLeft(word, "#")
		name, _, _ := strings.Cut(strings.TrimRight(bare, "*-"), ".")
		number, _, _ := strings.Cut(bare, ":")
		if n, err := strconv.ParseInt(number, 0, 64); err == nil {
			o.immediates = append(o.immediates, int32(n))
		} else if strings.HasPrefix(bare, ".LBB") {
			labels = append(labels, bare)
		} else if bits, ok := registerBits(name); ok {
			o.registers |= bits
		}
	}
	return labels
}
