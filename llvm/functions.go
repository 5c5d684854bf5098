package llvm

import (
	"context"
	"slices"
	"strings"

	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/motion"
)

// Functions returns a module's functions in a machine's classes. The edges have LLVM's own
// probabilities: from a profile where the IR holds one, and else from its static heuristics.
func Functions(ctx context.Context, m *ir.Module, machine *sim.Machine) ([]*motion.Function, error) {
	edges, err := branchProbabilities(ctx, m)
	if err != nil {
		return nil, err
	}
	var functions []*motion.Function
	for i, f := range m.Functions {
		function, err := translateFunction(m, f, machine, edges[i])
		if err != nil {
			return nil, err
		}
		if _, err := motion.Lower(machine, function); err != nil {
			return nil, err
		}
		if function.Size() > 0 {
			functions = append(functions, function)
		}
	}
	return functions, nil
}

func translateFunction(m *ir.Module, f *ir.Function, machine *sim.Machine,
	edges map[[2]string]float64) (*motion.Function, error) {
	t, live := translator{NewAccesses(m, f), machine}, reachable(f)
	function := &motion.Function{Name: functionName(m, f)}
	// A slot in the frame is a constant distance from the stack pointer, and takes no register.
	isConstant := func(name string) bool {
		in := t.definitions[name]
		return !strings.HasPrefix(name, "%") || in != nil && in.Opcode == "alloca" && t.opcode(in) == ""
	}
	for _, basic := range f.Blocks {
		if !live[basic.Label] {
			continue
		}
		block, end := motion.Block{Name: basic.Label[1:]}, basic.Terminator()
		code := t.translate(basic.Instructions)
		code.Name = function.Name
		code, err := selectFor(machine, code)
		if err != nil {
			return nil, err
		}
		for i, op := range code.Ops(machine) {
			in := code.Code[i]
			hasState := in.Intrinsic != "" && in.Access != nil && in.Access.Volatile
			block.Ops = append(block.Ops, motion.Op{
				Class: op.Class, Use: slices.DeleteFunc(op.Use, isConstant), Def: op.Def,
				Memory: in.Access, Safe: in.Safe, Call: in.Opcode == "call" || hasState,
			})
		}
		for _, in := range basic.Instructions {
			if in.Opcode == "phi" {
				phi := motion.Phi{Def: in.Result, From: map[string]string{}}
				for i, operand := range in.Operands {
					if live[in.Labels[i]] && !isConstant(operand.Value) {
						phi.From[in.Labels[i][1:]] = operand.Value
					}
				}
				block.Phis = append(block.Phis, phi)
			}
		}
		if t.opcode(end) == "" {
			block.Use = slices.DeleteFunc(slices.Clone(end.Locals), isConstant)
		}
		for _, label := range slices.Compact(slices.Sorted(slices.Values(end.Labels))) {
			block.Next = append(block.Next,
				motion.Edge{To: label[1:], Probability: edges[[2]string{basic.Label, label}]})
		}
		function.Blocks = append(function.Blocks, block)
	}
	return function, nil
}

func reachable(f *ir.Function) map[string]bool {
	succs := map[string][]string{}
	for _, block := range f.Blocks {
		succs[block.Label] = block.Terminator().Labels
	}
	live := map[string]bool{}
	for work := []string{f.Blocks[0].Label}; len(work) > 0; work = work[1:] {
		if !live[work[0]] {
			live[work[0]], work = true, append(work, succs[work[0]]...)
		}
	}
	return live
}
