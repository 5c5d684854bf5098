package verify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"slotwise/llvm/ir"
	"slotwise/llvm/mir"
)

// maxDepth bounds how far a pointer or a type is followed.
const maxDepth = 256

type objectKind uint8

const (
	foreign   objectKind = iota // whatever a loaded or returned pointer points to
	argument                    // likewise, for a parameter
	global                      // a variable
	exclusive                   // a noalias parameter's, or a fresh allocation
	local                       // an alloca or a byval parameter
	frameSlot                   // one of those, or a temporary, as the frame numbers it
	outgoing                    // the arguments of calls
	spillSlot
)

// object is something that an access can be inside.
type object struct {
	name     string
	kind     objectKind
	constant bool
	captured bool // its address may have been stored or passed on
	dynamic  bool
}

// distinct reports whether two objects have no byte in common.
func distinct(a, b object) bool {
	if a.kind > b.kind {
		a, b = b, a
	}
	switch {
	case b.kind >= outgoing:
		return a.name != b.name
	case b.kind == frameSlot:
		incoming := strings.HasPrefix(b.name, "%fixed-stack")
		return a.kind == frameSlot && a.name != b.name || a.kind == global || a.kind == exclusive ||
			a.kind == argument && !incoming
	case a.kind == foreign:
		return b.kind >= exclusive && !b.captured
	case a.kind == argument:
		return b.kind >= exclusive
	}
	return a.name != b.name
}

// analysis answers questions about the memory of one function.
type analysis struct {
	module   *Module
	function *ir.Function
	frame    frame

	definitions map[string]*ir.Instruction
	parameters  map[string]ir.Operand
	users       map[string][]*ir.Instruction
	declared    map[string][]string // by IR block: the alias scopes that begin in it
	mentioned   map[string]bool     // the globals that its machine code names
	hasOrdered  bool                // it has a volatile or an atomic access
	leaksLocals bool                // the address of an alloca is captured

	described map[string]*facts
	origins   map[string]object
	classes   map[string]int
	verdicts  [][]*verdict // by class, and by a class up to that
	types     map[[2]string]bool
}

type verdict struct {
	apart  bool
	scopes []string
}

var globalName = regexp.MustCompile(`^@("[^"]*"|[-\w$.]+)`)

func newAnalysis(m *Module, f *ir.Function, code *mir.Function) *analysis {
	a := &analysis{
		module: m, function: f, frame: readFrame(code), definitions: f.Definitions(),
		parameters: map[string]ir.Operand{}, users: map[string][]*ir.Instruction{}, declared: map[string][]string{},
		mentioned: map[string]bool{}, described: map[string]*facts{}, origins: map[string]object{},
		classes: map[string]int{}, types: map[[2]string]bool{},
	}
	for _, parameter := range f.Params {
		a.parameters[parameter.Value] = parameter
	}
	var allocas []string
	for _, block := range f.Blocks {
		for _, in := range block.Instructions {
			for _, name := range in.Locals {
				a.users[name] = append(a.users[name], in)
			}
			if in.Callee == "@llvm.experimental.noalias.scope.decl" {
				a.declared[block.Label] = append(a.declared[block.Label], m.ir.Node(in.Operands[0].Value)...)
			}
			a.hasOrdered = a.hasOrdered || in.Has("volatile") || in.Has("atomic") || in.Opcode == "atomicrmw" ||
				in.Opcode == "cmpxchg"
			if in.Opcode == "alloca" {
				allocas = append(allocas, in.Result)
			}
		}
	}
	a.leaksLocals = slices.ContainsFunc(allocas, func(name string) bool { return a.origin(name).captured })
	for rest := code.Body; strings.Contains(rest, "@"); rest = rest[1:] {
		rest = rest[strings.IndexByte(rest, '@'):]
		a.mentioned[globalName.FindString(rest)] = true
	}
	return a
}

func (a *analysis) mayBeInFrame(o object) bool {
	return o.kind >= local || o.kind == foreign && a.leaksLocals
}

// definition returns the instruction or the constant expression that gives a value, or nil.
func (a *analysis) definition(value string) *ir.Instruction {
	if strings.HasSuffix(value, ")") {
		if in, ok := ir.ParseConstant(value); ok {
			return in
		}
	}
	return a.definitions[value]
}

// basedOn returns the pointers that an instruction's result points into the same object as one of.
func basedOn(in *ir.Instruction) []ir.Operand {
	switch {
	case in == nil:
	case in.Opcode == "phi":
		return in.Operands
	case in.Opcode == "select":
		return in.Operands[1:]
	case in.Opcode == "getelementptr", in.Opcode == "bitcast", in.Opcode == "addrspacecast", in.Opcode == "freeze":
		return in.Operands[:1]
	}
	return nil
}

