package hexagon

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slotwise/llvm/hexagon/isa"
	"slotwise/llvm/mir"
)

// llc states all of a frame's unwind rules at once, beside allocframe, and never takes them back. That serves an
// exception, but misleads a profiler or a signal handler in a prologue, in an epilogue or on a path with no frame.
// So the rules are worked out here, from the final code.

// frameState is where a function's frame stands between two packets.
// Distances are in bytes below the canonical frame address, which is the stack pointer on entry.
type frameState struct {
	stack int     // the distance of r29, or unknownDistance
	frame int     // the distance of r30, or 0 while that is the caller's
	saved [32]int // by register: the distance of the caller's value, or 0 while the register holds it
}

const unknownDistance = -1

// withUnwindRules returns a function's final code with rules that are true at every packet.
func withUnwindRules(f *mir.Function) (*mir.Function, error) {
	blocks, err := f.Blocks()
	if err != nil || len(blocks) == 0 {
		return f, err
	}
	var saves []string
	for _, register := range f.SaveSlots() {
		saves = append(saves, dataUnits(register)...)
	}
	onEntry := frameStates(blocks, saves)

	// The common entry of Hexagon's tables counts from r30, which is wrong until there is a frame.
	code, stated := []*mir.Instruction{cfi("def_cfa $r29, 0")}, frameState{}
	state := func(s frameState) {
		code = append(code, s.rulesAfter(stated)...)
		stated = s
	}
	for i, b := range blocks {
		if s, reached := onEntry[b.Number]; reached {
			state(s)
		}
		for _, packet := range b.Instructions {
			code = append(code, packet)
			// Past a directive llc would not see a jump to the next block, and would leave out its label.
			if i+1 == len(blocks) || !jumpsTo(packet, blocks[i+1]) || packet != b.Instructions[len(b.Instructions)-1] {
				state(stated.after(packet, saves))
			}
		}
		b.Instructions, code = code, nil
	}
	return f.With(mir.Body(blocks)), nil
}

func jumpsTo(packet *mir.Instruction, b *mir.Block) bool {
	return slices.ContainsFunc(packet.Members(), func(in *mir.Instruction) bool {
		return slices.ContainsFunc(in.Operands, func(o mir.Operand) bool {
			number, ok := mir.BlockNumber(o.Text)
			return ok && number == b.Number
		})
	})
}

// frameStates returns the state on entry to each block. All paths to a block build the same frame.
func frameStates(blocks []*mir.Block, saves []string) map[int]frameState {
	byNumber := map[int]*mir.Block{}
	for _, b := range blocks {
		byNumber[b.Number] = b
	}
	pads := slices.DeleteFunc(slices.Clone(blocks), func(b *mir.Block) bool { return !b.IsLandingPad() })
	onEntry := map[int]frameState{}
	var work []*mir.Block
	reach := func(b *mir.Block, state frameState) {
		if _, seen := onEntry[b.Number]; !seen {
			onEntry[b.Number], work = state, append(work, b)
		}
	}
	for reach(blocks[0], frameState{}); len(work) > 0; work = work[1:] {
		state := onEntry[work[0].Number]
		for _, packet := range work[0].Instructions {
			state = state.after(packet, saves)
			if packet.Opcode == "EH_LABEL" { // every call that has a handler is made from the same frame
				for _, pad := range pads {
					reach(pad, state)
				}
				pads = nil
			}
		}
		for _, s := range work[0].Successors {
			reach(byNumber[s.Block], state)
		}
	}
	return onEntry
}

// after returns the state in which a packet leaves the frame, if the function goes on.
func (s frameState) after(packet *mir.Instruction, saves []string) frameState {
	next := s
	for _, in := range packet.Members() {
		switch op := in.Opcode; {
		case hasProperty(in, isa.Return):
		case op == "S2_allocframe":
			next.frame = s.stack + 8
			next.stack = next.frame + immediate(in, 2)
			next.saved[31], next.saved[30] = next.frame-4, next.frame
		case op == "L2_deallocframe", strings.HasPrefix(op, "RESTORE_DEALLOC_BEFORE_TAILCALL"):
			next = frameState{stack: s.frame - 8}
		case strings.HasPrefix(op, "SAVE_REGISTERS_CALL"):
			next.saveByLibrary(saves)
		case op == "S2_storerd_io", op == "S2_storeri_io":
			next.save(in, s, saves)
		case !slices.Contains(results(in), "$r29"):
		case op == "A2_addi" && in.Operands[1].Register == "$r29" && s.stack != unknownDistance:
			next.stack = s.stack - immediate(in, 2)
		default:
			next.stack = unknownDistance
		}
	}
	for r, distance := range next.saved {
		if next.frame == 0 && distance > next.stack { // its slot is freed, so it has been restored
			next.saved[r] = 0
		}
	}
	return next
}

// save notes a store of callee-saved registers. The first store of each is of the caller's value.
func (s *frameState) save(store *mir.Instruction, before frameState, saves []string) {
	var distance int
	switch base := store.Operands[0].Register; {
	case base == "$r29" && before.stack != unknownDistance:
		distance = before.stack - immediate(store, 1)
	case base == "$r30" && before.frame != 0:
		distance = before.frame - immediate(store, 1)
	default:
		return
	}
	for i, unit := range dataUnits(store.Operands[2].Register) {
		if r := registerNumber(unit); slices.Contains(saves, unit) && s.saved[r] == 0 {
			s.saved[r] = distance - 4*i
		}
	}
}

// saveByLibrary notes a call of __save_r16_through_rN, which stores pairs downward from the frame pointer.
func (s *frameState) saveByLibrary(saves []string) {
	for _, unit := range saves {
		r := registerNumber(unit)
		s.saved[r] = s.frame + 8*(1+(r-16)/2) - 4*(r%2)
	}
}

// rulesAfter returns the directives that lead from one state to this one.
func (s frameState) rulesAfter(old frameState) []*mir.Instruction {
	var rules []*mir.Instruction
	if s.address() != old.address() {
		rules = append(rules, cfi("def_cfa %s", s.address()))
	}
	for r := len(s.saved) - 1; r >= 0; r-- {
		switch distance := s.saved[r]; distance {
		case old.saved[r]:
		case 0:
			rules = append(rules, cfi("restore $r%d", r))
		default:
			rules = append(rules, cfi("offset $r%d, %d", r, -distance))
		}
	}
	return rules
}

// address returns the canonical frame address as a register and an offset.
func (s frameState) address() string {
	if s.frame != 0 {
		return "$r30, " + strconv.Itoa(s.frame)
	}
	return "$r29, " + strconv.Itoa(s.stack)
}

func cfi(format string, args ...any) *mir.Instruction {
	return &mir.Instruction{Text: "CFI_INSTRUCTION " + fmt.Sprintf(format, args...)}
}

func immediate(in *mir.Instruction, operand int) int {
	n, _ := strconv.Atoi(in.Operands[operand].Text)
	return n
}

func registerNumber(single string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(single, "$r"))
	return n
}
