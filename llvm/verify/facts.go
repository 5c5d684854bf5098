package verify

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slotwise/llvm/ir"
	"slotwise/llvm/mir"
)

// facts is what the IR says of the memory that one instruction of the original touches.
type facts struct {
	places []place // it touches one or more of these; nil for anywhere

	volatile bool // it happens once, and keeps its order with others that are
	fence    bool // no access passes it, but those of spill slots
	constant bool // nothing writes what it reads
	spill    bool // only this function's own spills and reloads touch it
	inFrame  bool // it may be in this function's frame
	dynamic  bool // it may be in what the function allocates on the stack as it runs

	class int // equal for facts with equal places

	statedAlign int64
	within      extent // the object that it starts at a constant offset in, if its size is not 0
	offset      int64
	learnt      uint64 // where that object was last seen
}

// place is one memory operand.
type place struct {
	objects         []object // it is in one of these; nil for any
	tbaa            string
	scopes, noalias []string
}

// The facts of what is no load or store.
var (
	anything = &facts{volatile: true, fence: true}
	callee   = &facts{volatile: true, fence: true}
)

// savedRegisters returns the facts of an access that a prologue or an epilogue makes.
func savedRegisters() *facts { return &facts{spill: true, inFrame: true} }

func (f *facts) mayBeSpill() bool {
	return f.spill || f.places == nil || slices.ContainsFunc(f.places, func(p place) bool {
		return p.objects == nil || p.objects[0].kind == spillSlot
	})
}

// sameSlot reports whether two spills or reloads name one slot.
func sameSlot(a, b *facts) bool {
	return slices.ContainsFunc(a.places, func(p place) bool {
		return slices.ContainsFunc(b.places, func(q place) bool { return p.objects[0] == q.objects[0] })
	})
}

// frame is a function's stack frame, as the head of its machine IR lists it.
type frame struct {
	size      int64 // below the stack pointer on entry
	arguments int64 // above it
	slots     map[string]slot
}

type slot struct {
	extent
	spill     bool
	immutable bool // an argument that nothing overwrites
}

var (
	frameSize   = regexp.MustCompile(`stackSize: +(\d+)`)
	frameObject = regexp.MustCompile(`\{ id: (\d+),[^}]*?type: ([\w-]+),\s+offset: (-?\d+),` +
		`(?:\s+size: (\d+),)?\s+alignment: (\d+)([^}]*)`)
)

func atoi(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func readFrame(f *mir.Function) frame {
	result := frame{slots: map[string]slot{}}
	if match := frameSize.FindStringSubmatch(f.Head); match != nil {
		result.size = atoi(match[1])
	}
	_, objects, _ := strings.Cut(f.Head, "\nfixedStack:")
	fixed, others, _ := strings.Cut(objects, "\nstack:")
	for prefix, text := range map[string]string{"%fixed-stack.": fixed, "%stack.": others} {
		for _, match := range frameObject.FindAllStringSubmatch(text, -1) {
			s := slot{
				extent{atoi(match[4]), atoi(match[5])}, match[2] == "spill-slot",
				strings.Contains(match[6], "isImmutable: true"),
			}
			if result.slots[prefix+match[1]] = s; prefix == "%fixed-stack." {
				result.arguments = max(result.arguments, atoi(match[3])+s.size)
			}
		}
	}
	return result
}

// topLevel splits a list at the commas that are outside quotes and brackets.
func topLevel(text string) []string {
	var fields []string
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '"', '`':
			i += strings.IndexByte(text[i+1:], c) + 1
		case '(':
			depth++
		case ')':
			depth--
		case ',':
			if depth == 0 {
				fields, start = append(fields, strings.TrimSpace(text[start:i])), i+1
			}
		}
	}
	return append(fields, strings.TrimSpace(text[start:]))
}

// describe returns the facts in an instruction's memory operands.
func (a *analysis) describe(in *mir.Instruction) *facts {
	at := strings.LastIndex(in.Text, " :: (")
	if at < 0 {
		if slices.Contains(in.Flags, "frame-setup") || slices.Contains(in.Flags, "frame-destroy") {
			return savedRegisters()
		}
		stack := a.module.architecture.stackPointer
		onStack := slices.ContainsFunc(in.Operands, func(o mir.Operand) bool { return o.Register == stack })
		return &facts{volatile: a.hasOrdered && !onStack, inFrame: true} // llc drops the operands that it cannot merge
	}
	text := in.Text[at+len(" :: "):]
	if a.described[text] == nil {
		f := &facts{constant: true, spill: true}
		operands := topLevel(text)
		for _, operand := range operands {
			a.addOperand(f, topLevel(operand[1:len(operand)-1]))
		}
		if len(operands) > 1 {
			f.statedAlign, f.within = 0, extent{}
		}
		f.class, a.described[text] = a.classOf(f.places), f
	}
	return a.described[text]
}

