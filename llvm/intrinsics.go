package llvm

import (
	"regexp"
	"slices"
	"strings"

	"slotwise/llvm/ir"
	"slotwise/sim/alias"
)

var typeSuffix = regexp.MustCompile(`(\.(nx)?(v\d+)?(i|f|bf|ppcf|p)\d+)+$`)

// intrinsic returns the name of the intrinsic that an instruction calls, less its types, or "".
func intrinsic(in *ir.Instruction) string {
	name, ok := strings.CutPrefix(in.Callee, "@llvm.")
	if !ok {
		return ""
	}
	return typeSuffix.ReplaceAllString(name, "")
}

// spellings returns the names by which `maps` can know an intrinsic, the most exact first:
// llvm.arm.mve.vabd.v8i16, arm.mve.vabd.v8i16, llvm.arm.mve.vabd, arm.mve.vabd, mve.vabd and vabd.
func spellings(in *ir.Instruction) []string {
	name := intrinsic(in)
	names := []string{in.Callee[1:], strings.TrimPrefix(in.Callee, "@llvm."), "llvm." + name}
	if name == "trunc" { // the instruction of that name cuts an integer
		return names
	}
	for more := true; more; _, name, more = strings.Cut(name, ".") {
		names = append(names, name)
	}
	return names
}

// markers are the intrinsics that only inform the optimiser.
var markers = strings.Fields(`lifetime.start lifetime.end invariant.start invariant.end assume donothing sideeffect
	experimental.noalias.scope.decl fake.use prefetch pseudoprobe var.annotation`)

func isMarker(in *ir.Instruction) bool {
	return in.IsDebug() || in.Opcode == "call" && slices.Contains(markers, intrinsic(in))
}

// routines are the intrinsics that a back end makes into a call, a loop or a change of the frame, by their first word.
var routines = strings.Fields(`memcpy memmove memset trap debugtrap ubsantrap stacksave stackrestore stackprotector
	va_start va_end va_copy eh coro objc instrprof clear_cache
	sin cos tan sincos asin acos atan atan2 sinh cosh tanh pow powi exp exp2 exp10 log log2 log10 ldexp frexp modf`)

func isRoutine(name string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(name, "experimental.constrained."), ".")
	return slices.Contains(routines, first)
}

// effects is what an intrinsic may do besides giving its result.
type effects struct {
	reads, writes bool
	anywhere      bool // its pointer arguments do not bound what it touches
	state         bool // it uses something that no pointer reaches, such as a status flag
}

var memoryAttr = regexp.MustCompile(`\bmemory\(([^)]*)\)`)

// effectsOf reads an intrinsic's declaration.
func effectsOf(m *ir.Module, in *ir.Instruction) effects {
	var attrs string
	if declared := m.Declared[in.Callee]; declared != nil {
		for _, attr := range declared.Attrs {
			attrs += " " + attr + " " + m.Attributes[attr]
		}
	}
	memory := memoryAttr.FindStringSubmatch(attrs)
	switch {
	case strings.HasPrefix(intrinsic(in), "masked."):
		return effects{reads: in.Result != "", writes: in.Result == ""}
	case memory != nil:
		return parseMemory(memory[1])
	case strings.Contains(attrs, "readnone"): // as LLVM 15 and older say it
		return effects{}
	case attrs == "" && in.Result != "" && len(pointers(in)) == 0: // written by hand, for LLVM to fill in
		return effects{}
	}
	return effects{reads: true, writes: true, anywhere: true, state: true}
}

// parseMemory reads the inside of an attribute such as memory(read, argmem: readwrite).
func parseMemory(text string) (e effects) {
	for part := range strings.SplitSeq(text, ",") {
		place, mode, hasPlace := strings.Cut(strings.TrimSpace(part), ": ")
		if !hasPlace {
			place, mode = "", place
		}
		switch {
		case mode == "none":
		case place == "" || place == "argmem":
			e.reads = e.reads || strings.Contains(mode, "read")
			e.writes = e.writes || strings.Contains(mode, "write")
			e.anywhere = e.anywhere || place == ""
		default:
			e.state = true
		}
	}
	return e
}

// pointers returns the places of the operands that are a pointer or a vector of them.
func pointers(in *ir.Instruction) (places []int) {
	for i, operand := range in.Operands {
		t := operand.Type
		if t.Kind == ir.Vector {
			t = t.Fields[0]
		}
		if t.Kind == ir.Pointer {
			places = append(places, i)
		}
	}
	return places
}

// mnemonics gives dsp4's class for what instruction sets commonly call an operation. The first match decides.
var mnemonics = []struct {
	class   string
	pattern *regexp.Regexp
}{
	{"mac", regexp.MustCompile(`ml[as]|ml+da|mac|msac|madd|msub|fm[as]|dot|muladd|umaal|(mpy|mul).*[.](acc|nac)`)},
	{"mul", regexp.MustCompile(`mul|mpy|smu[as]d`)},
	{"div", regexp.MustCompile(`div|sqrt`)},
	{"shift", regexp.MustCompile(`sh[lr]|[.v](as|ls)[lr]|sll|sr[la]|shift|shuf|perm|rot|align|zip|tbl|splice|reverse`)},
}

var floatType = regexp.MustCompile(`\b(half|bfloat|float|double)\b`)

// guessClass returns the class of dsp4's that an intrinsic most resembles.
func guessClass(in *ir.Instruction, e effects) string {
	hasAddress := len(pointers(in)) > 0 || !e.state && strings.Contains(intrinsic(in), "gather")
	switch {
	case e.writes && (in.Result == "" || !e.reads):
		return "store"
	case e.reads && hasAddress:
		return "load"
	}
	name := "." + strings.ToLower(intrinsic(in))
	for _, each := range mnemonics {
		if each.pattern.MatchString(name) {
			return each.class
		}
	}
	if floatType.MatchString(in.Type.Text) {
		return "fadd"
	}
	return "alu"
}

// ofIntrinsic describes what an intrinsic touches, or returns nil for a pure one.
func (a *Accesses) ofIntrinsic(in *ir.Instruction, e effects) *alias.Access {
	if !e.reads && !e.writes {
		if e.state {
			return &alias.Access{Volatile: true, Constant: true}
		}
		return nil
	}
	if isMaskedAccess(in) {
		return a.Of(in)
	}
	var access alias.Access
	if places := pointers(in); len(places) == 1 && !e.anywhere {
		access = a.Through(in.Operands[places[0]].Value, in.Attached("!tbaa"))
	}
	access.Write, access.Volatile = e.writes, e.state
	access.Constant = access.Constant && !e.writes
	return &access
}

// isMaskedAccess reports whether an instruction loads or stores some lanes of one vector in memory.
func isMaskedAccess(in *ir.Instruction) bool {
	name := intrinsic(in)
	return (name == "masked.load" || name == "masked.store") && len(in.Operands) > 2
}
