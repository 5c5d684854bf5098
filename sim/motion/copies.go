package motion

import (
	"slices"

	"slotwise/sim"
)

// maxCopies is the most blocks that one move may put an op in.
const maxCopies = 4

// joinTargets returns where an op's copies would stand if it were hoisted over the join at the top of its block:
// one block for each edge into it. It returns nil if the op cannot go.
func (s *placement) joinTargets(op int32) []int32 {
	node, join := &s.Ops[op], s.home[op]
	preds := s.blocks[join].preds
	if len(preds) < 2 || len(preds) > maxCopies || !s.blocks[join].returns || !s.mayLeave(op, true) ||
		slices.ContainsFunc(node.uses, func(v int32) bool {
			return s.definedIn(v) == join && s.values[v].phi != join
		}) {
		return nil
	}
	// With no phi among its operands, it does the same on every edge.
	isSame := !slices.ContainsFunc(node.uses, func(v int32) bool { return s.values[v].phi == join })
	var targets []int32
	for _, e := range preds {
		b := e.from // which leads nowhere else, since critical edges are split
		// An edge's own block costs a cycle, so the branch before it is the better place, if the op may run there.
		above := s.blocks[b].idom
		isEmptyEdge := s.blocks[b].onEdge && len(s.code[b].ops) == 0
		if isEmptyEdge && (node.Motion == sim.Free || isSame && s.cannotTrap(op, above, join)) {
			b = above
		}
		targets = append(targets, b)
	}
	return targets
}

// hoistOverJoin replaces an op with a copy on each edge into its block, and a phi for each of its results.
func (s *placement) hoistOverJoin(op int32, targets []int32) error {
	node, join := s.Ops[op], s.home[op]
	edits := append(make(edits, 0, 1+maxCopies), edit{join, s.without(join, op)})
	s.setArgs(op, nil)
	uses := append(make([]int32, 0, 16), node.uses...)
	defs := append(make([]int32, 0, 8), node.defs...)
	for i, e := range s.blocks[join].preds {
		args := slices.Clone(node.args)
		for k, v := range args {
			if v != sim.None && s.values[v].phi == join {
				args[k] = s.incoming(e, v)
			}
		}
		copied := s.duplicate(node, args, targets[i])
		if node.Access != nil && !slices.Equal(args, node.args) {
			// The address base is named in terms of the join's phis, so it is not valid before the edge.
			access := *node.Access
			access.Base, s.Ops[copied].Access = "", &access
		}
		for k, def := range s.Ops[copied].defs {
			s.values[def].exits = []exit{{e.from, true}}
			set(&s.journal.copies, s.copies, e.id, slices.Concat(s.copies[e.id], [][2]int32{{def, node.defs[k]}}))
		}
		edit := edits.include(s, targets[i])
		edit.ops = slices.Concat(edit.ops, []int32{copied})
		uses = append(uses, s.Ops[copied].uses...)
		defs = append(defs, s.Ops[copied].defs...)
	}
	for _, def := range node.defs {
		s.editValue(def, func(v *value) { v.op, v.phi = sim.None, join })
	}
	// The predecessors must know when the join needs their results, and the join when those arrive.
	if err := s.applyEdits(uses, defs, edits, join); err != nil {
		return err
	}
	return s.try(join, s.code[join].ops)
}

// incoming returns what a phi takes from an edge, or None for a constant.
func (p *Program) incoming(e *edge, phi int32) int32 {
	for _, pair := range p.copies[e.id] {
		if pair[1] == phi {
			return pair[0]
		}
	}
	return sim.None
}

