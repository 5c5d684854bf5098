package backend

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slotwise/llvm/mir"
	"slotwise/llvm/target"
)

// Instruction is a machine instruction whose opcode and registers have been looked up. It never changes.
type Instruction struct {
	Opcode   *target.Opcode
	Operands []Operand // results, other explicit operands, then implicit ones

	source *mir.Instruction // gives its flags, its place in the source and its accesses
}

// Operand is a register, or else text.
type Operand struct {
	Register *target.Register // nil for anything else, and for $noreg
	Text     string           // as LLVM wrote it

	def, implicit, undef, earlyClobber, internal, renamable bool
}

// String returns the operand without flags, as the text of a new instruction needs it.
func (o Operand) String() string {
	if o.Register == nil {
		return o.Text
	}
	return "$" + o.Register.Name
}

// holdsValue reports whether the operand is a register that keeps what is written to it.
func (o Operand) holdsValue() bool { return o.Register != nil && !o.Register.Constant }

func (o Operand) reads() bool  { return o.holdsValue() && !o.def && !o.undef }
func (o Operand) writes() bool { return o.holdsValue() && o.def }

// Immediate returns the value of an operand that is a number.
func (in *Instruction) Immediate(operand int) (int64, bool) {
	if operand >= len(in.Operands) {
		return 0, false
	}
	digits, _, _ := strings.Cut(in.Operands[operand].Text, " ") // a comment may follow
	if digits == "" || digits[0] > '9' || digits[0] < '-' {
		return 0, false
	}
	value, err := strconv.ParseInt(digits, 10, 64)
	return value, err == nil
}

// OperandText lists the operands from one on, as the text of a new instruction needs them.
func (in *Instruction) OperandText(from int) string {
	var texts []string
	for _, operand := range in.Operands[from:] {
		if operand.implicit {
			texts = append(texts, operand.format("", everyUnit))
		} else {
			texts = append(texts, operand.String())
		}
	}
	return strings.Join(texts, ", ")
}

// lookUp finds an instruction's opcode and registers in a description.
func lookUp(description *target.Description, source *mir.Instruction) (*Instruction, error) {
	in := &Instruction{Opcode: description.Opcodes[source.Opcode], source: source}
	if in.Opcode == nil {
		return nil, fmt.Errorf("the target's description has no instruction %s", source.Opcode)
	}
	in.Operands = make([]Operand, len(source.Operands))
	for i, operand := range source.Operands {
		in.Operands[i] = Operand{Text: operand.Text}
		if operand.Register == "" || operand.Register == "$noreg" {
			continue
		}
		register := description.Registers[operand.Register[1:]]
		if register == nil {
			return nil, fmt.Errorf("the target's description has no register %s", operand.Register)
		}
		in.Operands[i] = Operand{
			Register: register, Text: operand.Text, def: operand.Def, implicit: operand.Implicit, undef: operand.Undef,
			earlyClobber: strings.Contains(operand.Text, "early-clobber "),
			internal:     strings.Contains(operand.Text, "internal "),
			renamable:    strings.Contains(operand.Text, "renamable "),
		}
	}
	return in, nil
}

// clone returns a copy whose operands may be changed.
func (in *Instruction) clone() *Instruction {
	return &Instruction{Opcode: in.Opcode, Operands: slices.Clone(in.Operands), source: in.source}
}

// constraint returns what the opcode requires of an explicit operand, or nil.
func (in *Instruction) constraint(operand int) *target.Operand {
	if operand >= len(in.Opcode.Operands) || in.Operands[operand].implicit {
		return nil
	}
	return &in.Opcode.Operands[operand]
}

// isMarker reports whether an operand is none of the opcode's own. LLVM adds such operands to say that
// a wider register is live, or that a predicated instruction may keep a register's old value.
func (in *Instruction) isMarker(operand int) bool {
	o := in.Operands[operand]
	own := in.Opcode.ImplicitUses
	if o.def {
		own = in.Opcode.ImplicitDefs
	}
	return o.implicit && !slices.Contains(own, o.Register.Name)
}

// keepsLanes reports whether an operand claims to define more than the instruction writes. The rest keeps its value.
func (in *Instruction) keepsLanes(operand int) bool {
	if !in.Operands[operand].writes() || !in.isMarker(operand) || in.Opcode.Is(target.Call) {
		return false
	}
	return !slices.ContainsFunc(in.Operands, func(o Operand) bool {
		return o.writes() && !o.implicit && o.Register.Set.Contains(in.Operands[operand].Register.Set)
	})
}

// effects returns the units that an instruction reads and writes.
func (in *Instruction) effects() (uses, defs target.Units) {
	for i, operand := range in.Operands {
		if operand.writes() {
			defs = defs.Union(operand.Register.Set)
		}
		if operand.reads() || in.keepsLanes(i) {
			uses = uses.Union(operand.Register.Set)
		}
	}
	return uses, defs
}

// blockOperand returns the operand that names a block, or -1.
func (in *Instruction) blockOperand() int {
	return slices.IndexFunc(in.Operands, func(o Operand) bool { return strings.HasPrefix(o.Text, "%bb.") })
}

// format returns the instruction as machine IR. live holds the units that are live after it.
func (in *Instruction) format(live target.Units) string {
	_, defs := in.effects()
	var results, operands []string
	for i, operand := range in.Operands {
		if isResult := i == len(results) && operand.def && !operand.implicit; isResult {
			results = append(results, operand.format("", live))
		} else if operand.def {
			operands = append(operands, operand.format("def ", live))
		} else {
			operands = append(operands, operand.format("", live.Minus(defs)))
		}
	}
	if in.source.Location != "" {
		operands = append(operands, in.source.Location)
	}

	var text strings.Builder
	if len(results) > 0 {
		text.WriteString(strings.Join(results, ", ") + " = ")
	}
	for _, flag := range in.source.Flags {
		text.WriteString(flag + " ")
	}
	text.WriteString(in.Opcode.Name + " " + strings.Join(operands, ", ") + in.source.MemoryText())
	return text.String()
}

// format returns the operand with its flags. role marks an explicit operand that stands where results do not.
func (o Operand) format(role string, live target.Units) string {
	if o.Register == nil {
		return o.Text
	}
	switch {
	case o.implicit && o.def:
		role = "implicit-def "
	case o.implicit:
		role = "implicit "
	}
	ends := o.holdsValue() && !live.Overlaps(o.Register.Set)
	for _, flag := range [...]struct {
		isSet bool
		word  string
	}{
		{o.internal, "internal "},
		{ends && o.def, "dead "},
		{ends && o.reads(), "killed "},
		{o.undef, "undef "},
		{o.earlyClobber, "early-clobber "},
		{o.renamable, "renamable "},
	} {
		if flag.isSet {
			role += flag.word
		}
	}
	return role + o.String()
}