// addOperand takes the fields of an operand such as (volatile load (s32) from %ir.p + 4, align 8, !tbaa !7).
func (a *analysis) addOperand(f *facts, fields []string) {
	flags, pointer := fields[0], ""
	for _, preposition := range []string{" from ", " into ", " on "} {
		if before, after, found := strings.Cut(flags, preposition); found {
			flags, pointer = before, after
		}
	}
	words := strings.Fields(flags)
	has := func(some ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(some, word) })
	}
	f.fence = f.fence || has("acquire", "release", "acq_rel", "seq_cst")
	f.volatile = f.volatile || f.fence || has("volatile", "unordered", "monotonic")

	var p place
	for _, field := range fields[1:] {
		switch key, value, _ := strings.Cut(field, " "); key {
		case "align":
			f.statedAlign = atoi(value)
		case "!tbaa":
			p.tbaa = value
		case "!alias.scope":
			p.scopes = a.module.ir.Node(value)
		case "!noalias":
			p.noalias = a.module.ir.Node(value)
		}
	}
	pointer, offset := cutOffset(pointer)
	p.objects = a.locate(f, pointer)
	f.offset += offset
	if pointer == "constant-pool" || pointer == "got" { // the entry is as large as what is read from it
		bytes := operandBytes(flags)
		f.within, f.offset = extent{bytes, max(f.statedAlign, 1)}, 0
		if f.statedAlign == 0 {
			f.within.align = bytes
		}
	}

	all := func(holds func(object) bool) bool {
		return p.objects != nil && !slices.ContainsFunc(p.objects, func(o object) bool { return !holds(o) })
	}
	f.spill = f.spill && all(func(o object) bool { return o.kind == spillSlot })
	f.constant = f.constant && !has("store") && (has("invariant") || all(func(o object) bool { return o.constant }))
	f.inFrame = f.inFrame || !all(func(o object) bool { return !a.mayBeInFrame(o) })
	f.dynamic = f.dynamic || p.objects != nil && !all(func(o object) bool { return !o.dynamic })
	f.places = append(f.places, p)
}

var operandType = regexp.MustCompile(`\((?:<(\d+) x )?s(\d+)>?\)`)

// operandBytes returns the size in a memory operand's text, or 0 if it has none.
func operandBytes(text string) int64 {
	match := operandType.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	return max(atoi(match[1]), 1) * atoi(match[2]) / 8
}

// locate returns the objects that a memory operand's pointer can be in. It sets f.within and f.offset if it can.
func (a *analysis) locate(f *facts, pointer string) []object {
	switch {
	case pointer == "constant-pool", pointer == "jump-table", pointer == "got":
		return []object{{name: pointer, kind: global, constant: true}}
	case pointer == "stack":
		return []object{{name: pointer, kind: outgoing}}
	case strings.HasPrefix(pointer, "%stack."), strings.HasPrefix(pointer, "%fixed-stack."):
		parts := strings.SplitN(pointer, ".", 3)
		o := object{name: parts[0] + "." + parts[1], kind: frameSlot}
		s := a.frame.slots[o.name]
		o.constant = s.immutable && !s.spill
		if f.within = s.extent; s.spill {
			o.kind = spillSlot
		}
		return []object{o}
	case strings.HasPrefix(pointer, "%ir."):
		pointer = "%" + pointer[len("%ir."):]
	case strings.HasPrefix(pointer, "`ptr "):
		pointer = strings.Trim(pointer[len("`ptr "):], "`")
	case !strings.HasPrefix(pointer, "@"):
		return nil
	}
	f.within, f.offset = a.enclosing(pointer)
	return a.objects(pointer)
}

var alignment = regexp.MustCompile(`\balign (\d+)`)

// enclosing returns the object that a pointer is at a constant offset in, if that exists throughout the function.
func (a *analysis) enclosing(pointer string) (within extent, offset int64) {
	a.module.lock.Lock()
	defer a.module.lock.Unlock()
	in := a.definition(pointer)
	for depth := 0; in != nil && in.Opcode == "getelementptr" && depth < maxDepth; depth++ {
		indices, fields, ok := a.module.ir.Indices(in)
		for _, index := range indices {
			n, isConstant := integer(index.Value)
			fields, ok = fields+n*index.Size, ok && isConstant
		}
		if !ok {
			return extent{}, 0
		}
		pointer, offset = in.Operands[0].Value, offset+fields
		in = a.definition(pointer)
	}
	text := strings.Join(a.parameters[pointer].Attrs, " ")
	if _, bytes, found := strings.Cut(text, "dereferenceable("); found {
		within.size = atoi(bytes[:strings.IndexByte(bytes, ')')])
	} else if in != nil && in.Opcode == "alloca" && !a.isDynamic(in) {
		within.size, _ = a.module.ir.SizeOf(in.Element)
		text = in.Text
	} else {
		return a.module.globals[pointer], offset
	}
	within.align = 1
	if match := alignment.FindStringSubmatch(text); match != nil {
		within.align = atoi(match[1])
	}
	return within, offset
}

func (a *analysis) isDynamic(alloca *ir.Instruction) bool {
	return len(alloca.Operands) > 0 && alloca.Operands[0].IsLocal() ||
		!slices.Contains(a.function.Blocks[0].Instructions, alloca)
}
