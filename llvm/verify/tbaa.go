package verify

import (
	"slices"
	"strings"
)

// A !tbaa tag is a base type, an access type and an offset. A type is a name, then its fields' types and offsets.
// A scalar's only field is its parent, up to char and then the root. See "tbaa Metadata" in LLVM's Language Reference.

type tag struct {
	base, access string
	offset       int64
}

func (a *analysis) tag(name string) (tag, bool) {
	node := a.module.ir.Node(name)
	if len(node) < 3 || strings.HasPrefix(node[0], `!"`) {
		return tag{}, false
	}
	return tag{node[0], node[1], offsetField(node[2])}, strings.HasPrefix(field(a.module.ir.Node(node[1]), 0), `!"`)
}

func offsetField(text string) int64 { return atoi(text[strings.IndexByte(text, ' ')+1:]) }

// path returns the types that an access lies in, outermost first, each with its offset there.
func (a *analysis) path(base string, offset int64) []tag {
	var path []tag
	for base != "" && len(path) < maxDepth {
		path = append(path, tag{base: base, offset: offset})
		node, inner, start := a.module.ir.Node(base), "", int64(0)
		for i := 1; i+1 < len(node) && offsetField(node[i+1]) <= offset; i += 2 {
			inner, start = node[i], offsetField(node[i+1])
		}
		base, offset = inner, offset-start
	}
	return path
}

// typesDiffer reports whether the language's aliasing rules keep two accesses apart.
func (a *analysis) typesDiffer(first, second string) bool {
	if first == second {
		return false
	}
	key := [2]string{first, second}
	differ, known := a.types[key]
	if !known {
		x, isTag := a.tag(first)
		y, isOtherTag := a.tag(second)
		differ = isTag && isOtherTag && a.tagsDiffer(x, y)
		a.types[key] = differ
	}
	return differ
}

func (a *analysis) tagsDiffer(x, y tag) bool {
	above := [2][]tag{a.path(x.access, 0), a.path(y.access, 0)}
	if above[0][len(above[0])-1] != above[1][len(above[1])-1] { // types of two languages
		return false
	}
	if !slices.Contains(above[0], above[1][0]) && !slices.Contains(above[1], above[0][0]) {
		return true
	}
	// One type includes the other, so only the structures around them can tell them apart.
	for _, pair := range [2][2]tag{{x, y}, {y, x}} {
		outer, inner := pair[0], pair[1]
		if outer.base == outer.access {
			return false
		}
		for _, step := range a.path(outer.base, outer.offset) {
			if step.base == inner.base {
				return inner.base != inner.access && step.offset != inner.offset
			}
		}
	}
	return x.access == y.access
}
