package motion

import (
	"fmt"
	"slices"

	"slotwise/internal/files"
	"slotwise/sim"
	"slotwise/sim/alias"
)

// maxExtent bounds an access's offset and size, so that their sum cannot overflow.
const maxExtent = 1 << 48

// describe works out what an op touches and how it may move. The machine file speaks for its
// class. The op itself can say only that it cannot trap, or that it does more than its class implies.
func describe(m *sim.Machine, op *Op) (Node, error) {
	class, known := m.ClassNamed(op.Class)
	if !known || op.Class == "" { // a machine's default class would take it
		return Node{}, fmt.Errorf("machine %q has no class %q%s", m.Name,
			op.Class, files.Suggest(op.Class, m.ClassNames()))
	}
	serves := func(name string) bool {
		served, ok := m.ClassFor(name)
		return ok && served == class
	}
	node := Node{Op: op, Class: int32(class), Motion: m.Classes[class].Motion}
	var access alias.Access
	if op.Memory != nil {
		access = *op.Memory
	}
	if access.Size < 0 || max(access.Size, access.Offset) > maxExtent || access.Offset < -maxExtent {
		return node, fmt.Errorf("an access's size must be from 0 to %d, and its offset no further from 0",
			int64(maxExtent))
	}
	if op.Call {
		access = alias.Access{Write: true, Volatile: true}
	}
	access.Write = access.Write ||
		(serves("store") || node.Motion == sim.Effect) && (op.Memory == nil || !serves("load"))
	access.Constant = access.Constant && !access.Write
	if op.Memory != nil || access.Write || serves("load") {
		node.Access = &access
	}
	switch {
	case access.Volatile:
		node.Motion = sim.Fixed
	case access.Write:
		node.Motion = max(node.Motion, sim.Effect)
	case op.Safe && node.Motion == sim.Traps:
		node.Motion = sim.Free
	}
	return node, nil
}

// isBarrier reports whether what follows an op might never run, as after a call.
func (n *Node) isBarrier() bool { return n.Access != nil && n.Access.Volatile }

// deps orders a block's memory accesses, and keeps ops that trap or have effects between their barriers.
// The result lasts until the next call.
func (p *Program) deps(ops []int32) []sim.Dep {
	l, barrier := p.lowering, sim.None
	accesses, deps, guarded := l.accesses[:0], l.deps[:0], l.guarded[:0] // the last, since the barrier
	for i, op := range ops {
		node := &p.Ops[op]
		accesses = append(accesses, node.Access)
		if node.Motion == sim.Free {
			continue
		}
		if barrier != sim.None {
			deps = append(deps, sim.Dep{From: barrier, To: i, Latency: 1})
		}
		if !node.isBarrier() {
			guarded = append(guarded, i)
			continue
		}
		for _, before := range guarded {
			deps = append(deps, sim.Dep{From: before, To: i})
		}
		barrier, guarded = i, guarded[:0]
	}
	l.accesses, l.deps, l.guarded = accesses, append(deps, alias.Order(accesses)...), guarded
	return l.deps
}

// mayMove reports whether an op's motion and memory allow it to go to the end of a block that dominates
// its own, or to the start of one that its own dominates. The caller checks its operands and users.
func (s *placement) mayMove(op, to int32) bool {
	node, from := &s.Ops[op], s.home[op]
	if node.Motion == sim.Free && node.Access == nil {
		return true
	}
	span := s.span(min(from, to), max(from, to))
	switch {
	case span == nil, !s.mayLeave(op, to < from),
		node.Motion == sim.Traps && to < from && !s.cannotTrap(op, to, from),
		node.Motion == sim.Effect && (!span.certain || span.repeats):
		return false
	}
	return !slices.ContainsFunc(span.between, func(b int32) bool {
		return len(s.code[b].ops) > maxBlockOps || s.isStopped(op, s.code[b].ops)
	})
}

// mayLeave reports whether an op's motion and memory let it reach the start or the end of its block, and go on.
func (s *placement) mayLeave(op int32, upward bool) bool {
	own := s.code[s.home[op]].ops
	if at := slices.Index(own, op); upward {
		own = own[:at]
	} else {
		own = own[at:]
	}
	return s.Ops[op].Motion != sim.Fixed && !s.isStopped(op, own)
}

// isStopped reports whether an op must keep its order with any of some others, apart from its operands and users.
func (p *Program) isStopped(op int32, others []int32) bool {
	node := &p.Ops[op]
	return slices.ContainsFunc(others, func(other int32) bool {
		crossed := &p.Ops[other]
		return other != op && crossed.Access != nil &&
			(node.Motion != sim.Free && crossed.isBarrier() ||
				node.Access != nil && node.Access.Conflicts(crossed.Access))
	})
}

// cannotTrap reports whether an op of a lower block could run at the end of another with no new risk:
// because it is sure to run anyway, or because it reads what is known to be there.
func (p *Program) cannotTrap(op, at, lower int32) bool {
	node := &p.Ops[op]
	if node.Motion != sim.Traps {
		return false
	}
	if at != lower && p.dominates(at, lower) {
		if span := p.span(at, lower); span != nil && span.certain && !span.barred {
			return true
		}
	}
	return node.Access != nil && p.isKnownMemory(node.Access, at)
}

// isKnownMemory reports whether an access lies between two of the same base that the source has made by the
// end of a block, with no barrier since. One base stays within one object, and only a call can free that.
func (p *Program) isKnownMemory(a *alias.Access, b int32) bool {
	const maxSteps = 12
	below, above := false, false
	for step := 0; step < maxSteps && a.Base != "" && a.Size > 0; step++ {
		for _, op := range slices.Backward(p.blocks[b].ops[max(len(p.blocks[b].ops)-maxBlockOps, 0):]) {
			node := &p.Ops[op]
			if node.isBarrier() {
				return false
			}
			if seen := node.Access; seen != nil && node.Motion != sim.Free && seen.Base == a.Base && seen.Size > 0 {
				below = below || seen.Offset <= a.Offset
				above = above || seen.Offset+seen.Size >= a.Offset+a.Size
			}
			if below && above {
				return true
			}
		}
		if b == 0 || len(p.blocks[b].ops) > maxBlockOps {
			break
		}
		if span := p.span(p.blocks[b].idom, b); span == nil || span.barred {
			break
		}
		b = p.blocks[b].idom
	}
	return false
}
