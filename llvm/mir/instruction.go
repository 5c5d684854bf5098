package mir

import (
	"errors"
	"slices"
	"strings"
)

var errSyntax = errors.New("cannot read the machine IR")

// Instruction is one line of code. Body prints only Text and Bundled.
type Instruction struct {
	Text     string
	Opcode   string
	Flags    []string  // such as "frame-setup" or "nsw"
	Operands []Operand // results, then other explicit operands, then implicit ones
	Location string    // "debug-location !12", or ""
	Memory   []Access
	Bundled  []*Instruction // the members, if it is a BUNDLE
}

// Operand is a register or anything else.
type Operand struct {
	Text     string // as written
	Register string // "$r1" or "%7"; "" if it is none
	Part     string // the sub-register of a virtual register, such as "isub_lo"
	Def      bool
	Implicit bool
	Undef    bool
}

// Access is what LLVM knows of the memory that an instruction touches.
type Access struct {
	Ordered         bool   // volatile or atomic
	Dereferenceable bool   // its address is valid
	Place           string // such as "%ir.p", "%stack.2", "@table" or "constant-pool"; "" if unknown
	TBAA            string // the node of its type, such as "!7"
	Scopes, NoAlias string // the lists of alias scopes that it is in, and that it cannot meet
}

// split cuts text at each separator that stands outside quotes and brackets.
func split(text, separator string) []string {
	var parts []string
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '"', '`':
			i += strings.IndexByte(text[i+1:], c) + 1
		case '(':
			depth++
		case ')':
			depth--
		case separator[0]:
			if depth == 0 && strings.HasPrefix(text[i:], separator) {
				parts, start = append(parts, text[start:i]), i+len(separator)
				i = start - 1
			}
		}
	}
	return append(parts, text[start:])
}

// ParseInstruction reads one line of code.
func ParseInstruction(text string) (*Instruction, error) {
	in := &Instruction{Text: text}
	parts := split(text, " :: ")
	if len(parts) > 1 {
		for _, access := range split(parts[1], ", ") {
			in.Memory = append(in.Memory, parseAccess(access))
		}
	}
	rest := parts[0]
	if sides := split(rest, " = "); len(sides) == 2 {
		for _, result := range split(sides[0], ", ") {
			operand := parseOperand(result)
			operand.Def = true
			in.Operands = append(in.Operands, operand)
		}
		rest = sides[1]
	}
	for in.Opcode == "" {
		var word string
		switch word, rest, _ = strings.Cut(rest, " "); {
		case word == "":
			return nil, errSyntax
		case word == strings.ToLower(word) && !strings.Contains(word, "_"):
			in.Flags = append(in.Flags, word)
		default:
			in.Opcode = word
		}
	}
	for _, operand := range split(rest, ", ") {
		switch {
		case strings.HasPrefix(operand, "debug-location "):
			in.Location = operand
		case operand != "":
			in.Operands = append(in.Operands, parseOperand(operand))
		}
	}
	return in, nil
}

var registerFlags = []string{
	"implicit", "implicit-def", "def", "dead", "killed", "undef", "internal", "early-clobber", "debug-use", "renamable",
}

func parseOperand(text string) Operand {
	o := Operand{Text: text}
	for {
		word, rest, _ := strings.Cut(text, " ")
		if !slices.Contains(registerFlags, word) {
			break
		}
		o.Def, o.Undef = o.Def || word == "def" || word == "implicit-def", o.Undef || word == "undef"
		o.Implicit, text = o.Implicit || strings.HasPrefix(word, "implicit"), rest
	}
	if len(text) > 1 && (text[0] == '$' || text[0] == '%' && '0' <= text[1] && text[1] <= '9') {
		if end := strings.IndexAny(text, ":( "); end >= 0 {
			text = text[:end]
		}
		o.Register, o.Part, _ = strings.Cut(text, ".")
	}
	return o
}

var orderings = []string{"volatile", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

// parseAccess reads text such as (volatile load (s32) from %ir.p + 4, align 8, !tbaa !7).
func parseAccess(text string) Access {
	var a Access
	fields := split(strings.TrimSuffix(strings.TrimPrefix(text, "("), ")"), ", ")
	words := split(fields[0], " ")
	for i, word := range words {
		if (word == "from" || word == "into" || word == "on") && i+1 < len(words) {
			a.Place = words[i+1]
			break
		}
		a.Ordered = a.Ordered || slices.Contains(orderings, word)
		a.Dereferenceable = a.Dereferenceable || word == "dereferenceable"
	}
	for _, field := range fields[1:] {
		switch kind, node, _ := strings.Cut(field, " "); kind {
		case "!tbaa":
			a.TBAA = node
		case "!alias.scope":
			a.Scopes = node
		case "!noalias":
			a.NoAlias = node
		}
	}
	return a
}

// Members returns the instructions of a bundle, or else the instruction itself.
func (in *Instruction) Members() []*Instruction {
	if len(in.Bundled) > 0 {
		return in.Bundled
	}
	return []*Instruction{in}
}

// Bundle returns a bundle of some instructions, at the first of their places in the source.
// What its operand means is up to the target.
func Bundle(operand string, members []*Instruction) *Instruction {
	bundle := &Instruction{Text: "BUNDLE " + operand, Opcode: "BUNDLE", Bundled: members}
	bundle.Operands = []Operand{{Text: operand}}
	if at := slices.IndexFunc(members, func(in *Instruction) bool { return in.Location != "" }); at >= 0 {
		bundle.Location = members[at].Location
		bundle.Text += ", " + bundle.Location
	}
	return bundle
}

// MemoryText returns the end of the instruction's text from its " :: " on, or "" if it lists no accesses.
func (in *Instruction) MemoryText() string {
	return in.Text[len(split(in.Text, " :: ")[0]):]
}