// objects returns all that a pointer can point into, or nil if they are too many.
func (a *analysis) objects(pointer string) []object {
	var found []object
	seen := []string{pointer}
	for i := 0; i < len(seen); i++ {
		if len(seen) > maxDepth {
			return nil
		}
		sources := basedOn(a.definition(seen[i]))
		if sources == nil {
			found = append(found, a.origin(seen[i]))
		}
		for _, source := range sources {
			if !slices.Contains(seen, source.Value) {
				seen = append(seen, source.Value)
			}
		}
	}
	return found
}

// origin returns the object of a pointer that is based on no other.
func (a *analysis) origin(pointer string) object {
	o, known := a.origins[pointer]
	if known {
		return o
	}
	o.name = pointer
	parameter, isParameter := a.parameters[pointer]
	switch in, variable := a.definitions[pointer], a.module.ir.Globals[pointer]; {
	case variable != nil:
		o.kind, o.constant = global, variable.Constant
	case in != nil && in.Opcode == "alloca":
		o.kind, o.dynamic = local, a.isDynamic(in)
	case slices.ContainsFunc(parameter.Attrs, func(attr string) bool { return strings.HasPrefix(attr, "byval") }):
		o.kind = local
	case slices.Contains(parameter.Attrs, "noalias"), in != nil && in.Has("noalias"):
		o.kind = exclusive
	case isParameter:
		o.kind = argument
	}
	o.captured = o.kind >= exclusive && a.isCaptured(pointer)
	a.origins[pointer] = o
	return o
}

var harmlessCallee = regexp.MustCompile(`^@llvm\.(lifetime|mem(cpy|move|set)|dbg|assume|invariant|prefetch|` +
	`masked\.(load|store)|experimental\.noalias)`)

// isCaptured reports whether a pointer can come back out of memory, a call or an integer.
func (a *analysis) isCaptured(pointer string) bool {
	derived := map[string]bool{pointer: true}
	for queue := []string{pointer}; len(queue) > 0; queue = queue[1:] {
		for _, user := range a.users[queue[0]] {
			switch {
			case basedOn(user) != nil:
				if !derived[user.Result] {
					derived[user.Result], queue = true, append(queue, user.Result)
				}
			case user.Opcode == "store":
				if user.Operands[0].Value == queue[0] {
					return true
				}
			case user.Opcode == "call":
				if !harmlessCallee.MatchString(user.Callee) && capturesArgument(user, queue[0]) {
					return true
				}
			case user.Opcode != "load" && user.Opcode != "icmp":
				return true
			}
		}
	}
	return false
}

func capturesArgument(call *ir.Instruction, pointer string) bool {
	return slices.ContainsFunc(call.Operands, func(o ir.Operand) bool {
		return o.Value == pointer && !slices.Contains(o.Attrs, "captures(none)")
	})
}

// apart reports whether two accesses never overlap. If that rests on alias scopes, it returns them.
func (a *analysis) apart(x, y *facts) (bool, []string) {
	if x.places == nil || y.places == nil {
		return false, nil
	}
	if x.class < y.class {
		x, y = y, x
	}
	if a.verdicts[x.class] == nil {
		a.verdicts[x.class] = make([]*verdict, x.class+1)
	}
	v := &a.verdicts[x.class][y.class]
	if *v == nil {
		*v = a.compare(x.places, y.places)
	}
	return (*v).apart, (*v).scopes
}

// classOf numbers the distinct lists of places, since a function has few.
func (a *analysis) classOf(places []place) int {
	key := fmt.Sprint(places)
	class, known := a.classes[key]
	if !known {
		class = len(a.classes)
		a.classes[key], a.verdicts = class, append(a.verdicts, nil)
	}
	return class
}

func (a *analysis) compare(first, second []place) *verdict {
	v := &verdict{apart: true}
	for _, p := range first {
		for _, q := range second {
			if !inDistinctObjects(p, q) && !a.typesDiffer(p.tbaa, q.tbaa) {
				scopes := append(a.excluded(p.scopes, q.noalias), a.excluded(q.scopes, p.noalias)...)
				v.apart, v.scopes = v.apart && scopes != nil, append(v.scopes, scopes...)
			}
		}
	}
	return v
}

func inDistinctObjects(p, q place) bool {
	for _, x := range p.objects {
		for _, y := range q.objects {
			if !distinct(x, y) {
				return false
			}
		}
	}
	return p.objects != nil && q.objects != nil
}

// excluded returns the scopes of one domain, if an access's noalias list has all of the other's in that domain.
func (a *analysis) excluded(scopes, noalias []string) []string {
	domain := func(scope string) string { return field(a.module.ir.Node(scope), 1) }
	for _, first := range scopes {
		same := slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool {
			return domain(scope) != domain(first)
		})
		if !slices.ContainsFunc(same, func(scope string) bool { return !slices.Contains(noalias, scope) }) {
			return same
		}
	}
	return nil
}

func field(node []string, i int) string {
	if i < len(node) {
		return node[i]
	}
	return ""
}