// branchTargets returns the successors that would get an op if it were sunk past its block's branch into more than one,
// or nil if it cannot go. The first holds every branch that reads its results, and gets the op itself.
func (s *placement) branchTargets(op int32) (targets []int32) {
	node, from := &s.Ops[op], &s.blocks[s.home[op]]
	if len(from.succs) < 2 || len(from.succs) > maxCopies || !from.returns || !s.mayLeave(op, false) {
		return nil
	}
	tested := int32(sim.None)
	reach := func(user int32, isBranch bool) bool {
		i := slices.IndexFunc(from.succs, func(e *edge) bool { return s.dominates(e.to, user) })
		if i < 0 || isBranch && tested != sim.None && tested != from.succs[i].to {
			return false
		}
		targets = append(targets, from.succs[i].to)
		if isBranch {
			tested = from.succs[i].to
		}
		return true
	}
	for _, v := range node.defs {
		if slices.ContainsFunc(s.values[v].users, func(user int32) bool { return !reach(s.home[user], false) }) ||
			slices.ContainsFunc(s.values[v].exits, func(use exit) bool { return !reach(use.block, !use.phi) }) {
			return nil
		}
	}
	if node.Motion == sim.Effect {
		for _, e := range from.succs {
			targets = append(targets, e.to)
		}
	}
	slices.Sort(targets)
	targets = slices.Compact(targets)
	if len(targets) < 2 {
		return nil
	}
	if i := slices.Index(targets, tested); i > 0 {
		targets[0], targets[i] = targets[i], targets[0]
	}
	return targets
}

// sinkPastBranch moves an op to the first of some successors, and copies it to the others for the users there.
func (s *placement) sinkPastBranch(op int32, targets []int32) error {
	node, from := s.Ops[op], s.home[op]
	edits := edits{{from, s.without(from, op)}, {targets[0], slices.Concat([]int32{op}, s.code[targets[0]].ops)}}
	set(&s.journal.home, s.home, op, targets[0])
	defs := node.defs
	for _, b := range targets[1:] {
		copied := s.duplicate(node, node.args, b)
		edits.include(s, b).ops = slices.Concat([]int32{copied}, s.code[b].ops)
		defs = slices.Concat(defs, s.Ops[copied].defs)
		for k, def := range node.defs {
			s.rename(def, s.Ops[copied].defs[k], b, &edits)
		}
	}
	return s.applyEdits(node.uses, defs, edits, sim.None)
}

// rename makes the ops and phis that a block dominates read a copy of a value.
func (s *placement) rename(old, copied, top int32, edits *edits) {
	replace := func(v int32) int32 {
		if v == old {
			return copied
		}
		return v
	}
	for _, user := range s.values[old].users {
		if b := s.home[user]; s.dominates(top, b) {
			args := slices.Clone(s.Ops[user].args)
			for k := range args {
				args[k] = replace(args[k])
			}
			s.setArgs(user, args)
			edits.include(s, b)
		}
	}
	var kept []exit
	for _, use := range s.values[old].exits {
		if !s.dominates(top, use.block) {
			kept = append(kept, use)
			continue
		}
		s.values[copied].exits = append(s.values[copied].exits, use)
		edits.include(s, use.block)
		for _, e := range s.blocks[use.block].succs {
			pairs := slices.Clone(s.copies[e.id])
			for k := range pairs {
				pairs[k][0] = replace(pairs[k][0])
			}
			set(&s.journal.copies, s.copies, e.id, pairs)
		}
	}
	s.editValue(old, func(v *value) { v.exits = kept })
}

// duplicate adds a copy of an op, with results of its own. The caller lists it in its block.
func (s *placement) duplicate(node Node, args []int32, b int32) int32 {
	copied, originals := int32(len(s.Ops)), node.defs
	node.defs, node.uses = nil, nil
	for _, original := range originals {
		node.defs = append(node.defs, int32(len(s.values)))
		s.values = append(s.values, value{original: original, file: s.values[original].file, op: copied, phi: sim.None})
		s.liveOut = append(s.liveOut, nil)
	}
	s.Ops, s.home = append(s.Ops, node), append(s.home, b)
	s.setArgs(copied, args)
	return copied
}

// setArgs gives an op other operands.
func (s *placement) setArgs(op int32, args []int32) {
	node := s.Ops[op]
	for _, id := range node.uses {
		s.editValue(id, func(v *value) {
			v.users = slices.DeleteFunc(slices.Clone(v.users), func(user int32) bool { return user == op })
		})
	}
	node.args, node.uses = args, args
	if slices.Contains(args, sim.None) {
		node.uses = slices.DeleteFunc(slices.Clone(args), func(id int32) bool { return id == sim.None })
	}
	for _, id := range node.uses {
		s.editValue(id, func(v *value) { v.users = slices.Concat(v.users, []int32{op}) })
	}
	set(&s.journal.ops, s.Ops, op, node)
}

func (s *placement) editValue(id int32, edit func(*value)) {
	set(&s.journal.values, s.values, id, s.values[id])
	edit(&s.values[id])
}
