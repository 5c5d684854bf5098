package llvm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"slotwise/llvm/ir"
	"slotwise/llvm/mir"
	"slotwise/sim/alias"
)

// The paths of objects. A local object whose address never escapes stands outside both.
const (
	shared = "shared"        // all that a pointer of unknown origin can reach
	caller = "shared/caller" // what existed before the function was called
)

// maxDepth bounds how far an address or a type is followed. What lies further is taken as unknown.
const maxDepth = 64

// Accesses works out what a function's loads and stores can touch.
type Accesses struct {
	module      *ir.Module
	definitions map[string]*ir.Instruction
	params      map[string]ir.Operand
	users       map[string][]*ir.Instruction

	sums     map[string]linear
	objects  map[string]string
	depth    int
	typeRoot string
}

// NewAccesses prepares to describe the accesses of one function.
func NewAccesses(m *ir.Module, f *ir.Function) *Accesses {
	a := &Accesses{
		module: m, definitions: f.Definitions(), params: map[string]ir.Operand{}, users: map[string][]*ir.Instruction{},
		sums: map[string]linear{}, objects: map[string]string{},
	}
	for _, param := range f.Params {
		a.params[param.Value] = param
	}
	for _, block := range f.Blocks {
		for _, in := range block.Instructions {
			for _, name := range in.Locals {
				if !isMarker(in) {
					a.users[name] = append(a.users[name], in)
				}
			}
		}
	}
	return a
}

// Of describes a load or a store. A Base holds for as long as the values that it names keep theirs:
// within one trip of a loop, not from one to the next.
func (a *Accesses) Of(in *ir.Instruction) *alias.Access {
	address, t := accessed(in)
	access := a.Through(address, in.Attached("!tbaa"))
	access.Write, access.Volatile = isStore(in), in.Has("volatile")
	access.Constant = access.Constant && !access.Write
	// Offsets this small cannot wrap around to meet each other.
	limit := int64(1) << min(max(a.module.IndexBits()-2, 0), 30)
	sum := a.expand(address, full)
	if size, known := a.module.SizeOf(t); known && size < limit && -limit < sum.constant && sum.constant < limit {
		access.Base, access.Offset, access.Size = sum.base(), sum.constant, size
	}
	return &access
}

// accessed returns the address of a load or a store, masked or not, and the type of what it moves.
func accessed(in *ir.Instruction) (address string, t *ir.Type) {
	if isStore(in) {
		return in.Operands[1].Value, in.Operands[0].Type
	}
	return in.Operands[0].Value, in.Type
}

func isStore(in *ir.Instruction) bool { return in.Opcode == "store" || intrinsic(in) == "masked.store" }

// Through describes any access through a pointer, with a !tbaa node or "". What it says holds throughout the function.
func (a *Accesses) Through(pointer, tbaa string) alias.Access {
	access := alias.Access{Object: a.object(pointer), Type: a.typePath(tbaa)}
	if global := a.module.Globals[strings.TrimPrefix(access.Object, caller+"/")]; global != nil {
		access.Constant = global.Constant
	}
	return access
}

// OfMachine describes an access of a machine instruction, as Through does.
func (a *Accesses) OfMachine(access mir.Access) alias.Access {
	switch place := access.Place; {
	case place == "constant-pool", place == "jump-table", place == "got":
		return alias.Access{Constant: true}
	case strings.HasPrefix(place, "%ir."):
		return a.Through("%"+place[len("%ir."):], access.TBAA)
	case strings.HasPrefix(place, "@"):
		return a.Through(place, access.TBAA)
	case strings.HasPrefix(place, "`ptr "):
		return a.Through(strings.Trim(place[len("`ptr "):], "`"), access.TBAA)
	}
	return alias.Access{}
}

// dereferenceable reports whether an access lies inside an object that exists throughout the function.
func (a *Accesses) dereferenceable(access *alias.Access) bool {
	var size int64
	if global := a.module.Globals[access.Base]; global != nil && !slices.Contains(global.Attrs, "extern_weak") {
		size, _ = a.module.SizeOf(global.Type)
	}
	if in := a.definitions[access.Base]; in != nil && in.Opcode == "alloca" && len(in.Operands) == 0 {
		size, _ = a.module.SizeOf(in.Element)
	}
	for _, attr := range a.params[access.Base].Attrs {
		if bytes, ok := strings.CutPrefix(attr, "dereferenceable("); ok {
			size, _ = strconv.ParseInt(strings.TrimSuffix(bytes, ")"), 10, 64)
		}
	}
	return !access.Volatile && access.Size > 0 && access.Offset >= 0 && access.Offset+access.Size <= size
}

