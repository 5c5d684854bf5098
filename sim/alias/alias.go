// Package alias says which memory accesses may touch the same bytes, and so must keep their order.
package alias

import (
	"strings"

	"slotwise/sim"
)

// Access says what is known of the memory that an instruction touches. The zero Access reads anywhere.
//
// Object and Type are paths, such as "caller/table". Two accesses can meet only where, for both,
// one's path is the start of the other's. So the empty path stands for anything.
type Access struct {
	Write    bool   `json:"write,omitempty"`
	Volatile bool   `json:"volatile,omitempty"` // it keeps its order with every other volatile access
	Constant bool   `json:"constant,omitempty"` // it reads memory that nothing writes
	Object   string `json:"object,omitempty"`
	Type     string `json:"type,omitempty"`

	// Accesses of one Base are a constant distance apart. Size is 0 where the extent is unknown.
	Base   string `json:"base,omitempty"`
	Offset int64  `json:"offset,omitempty"` // bytes
	Size   int64  `json:"size,omitempty"`   // bytes
}

// Conflicts reports whether two accesses must keep their order.
func (a *Access) Conflicts(b *Access) bool {
	switch {
	case a.Volatile && b.Volatile:
		return true
	case !a.Write && !b.Write, a.Constant, b.Constant:
		return false
	case a.comparable(b):
		return a.Offset < b.Offset+b.Size && b.Offset < a.Offset+a.Size
	}
	return nested(a.Object, b.Object) && nested(a.Type, b.Type)
}

func (a *Access) comparable(b *Access) bool {
	return a.Base != "" && a.Base == b.Base && a.Size > 0 && b.Size > 0
}

func nested(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return a == "" || strings.HasPrefix(b, a) && (len(a) == len(b) || b[len(a)] == '/')
}

// orderWindow is the most accesses that are compared pairwise. The last of each such run
// is ordered against all others, which keeps time and output linear in a block's size.
const orderWindow = 1024

// Order returns the dependences among accesses, less those that the rest imply. Entry i
// belongs to op i, and is nil if that op touches no memory.
func Order(accesses []*Access) []sim.Dep {
	return order(accesses, (*Access).Conflicts)
}

// OrderKnown is Order for a program in which accesses meet only where their addresses show it.
func OrderKnown(accesses []*Access) []sim.Dep {
	return order(accesses, func(a, b *Access) bool { return a.comparable(b) && a.Conflicts(b) })
}

func order(accesses []*Access, conflict func(a, b *Access) bool) []sim.Dep {
	type entry struct {
		op      int
		follows [orderWindow / 64]uint64 // the entries that it is ordered after, directly or not
	}
	var (
		deps   []sim.Dep
		window = make([]entry, 0, 32)
		fenced bool // window[0] closed the last window
	)
	for op, access := range accesses {
		if access == nil {
			continue
		}
		next, closes := entry{op: op}, len(window) == orderWindow-1
		for k := len(window) - 1; k >= 0; k-- {
			earlier := &window[k]
			isImplied, isFence := next.follows[k/64]>>(k%64)&1 == 1, closes || fenced && k == 0
			if isImplied || !isFence && !conflict(accesses[earlier.op], access) {
				continue
			}
			// A load may share its cycle with a later store, since it reads first.
			dep := sim.Dep{From: earlier.op, To: op}
			if accesses[earlier.op].Write || accesses[earlier.op].Volatile {
				dep.Latency = 1
			}
			deps = append(deps, dep)
			next.follows[k/64] |= 1 << (k % 64)
			for w, bits := range earlier.follows {
				next.follows[w] |= bits
			}
		}
		if closes {
			window, next, fenced = window[:0], entry{op: op}, true
		}
		window = append(window, next)
	}
	return deps
}