// sources returns the pointers that an instruction's result is one of, give or take an offset.
func sources(in *ir.Instruction) []ir.Operand {
	switch in.Opcode {
	case "getelementptr", "bitcast", "addrspacecast", "freeze":
		return in.Operands[:1]
	case "select":
		return in.Operands[1:]
	case "phi":
		return in.Operands
	}
	return nil
}

// object returns the longest path that covers all that a pointer can come from.
func (a *Accesses) object(pointer string) string {
	var paths []string
	seen := []string{pointer}
	for i := 0; i < len(seen) && len(seen) <= maxDepth; i++ {
		path, known := a.objects[seen[i]]
		in := a.definition(seen[i])
		switch {
		case known:
			paths = append(paths, path)
		case in == nil || len(sources(in)) == 0:
			a.objects[seen[i]] = a.origin(seen[i], in)
			paths = append(paths, a.objects[seen[i]])
		default:
			for _, source := range sources(in) {
				if len(seen) <= maxDepth && !slices.Contains(seen, source.Value) {
					seen = append(seen, source.Value)
				}
			}
		}
	}
	if len(seen) > maxDepth {
		paths = nil // some sources went unseen
	}
	a.objects[pointer] = commonPath(paths)
	return a.objects[pointer]
}

func commonPath(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	common := paths[0]
	for _, path := range paths[1:] {
		for common != "" && !strings.HasPrefix(path+"/", common+"/") {
			common = common[:max(strings.LastIndexByte(common, '/'), 0)]
		}
	}
	return common
}

// origin returns the path of a pointer that comes from no other. in is its definition, if any.
func (a *Accesses) origin(pointer string, in *ir.Instruction) string {
	name := strings.ReplaceAll(pointer, "/", `\2F`)
	param, isParam := a.params[pointer]
	isPrivate := func(attr string) bool { return attr == "noalias" || strings.HasPrefix(attr, "byval") }
	isOwn := slices.ContainsFunc(param.Attrs, isPrivate) ||
		in != nil && (in.Opcode == "alloca" || in.Has("noalias"))
	switch {
	case isOwn && a.escapes(pointer):
		return shared + "/" + name
	case isOwn:
		return name
	case isParam:
		return caller
	case a.module.Globals[pointer] != nil:
		return caller + "/" + name
	}
	return shared
}

// escapes reports whether a pointer, or one derived from it, goes anywhere but into an address.
func (a *Accesses) escapes(pointer string) bool {
	seen := map[string]bool{pointer: true}
	for work := []string{pointer}; len(work) > 0; work = work[1:] {
		for _, user := range a.users[work[0]] {
			switch {
			case len(sources(user)) > 0:
				if !seen[user.Result] {
					seen[user.Result], work = true, append(work, user.Result)
				}
			case user.Opcode == "store" && user.Operands[0].Value != work[0]:
			case user.Opcode == "load", user.Opcode == "icmp", isBlockMove(user):
			default:
				return true
			}
		}
	}
	return false
}

func isBlockMove(in *ir.Instruction) bool {
	return slices.Contains([]string{"memcpy", "memmove", "memset"}, intrinsic(in))
}

// typePath follows C's aliasing rules, as clang records them in !tbaa. The path of char is empty.
func (a *Accesses) typePath(tbaa string) string {
	tag := a.module.Node(tbaa)
	if len(tag) < 3 || strings.HasPrefix(tag[0], `!"`) {
		return ""
	}
	var path []string
	for node := a.module.Node(tag[1]); len(node) == 3 && len(path) < maxDepth; node = a.module.Node(node[1]) {
		if node[0] == `!"omnipotent char"` {
			// Types of two languages say nothing of each other, so only the first that is met counts.
			if a.typeRoot = cmp.Or(a.typeRoot, node[1]); a.typeRoot != node[1] {
				break
			}
			slices.Reverse(path)
			return strings.Join(path, "/")
		}
		path = append(path, strings.ReplaceAll(strings.Trim(node[0], `!"`), "/", `\2F`))
	}
	return ""
}
